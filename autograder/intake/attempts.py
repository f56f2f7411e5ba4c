"""Takes from a delivery the few files that can matter, and keeps every attempt."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

import msgspec

from autograder.course import Assignment
from autograder.harness.notebook import MAX_CODE_BYTES, notebook_text
from autograder.harness.spec import Spec, UsageError
from autograder.intake import archives
from autograder.intake.archives import UNREADABLE, Entry, Unpacker
from autograder.intake.layouts import Sender, deliveries
from autograder.storage import Shelf, Stored, decode_text, digest

MAX_NOTEBOOK_BYTES = 2**28
MAX_FILES = 100
MAX_ARCHIVES = 20
MAX_DEPTH = 4
CLUTTER = {"__macosx", "__pycache__", "node_modules", "site-packages", "venv", "thumbs.db"}
HANDOUT = {"autograder", "checks", "assignment.toml", "requirements.txt", "data.md"}
CODE = re.compile(r"(?i)\.(py|ipynb)(\.txt|\.json)?$")
TEXT = re.compile(r"(?i)\.(txt|md|json|csv|tsv|toml|ya?ml|cfg)$")


class Attempt(msgspec.Struct, omit_defaults=True):
    sender: Sender
    source: str  # the download or folder that it came in
    files: dict[str, str] = {}  # by path; of a notebook, only the code
    others: list[str] = []  # a few of the files that were left
    problems: list[str] = []  # what could not be read

    @property
    def version(self) -> str:
        """The same for the same work, wherever it lay and whoever sent it."""
        return digest(sorted(self.files.values()) or self.problems + self.others)[:10]


class History(Stored, kw_only=True):
    attempts: list[Attempt] = []  # the last one counts


def take_in(source: Path, assignment: Assignment, out: Path) -> None:
    """Merge a download into what earlier ones brought."""
    shelf = histories(out)
    known = {history.student: history.attempts[-1].sender for history in shelf}
    with ExitStack() as stack:
        entries = _list(source, assignment.spec, out, stack)
        grouped = deliveries(entries, assignment.id, assignment.spec, source.is_file())
        if not grouped:
            raise UsageError(
                f"{source} holds no submissions: expected a folder or zip per student."
            )
        for sender, student in _students(list(grouped), known):
            attempt = read_attempt(sender, grouped[sender], assignment.spec, str(source.resolve()))
            history = shelf.load(student) or History(student=student)
            if _add(history, attempt):
                shelf.save(history)


def histories(out: Path) -> Shelf[History]:
    return Shelf(out / "attempts", History, disposable=False)


def _list(source: Path, spec: Spec, out: Path, stack: ExitStack) -> list[Entry]:
    if source.is_dir():
        inside = out.resolve().is_relative_to(source.resolve())
        own = out.resolve().relative_to(source.resolve()).parts if inside else None
        if own == ():
            raise UsageError("--out must not be the folder of submissions.")
        return list(archives.list_folder(source, lambda p: p == own or is_clutter(p, spec, 1)))
    try:
        entries = archives.list_zip(stack.enter_context(source.open("rb")))
    except UNREADABLE as error:
        raise UsageError(f"{source} is neither a folder nor a readable zip: {error}") from None
    return [entry for entry in entries if not is_clutter(entry.parts, spec, 1)]


def is_clutter(parts: tuple[str, ...], spec: Spec, start: int = 0) -> bool:
    """Names before `start` may be students', who can be called anything."""
    return any(
        part.startswith(".") and part != ".."
        or part == "__MACOSX"
        or depth >= start and (part.lower() in CLUTTER | HANDOUT or part in spec.data)
        for depth, part in enumerate(parts)
    )  # fmt: skip


def _students(senders: list[Sender], known: dict[str, Sender]) -> Iterator[tuple[Sender, str]]:
    """The row of each sender. Namesakes, as under blind marking, are told apart by number."""
    by_number = {(s.system, s.number): student for student, s in known.items() if s.number}
    by_name = {student.casefold(): student for student in known}
    namesakes = Counter(sender.name.casefold() for sender in senders)
    namesakes.update({sender.name.casefold() for sender in known.values() if sender.number})
    for sender in senders:
        if (sender.system, sender.number) in by_number:
            yield sender, by_number[sender.system, sender.number]
        elif sender.number and namesakes[sender.name.casefold()] > 1:
            yield sender, f"{sender.name} ({sender.number})"
        else:
            yield sender, by_name.get(sender.name.casefold(), sender.name)


def _add(history: History, attempt: Attempt) -> bool:
    attempts = history.attempts
    if attempts and not attempt.sender.number:  # work added by hand keeps its student's numbers
        before, now = attempts[-1].sender, attempt.sender
        if before.number:
            attempt.sender = msgspec.structs.replace(before, time=now.time, late=now.late)
    if attempt in attempts and (attempt == attempts[-1] or attempt.source != attempts[-1].source):
        return False  # an old download, given again
    times = attempt.sender.time, attempts[-1].sender.time if attempts else None
    is_older = times[0] is not None and times[1] is not None and times[0] < times[1]
    is_empty = not (attempt.files or attempt.others or attempt.problems)
    if attempts and (is_older or is_empty):
        if attempt in attempts:
            return False
        attempts.insert(len(attempts) - 1, attempt)
    else:
        attempts.append(attempt)
    return True


def read_attempt(sender: Sender, entries: list[Entry], spec: Spec, source: str) -> Attempt:
    attempt = Attempt(sender, source, {}, [], [])
    if escaping := next(filter(archives.escapes, entries), None):
        attempt.problems.append(f"The path {escaping.path[:80]} leads outside the submission")
        return attempt
    with Unpacker() as unpacker:
        entries = _unpacked(entries, spec, unpacker, attempt)
        code = [entry for entry in entries if entry.open and CODE.search(entry.parts[-1])]
        beside_code = {entry.parts[:-1] for entry in code} | {()}
        text = [
            e for e in entries if e.open and e.parts[:-1] in beside_code and TEXT.search(e.path)
        ]
        if len(code) > MAX_FILES:
            attempt.problems.append(f"It has more than {MAX_FILES} files of code")
            return attempt
        text.sort(key=lambda entry: entry.parts[-1] not in spec.files)
        for entry in list(dict.fromkeys(code + text))[:MAX_FILES]:
            _read(entry, attempt)
    left = (e.path for e in entries if (e.open or e.is_link) and e.path not in attempt.files)
    attempt.others = [path[:200] for _, path in zip(range(10), left, strict=False)]
    attempt.problems += [f"{e.path} is a link" for e in entries if e.is_link][:3]
    return attempt


def _unpacked(
    entries: list[Entry], spec: Spec, unpacker: Unpacker, attempt: Attempt
) -> list[Entry]:
    found: list[Entry] = []
    opened = 0
    for depth in range(MAX_DEPTH + 1):
        environments = {e.parts[:-1] for e in entries if e.parts[-1] == "pyvenv.cfg"} - {()}
        inner: list[Entry] = []
        for entry in sorted(entries, key=lambda entry: entry.parts):
            if any(entry.parts[: len(top)] == top for top in environments):
                continue
            name, members = entry.parts[-1], None
            if entry.open and not (CODE.search(name) or TEXT.search(name)):
                try:
                    members = unpacker.list(entry) if opened < MAX_ARCHIVES else None
                    if members is not None and depth == MAX_DEPTH:
                        raise ValueError(f"archives are nested more than {MAX_DEPTH} deep")
                except UNREADABLE as error:
                    attempt.problems.append(f"{entry.path[:200]} could not be opened: {error}")
                    opened, members = opened + 1, None
            if members is None or PurePosixPath(name).suffix in (".docx", ".odt", ".xlsx"):
                found.append(entry)
                continue
            opened += 1
            kept = (member for member in members if not is_clutter(member.parts, spec))
            inner += [member._replace(parts=entry.parts + member.parts) for member in kept]
        entries = inner
    if opened >= MAX_ARCHIVES:
        attempt.problems.append(f"Only {MAX_ARCHIVES} archives were opened")
    return found


def _read(entry: Entry, attempt: Attempt) -> None:
    is_notebook = ".ipynb" in entry.parts[-1].lower() and not entry.path.lower().endswith(".py")
    limit = MAX_NOTEBOOK_BYTES if is_notebook else MAX_CODE_BYTES
    try:
        if entry.size > limit:
            raise ValueError(f"it is larger than {limit >> 20} MB")
        text = decode_text(entry.read(entry.size + 1))
        text = notebook_text(text) if is_notebook else text
    except UNREADABLE as error:
        if CODE.search(entry.path):
            attempt.problems.append(f"{entry.path[:200]} could not be read: {error}")
        return
    path = entry.path
    while attempt.files.get(path, text) != text:  # `alice/` beside `Alice/`, or a repeated member
        path = f"again/{path}"
    attempt.files[path] = text
