"""Brings the installed kit's assignments into a course, and keeps the teacher's changes.

The files of one assignment depend on each other. So an assignment is updated as a whole, and it is
left unchanged while any of its files has a conflict.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from autograder import __version__
from autograder.authoring import sync
from autograder.authoring.handout import course_rules
from autograder.authoring.kit_files import (
    Files,
    Record,
    kit_files,
    kit_folder,
    read_record,
    write_record,
)
from autograder.authoring.markers import reference_name
from autograder.authoring.merge import END, OPEN_CONFLICT
from autograder.authoring.scaffold import create_rules_file
from autograder.authoring.versions import Versions, syntax_error
from autograder.course import Course
from autograder.files import decode_text, digest, write_if_changed
from autograder.harness.spec import UsageError

CONFLICTS = "update/conflicts"
SHOWN_LINES = 16  # of the first conflict in each file
GENERATED = ("test.py", "conftest.py", ".gitignore", "checks/hints.json")


@dataclass
class Plan:
    """What an update does to one assignment, data set or page."""

    name: str
    files: list[Versions]
    new: dict[str, bytes | None] = field(default_factory=dict)  # None deletes the file
    conflicts: list[str] = field(default_factory=list)  # for the teacher to read
    notes: list[str] = field(default_factory=list)

    @property
    def is_assignment(self) -> bool:
        return self.files[0].path.startswith("assignments/")

    @property
    def edited(self) -> list[Versions]:
        return [file for file in self.files if file.is_edited]


class Update:
    """One update of a course. After `run`, `lines` holds the messages for the teacher."""

    def __init__(self, course: Course, is_dry_run: bool) -> None:
        if course.root == kit_folder():
            raise UsageError("This is the kit itself. Update it with git, or go to your course.")
        self.course, self.is_dry_run = course, is_dry_run
        self.record, self.kit = read_record(course.root), kit_files()
        if _version_numbers(self.record.version) > _version_numbers(__version__):
            raise UsageError(
                f"This course has taken files from version {self.record.version} of the kit, but "
                f"{__version__} is installed. Install the newer one."
            )
        self.backup = f"update/before-{datetime.now():%Y-%m-%d-%H%M%S}"
        self.lines: list[str] = []
        self.has_conflicts = False

    def run(self, ids: list[str]) -> None:
        """Update these assignments, or all. The data sets and the manual are always updated."""
        plans = self._plans()
        known = [plan.name for plan in plans if plan.is_assignment]
        for id in ids:
            if id not in known:
                raise UsageError(f"The kit has no {id}. Choose from: {', '.join(known)}")
        taken = self.record.files.copy()
        for plan in plans:
            is_chosen = not ids or not plan.is_assignment or plan.name in ids
            if is_chosen and self._update(plan):
                paths = {file.path for file in plan.files}
                taken = {path: data for path, data in taken.items() if path not in paths}
                taken |= {path: self.kit[path] for path in paths if path in self.kit}
        if not self.is_dry_run:
            create_rules_file(self.course)
            if Record(__version__, taken) != self.record:
                write_record(self.course.root, taken)
        self._add_summary()

    def _plans(self) -> list[Plan]:
        parts: dict[str, list[Versions]] = defaultdict(list)
        for path in sorted(self.record.files | self.kit):
            own = self.course.root / path
            yours = own.read_bytes() if own.is_file() else None
            versions = Versions(path, self.record.files.get(path), yours, self.kit.get(path))
            parts[_part_of(path)].append(versions)
        return [Plan(name, files) for name, files in parts.items()]

    def _update(self, plan: Plan) -> bool:
        """Update one part. Return whether the course now has all of the kit's changes to it."""
        outdated = [file for file in plan.files if file.is_outdated]
        if not outdated:
            return True
        rubrics = [file for file in plan.files if file.path.endswith("/assignment.toml")]
        main_files = rubrics or plan.files
        is_new = all(file.base is None for file in main_files)
        if not is_new and all(file.yours is None for file in main_files):
            self.lines.append(f"{plan.name}: you have removed it, so it is not added again.")
            return False
        for file in outdated:
            self._plan_file(file, plan)
        if plan.conflicts:
            self.has_conflicts = True
            self.lines += [f"{plan.name}: left as it is, because of conflicts.", *plan.conflicts]
            return False
        if edited := [file.path for file in plan.edited]:
            plan.notes.insert(0, f"You had changed {', '.join(edited)}.")
        if not self.is_dry_run:
            self._apply(plan)
        if plan.notes or not plan.name.startswith("course_docs/"):
            verb = "added" if is_new else "updated"
            if self.is_dry_run:
                verb = f"would be {verb}"
            self.lines.append(f"{plan.name}: {verb}.")
            self.lines += [f"    {note}" for note in plan.notes]
        return True

    def _plan_file(self, file: Versions, plan: Plan) -> None:
        if not file.is_edited or _is_generated(file.path, self.kit):
            plan.new[file.path] = file.kits
        elif not file.is_text:
            plan.notes.append(f"The kit has changed {file.path} too. Yours is kept.")
        else:
            text = file.merged()
            if OPEN_CONFLICT.search(text):
                self._handle_conflict(file, text, plan)
            else:
                plan.new[file.path] = text.encode()

    def _handle_conflict(self, file: Versions, text: str, plan: Plan) -> None:
        """Use the teacher's resolution of a conflict, or write a copy for them to resolve."""
        name = f"{CONFLICTS}/{file.path}"
        copy, key_file = self.course.root / name, self.course.root / f"{name}.for"
        # A resolution is valid only for the two versions that it was made for.
        key = digest([file.yours or b"", file.kits or b""]).encode()
        if copy.exists() and key_file.exists() and key_file.read_bytes().strip() == key:
            text = decode_text(copy.read_bytes())
        elif not self.is_dry_run:
            if copy.exists():
                self._write(f"{self.backup}/{name}", copy.read_bytes())
            self._write(name, text.encode())
            self._write(f"{name}.for", key)
        if mark := OPEN_CONFLICT.search(text):
            lines = text[mark.start() :].partition(END)[0].split("\n")[:-1] + [END]
            if len(lines) > SHOWN_LINES:
                lines[SHOWN_LINES:] = ["..."]
            number = text.count("\n", 0, mark.start()) + 1
            plan.conflicts += [
                f"    {name}, line {number}:",
                *(f"        {line}" for line in lines),
            ]
        elif error := syntax_error(file.path, text):
            plan.conflicts.append(f"    {name} cannot be read: {error}")
        else:
            plan.new[file.path] = text.encode() if text.strip() else None

    def _apply(self, plan: Plan) -> None:
        for file in plan.edited:
            if file.yours is not None:
                self._write(f"{self.backup}/{file.path}", file.yours)
        for path, data in plan.new.items():
            self._write(path, data)
        for file in plan.files:
            self._write(f"{CONFLICTS}/{file.path}", None)
            self._write(f"{CONFLICTS}/{file.path}.for", None)
        if plan.is_assignment and plan.name in self.course.ids():
            self._regenerate(plan)

    def _regenerate(self, plan: Plan) -> None:
        """Write the generated files again. The hints take minutes, so they are left to `sync`."""
        id = plan.name
        try:
            assignment = self.course.assignment(id)
            assignment.link_data_everywhere()
            if plan.edited or course_rules(self.course):
                sync.write(assignment, sync.generated(assignment))
        except (UsageError, OSError) as error:
            plan.notes.append(f"Its stubs and handout could not be written: {error}")
        if plan.edited:
            plan.notes.append(f"Run `autograder sync {id}` and `autograder verify {id}`.")
        if f"assignments/{id}/requirements.txt" in plan.new:
            plan.notes.append(f"Run `pip install -r assignments/{id}/requirements.txt`.")
        if (self.course.root / "out" / id).is_dir():
            plan.notes.append("It has been graded. Grade the whole class again: scores may change.")

    def _write(self, name: str, data: bytes | None) -> None:
        """Write a file of the course, or delete it if `data` is None."""
        path = self.course.root / name
        if data is None:
            path.unlink(missing_ok=True)
        else:
            write_if_changed(path, data)

    def _add_summary(self) -> None:
        if not self.lines:
            self.lines.append(f"The assignments are up to date with version {__version__}.")
        if (self.course.root / self.backup).exists():
            self.lines.append(f"The files that you had changed are saved in {self.backup}.")
        if self.is_dry_run:
            self.lines.append("Nothing was written.")
        elif self.has_conflicts:
            self.lines.append(
                f"In each file named above under {CONFLICTS}, keep the text that you want and "
                "delete the conflict markers. Then run `autograder update` again."
            )


def _part_of(path: str) -> str:
    """Return the assignment or data set that a file belongs to, or else the file's own path."""
    parts = PurePosixPath(path).parts
    if len(parts) < 3 or parts[0] == "course_docs":
        return path
    return f"datasets/{parts[1]}" if parts[0] == "datasets" else parts[1]


def _is_generated(path: str, kit: Files) -> bool:
    """Return whether `sync` writes this file. If so, it is made again and need not be merged."""
    parts = path.split("/", 2)
    if len(parts) < 3 or parts[0] not in ("assignments", "solutions"):
        return False
    side, id, name = parts
    if side == "solutions":
        return name == ".gitignore"
    is_stub = f"solutions/{id}/{reference_name(name)}" in kit and not name.startswith("checks/")
    return is_stub or name in GENERATED


def _version_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
