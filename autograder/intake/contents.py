"""Reads the few files of one submission that can matter."""

import re
from collections import Counter
from pathlib import PurePosixPath

import msgspec

from autograder.files import decode_text
from autograder.harness.notebook import MAX_CODE_BYTES, notebook_text
from autograder.harness.spec import Spec, is_code
from autograder.intake import archives
from autograder.intake.archives import UNREADABLE, Entry, Unpacker
from autograder.intake.clutter import KIT_IN_HANDOUT, installed_files, is_clutter, is_hidden
from autograder.intake.names import CODE, ends_with, stem
from autograder.intake.notebooks import MAX_KEPT_BYTES, looks_like_notebook, within_size
from autograder.intake.programs import Program
from autograder.intake.references import References

MAX_NOTEBOOK_BYTES = 2**28
MAX_TOTAL_CODE_BYTES = 2**22
MAX_DATA_BYTES = 2**20  # one file
MAX_TOTAL_DATA_BYTES = 2**24
MAX_FILES = 100  # of code, and as many of text and of data
MAX_LISTED = 200
MAX_ARCHIVES = 20
MAX_DEPTH = 4
TEXT = re.compile(r"(?i)\.(txt|md|json|csv|tsv|toml|ya?ml|cfg)$")
# These are archives inside, but they are documents or data to the student.
DOCUMENT = re.compile(r"(?i)\.(docx|xlsx|pptx|od[tsp]|pages|npz|pth?|(txt|csv|json|pkl)\.gz)$")
NOT_TEXT = ("%PDF", "{\\rtf", "PK\x03\x04")


class Contents(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What one submission holds. It is stored, so every new field needs a default."""

    files: dict[str, str] = {}  # code and text, by path; of a notebook, only the code
    others: list[str] = []  # the files that were not stored
    problems: list[str] = []  # what could not be read
    notebooks: dict[str, str] = {}  # the JSON of each notebook in `files`, with text and plots
    data: dict[str, bytes] = {}  # the data files that the code names, unless `files` has the same


def read_contents(entries: list[Entry], spec: Spec) -> Contents:
    """Read the files of one submission, opening the archives among them."""
    for entry in entries:
        if archives.escapes(entry):
            return Contents(problems=[f"The path {entry.path[:80]} leads outside the submission"])
    reader = _Reader(spec)
    with Unpacker() as unpacker:
        shown, hidden = _split_hidden(reader.unpacked(entries, unpacker))
        reader.read(shown, hidden)
    return reader.contents


class _Reader:
    """Fills a `Contents`. Each `_room` is how many more bytes of that kind may be stored."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.contents = Contents()
        self.code: list[str] = []
        self.code_room = MAX_TOTAL_CODE_BYTES
        self.text_room = MAX_TOTAL_DATA_BYTES
        self.data_room = MAX_TOTAL_DATA_BYTES
        self.notebook_room = MAX_KEPT_BYTES

    def unpacked(self, entries: list[Entry], unpacker: Unpacker) -> list[Entry]:
        """The student's files and links, with each archive replaced by what it holds."""
        found: list[Entry] = []
        opened = 0
        for depth in range(MAX_DEPTH + 1):
            inner: list[Entry] = []
            for entry in self._own(entries):
                members = None
                if _may_be_archive(entry) and opened < MAX_ARCHIVES:
                    try:
                        members = unpacker.list(entry)
                        if members is not None and depth == MAX_DEPTH:
                            raise ValueError(f"archives are nested more than {MAX_DEPTH} deep")
                    except UNREADABLE as error:
                        self._problem(entry, f"could not be opened: {error}")
                        opened += 1
                        members = None
                if members is None:
                    found.append(entry)
                    continue
                opened += 1
                kept = (member for member in members if not is_clutter(member.parts, self.spec))
                inner += [member._replace(parts=entry.parts + member.parts) for member in kept]
            entries = inner
        if opened >= MAX_ARCHIVES:
            self.contents.problems.append(f"Only {MAX_ARCHIVES} archives were opened")
        return found

    def read(self, entries: list[Entry], hidden: list[Entry]) -> None:
        """Store the code, the text and the data that the code names, and list the other files."""
        contents = self.contents
        files = [entry for entry in entries if entry.open and not self._is_course_data(entry)]
        code = [entry for entry in files if CODE.search(entry.parts[-1])]
        if len(code) > MAX_FILES:
            contents.problems.append(f"It has more than {MAX_FILES} files of code")
            return
        beside_code = {entry.parts[:-1] for entry in code} | {()}
        text = [entry for entry in files if self._may_be_text(entry, beside_code)]
        text.sort(key=lambda entry: not self._is_like_work(entry))
        for entry in code + text[:MAX_FILES]:
            self._read_text(entry)
        self._read_data(files, hidden)
        kept = contents.files.keys() | contents.data.keys()
        left = entries + self._fuller_versions(hidden, code)
        contents.others = _listing([entry for entry in left if entry.path not in kept])
        contents.problems += [f"{entry.path} is a link" for entry in entries if entry.is_link][:3]

    def _fuller_versions(self, hidden: list[Entry], code: list[Entry]) -> list[Entry]:
        """Hidden versions of the work, such as checkpoints, that are larger than the visible."""
        found = []
        for work in map(stem, self.spec.files):
            size = max((entry.size for entry in code if stem(entry.path) == work), default=0)
            for entry in hidden:
                is_version = stem(entry.path).removesuffix("-checkpoint") == work
                if is_version and CODE.search(entry.path) and entry.size > size:
                    found.append(entry)
        return found

    def _own(self, entries: list[Entry]) -> list[Entry]:
        """The student's files and links. An installed file counts if it has the work's name."""
        installed = installed_files(entries)
        work = {stem(name) for name in self.spec.files}
        kept = []
        for entry in sorted(entries, key=lambda entry: entry.parts):
            if entry.parts not in installed:
                is_kept = bool(entry.open) or entry.is_link
            else:
                is_kept = bool(entry.open) and stem(entry.path) in work
            if is_kept:
                kept.append(entry)
        return kept

    def _is_course_data(self, entry: Entry) -> bool:
        return any(ends_with(entry.path, name) for name in self.spec.data)

    def _is_like_work(self, entry: Entry) -> bool:
        return any(stem(name) in entry.parts[-1].lower() for name in self.spec.files)

    def _may_be_text(self, entry: Entry, beside_code: set[tuple[str, ...]]) -> bool:
        """Whether a file is text beside the code, a written answer, or work with an odd suffix."""
        name = entry.parts[-1].lower()
        if CODE.search(name):
            return False
        if TEXT.search(name):
            return entry.parts[:-1] in beside_code or self._is_like_work(entry)
        suffixes = PurePosixPath(name).suffixes
        if suffixes[-1:] in ([".pdf"], [".html"]) or DOCUMENT.search(name):
            return False
        own_suffixes = {PurePosixPath(file).suffix for file in self.spec.files if not is_code(file)}
        if own_suffixes.intersection(suffixes) or ".py" in name or ".ipynb" in name:
            return True
        return not suffixes and self._is_like_work(entry)

    def _read_text(self, entry: Entry) -> None:
        """Store a file of code or text. If it matters and is unreadable, record the problem."""
        is_code_file = bool(CODE.search(entry.parts[-1]))
        try:
            head = decode_text(entry.read(400))
            is_notebook = _is_notebook(entry.parts[-1], head)
            if head.startswith(NOT_TEXT) or "\0\0" in head:
                raise ValueError("it is not plain text")
            limit = MAX_NOTEBOOK_BYTES if is_notebook else MAX_CODE_BYTES
            if entry.size > limit:
                raise ValueError(f"it is larger than {limit >> 20} MB")
            text = decode_text(entry.read(entry.size + 1))
            stored = notebook_text(text) if is_notebook else text
            self._spend(len(stored), is_code_file or is_notebook)
        except UNREADABLE as error:
            if is_code_file or entry.parts[-1] in self.spec.files:
                self._problem(entry, f"could not be read: {error}")
            return
        path = entry.path
        # Two different files may have one path: `alice/` beside `Alice/`, or twice in an archive.
        while self.contents.files.get(path, stored) != stored:
            path = f"again/{path}"
        self.contents.files[path] = stored
        is_given = any(ends_with(path, name) for name in self.spec.given)
        if (is_code_file or is_notebook) and not is_given:
            self.code.append(stored)
        if is_notebook and (notebook := within_size(text, self.notebook_room)):
            self.contents.notebooks[path] = notebook
            self.notebook_room -= len(notebook.encode())

    def _spend(self, size: int, is_code: bool) -> None:
        if size > (self.code_room if is_code else self.text_room):
            raise ValueError(f"the files of code are larger than {MAX_TOTAL_CODE_BYTES >> 20} MB")
        if is_code:
            self.code_room -= size
        else:
            self.text_room -= size

    def _read_data(self, files: list[Entry], hidden: list[Entry]) -> None:
        """Keep the files that the code names byte for byte, since it may read them in any way."""
        entries = [entry for entry in files if not CODE.search(entry.path)]
        hidden = [entry for entry in hidden if entry.open and not CODE.search(entry.path)]
        if not entries and not hidden:
            return
        references = References(map(Program, self.code))
        references.add(self.spec.read_by_checks)
        folder_sizes = Counter(entry.parts[:-1] for entry in entries)
        read: set[str] = set()
        for _ in range(2):  # a settings file may name further files
            spelled_out = [e for e in entries + hidden if references.spells_out(e.path)]
            # A folder with very many files is a corpus, and checks bring their own.
            in_small_folders = (e for e in entries if folder_sizes[e.parts[:-1]] <= MAX_FILES)
            for entry in spelled_out + [e for e in in_small_folders if references.names(e.path)]:
                if entry.path in read:
                    continue
                read.add(entry.path)
                if entry.size <= min(MAX_DATA_BYTES, self.data_room) and len(read) <= MAX_FILES:
                    self._keep_data(entry, references)

    def _keep_data(self, entry: Entry, references: References) -> None:
        try:
            data = entry.read(entry.size + 1)
        except UNREADABLE as error:
            self._problem(entry, f"could not be read: {error}")
            return
        references.add_settings(entry.path, data)
        self.data_room -= len(data)
        text = self.contents.files.get(entry.path)
        if text is None or text.encode() != data:
            self.contents.data[entry.path] = data

    def _problem(self, entry: Entry, what: str) -> None:
        self.contents.problems.append(f"{entry.path[:200]} {what}")


def _may_be_archive(entry: Entry) -> bool:
    name = entry.parts[-1]
    if CODE.search(name) or TEXT.search(name) or DOCUMENT.search(name):
        return False
    return entry.open is not None and not is_hidden(entry.parts)


def _split_hidden(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Split entries into visible and hidden. If all code is hidden, its folders become visible."""

    def is_out_of_sight(entry: Entry) -> bool:
        return is_hidden(entry.parts) or bool(KIT_IN_HANDOUT.search(entry.path))

    code = [entry for entry in entries if CODE.search(entry.path)]
    code_folders = set()
    if all(is_out_of_sight(entry) for entry in code):
        code_folders = {entry.parts[:-1] for entry in code}
    shown: list[Entry] = []
    hidden: list[Entry] = []
    for entry in entries:
        is_beside_code = entry.parts[:-1] in code_folders and not is_hidden(entry.parts[-1:])
        if is_beside_code or not is_out_of_sight(entry):
            shown.append(entry)
        else:
            hidden.append(entry)
    return shown, hidden


def _is_notebook(name: str, head: str) -> bool:
    """Whether to read a file as a notebook. Students rename scripts and notebooks both ways."""
    if looks_like_notebook(head):
        return True
    has_suffix = ".ipynb" in name.lower() and not name.lower().endswith(".py")
    # An empty file, broken JSON or a saved web page is then reported as no valid notebook.
    return has_suffix and head.lstrip()[:1] in ("", "{", "<")


def _listing(entries: list[Entry]) -> list[str]:
    """The paths of the files, with a crowded folder as one line."""
    sizes = Counter(entry.parts[:-1] for entry in entries)
    lines = []
    for entry in entries:
        folder = entry.parts[:-1]
        if folder and sizes[folder] > 20:
            lines.append(f"{'/'.join(folder)[:200]}/ ({sizes[folder]:,} files)")
        else:
            lines.append(entry.path[:200])
    lines = list(dict.fromkeys(lines))
    if len(lines) > MAX_LISTED:
        lines[MAX_LISTED:] = [f"{len(lines) - MAX_LISTED:,} more files and folders"]
    return lines
