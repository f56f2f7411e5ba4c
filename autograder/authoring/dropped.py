"""Decides what becomes of the work for an item that has `dropped = true`."""

import ast
from enum import Enum
from functools import cached_property

from autograder.authoring.markers import with_standard_markers
from autograder.authoring.notebooks import CHECK_CELL
from autograder.authoring.sections import passages, sections, text_cells
from autograder.authoring.stubs import regions
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook
from autograder.harness.protocol.sources import source_text
from autograder.harness.spec import Item, UsageError, is_code
from autograder.judge.program import TOP_LEVEL, Key, Program

Lines = set[tuple[str, int]]  # a file's name, and a line's number from 1


class Fate(Enum):
    """The values are what students read under the item's heading."""

    REMOVED = "This task is not set. There is nothing to do for it."
    GIVEN = (
        "This task is not set. Other code needs it, so its solution is given to you. "
        "The text below only describes that code."
    )
    UNGRADED = "This task earns no points and has no checks, but later tasks build on it."


class Dropped:
    """The dropped items of an assignment, and the lines of the reference that they affect."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.spec = assignment.spec
        self.fates: dict[str, Fate] = {}  # by item
        self.reasons: dict[str, str] = {}
        self.owners = {Key(i.file, name): i for i in self.spec.all_items for name in i.defines}
        for item in self.spec.dropped:
            self.fates[item.id] = Fate.REMOVED
            later = self.spec.all_items[self.spec.all_items.index(item) :]
            same_file = [i.id for i in later if i.file == item.file and not i.dropped]
            if same_file and not (item.defines or item.manual):
                self.fates[item.id] = Fate.UNGRADED
                self.reasons[item.id] = f"{same_file[0]} comes later in {item.file}"
        while self._keep_one_that_is_needed():
            pass

    def notes(self) -> list[str]:
        """What the teacher should know about each dropped item."""
        wording = {
            Fate.REMOVED: "It is taken out of the handout",
            Fate.GIVEN: "Students get its solution",
            Fate.UNGRADED: "Students still write it, for no points",
        }
        return [
            f"{id} is dropped. {wording[fate]}"
            + (f", because {self.reasons[id]}." if id in self.reasons else ".")
            for id, fate in self.fates.items()
        ]

    def items(self, fate: Fate) -> list[Item]:
        return [item for item in self.spec.dropped if self.fates[item.id] is fate]

    @cached_property
    def sources(self) -> dict[str, str]:
        """The reference, with each marker on a line of its own. All line numbers refer to this."""
        reference = self.assignment.reference()
        return {name: with_standard_markers(text, name) for name, text in reference.items()}

    def given_lines(self) -> Lines:
        """The lines of solutions that students now get."""
        keys = {key for item in self.items(Fate.GIVEN) for key in self._code_of(item)}
        return self._lines_of(keys)

    def removed_lines(self) -> Lines:
        removed = self.items(Fate.REMOVED)
        lines = {line for item in removed for line in self._text_of(item)}
        others = [item for item in self.spec.all_items if item not in removed]
        still_used = {key for item in others for key in self._code_of(item)}
        keys = {key for item in removed for key in self._code_of(item)} - still_used
        # One statement may import several names.
        lines |= self._lines_of({key for key in keys if not self.program.is_import(key)})
        return (lines | self._check_cells()) - self._lines_of(still_used)

    def _keep_one_that_is_needed(self) -> bool:
        """Find an item that cannot be removed after all. Return whether there was one."""
        candidates = [item for item in self.items(Fate.REMOVED) if item.defines]
        users = self._users_of_removed_code() if candidates else {}
        for item in candidates:
            lines = self._text_of(item) | self._lines_of(self._code_of(item))
            found = [user for key, user in users.items() if self._lines_of({key}) & lines]
            if found:
                user = min(found, key=lambda key: (self._owner(key) is None, key))
                name = user.name if user.name != TOP_LEVEL else "given code"
                self.fates[item.id] = Fate.GIVEN
                self.reasons[item.id] = f"{name} in {user.file} uses it"
                if borrowed := self._borrowed_by(item):
                    self.fates[item.id] = Fate.UNGRADED
                    self.reasons[item.id] += f", and its solution would give away {borrowed}"
                return True
        return False

    def _users_of_removed_code(self) -> dict[Key, Key]:
        """For each definition that would be removed, one that stays and uses it."""
        removed, program = self.removed_lines(), self._read_program()
        gone = set()
        for key, nodes in program.definitions.items():
            staying = [node for node in nodes if (key.file, node.lineno) not in removed]
            if nodes and not staying:
                gone.add(key)
            nodes[:] = staying
        users = (key for key in sorted(program.definitions) if key not in gone)
        return {used: user for user in users for used in program.uses(user) & gone}

    def _borrowed_by(self, item: Item) -> str:
        """A helper that the item uses, but that is part of an earlier item which students write."""
        for other in self.spec.all_items[: self.spec.all_items.index(item)]:
            shared = self._code_of(item) & self._code_of(other)
            helpers = sorted(key.name for key in shared if not self.program.is_import(key))
            if helpers and self.fates.get(other.id) not in (Fate.REMOVED, Fate.GIVEN):
                return f"{helpers[0]}, which is part of {other.id}"
        return ""

    @cached_property
    def program(self) -> Program:
        return self._read_program()

    def _read_program(self) -> Program:
        given = {name: source_text(data) for name, data in self.assignment.given.items()}
        return Program({n: text for n, text in (given | self.sources).items() if is_code(n)})

    def _owner(self, key: Key) -> Item | None:
        return self.owners.get(key) or self.owners.get(key.owner)

    def _code_of(self, item: Item) -> set[Key]:
        """What the item defines, and the helpers of the solution that only its code leads to."""
        own = {key for key in self.program.definitions if self._owner(key) is item}
        reached = self.program.reach(own, lambda key: key not in self._helpers)
        return own | (reached & self._helpers)

    @cached_property
    def _helpers(self) -> set[Key]:
        """The definitions that students do not get, and that no item names."""
        marked = {
            (file, line)
            for file, source in self.sources.items()
            for region in regions(source, file, self.spec)
            for line in range(region.begin, region.end)
        }
        found = set()
        for key, nodes in self.program.definitions.items():
            # A class that only has marked methods is given.
            first_lines = {(key.file, node.lineno) for node in nodes}
            lines = first_lines if self.program.is_class(key) else self._lines_of({key})
            if lines & marked and key.name != TOP_LEVEL and not self._owner(key):
                found.add(key)
        return found

    def _lines_of(self, keys: set[Key]) -> Lines:
        nodes = ((key.file, node) for key in keys for node in self.program.definitions[key])
        return {(file, line) for file, node in nodes for line in _span(node)}

    def _text_of(self, item: Item) -> Lines:
        """The item's passages, and what stands below its heading in a notebook or a text file."""
        found: Lines = set()
        for file, source in self.sources.items():
            for passage in passages(source, self.spec, file):
                if passage[1] == item.id:
                    first, last = (source.count("\n", 0, end) + 1 for end in passage.span())
                    is_whole_lines = passage[2].startswith("\n")
                    found |= {(file, n) for n in range(first, last + 1) if is_whole_lines}
            lines = source.split("\n")
            for section in sections(prose_of(lines, file), self.spec, file):
                if section.item is item:
                    end = _start_of_cell(lines, section.end) if is_notebook(file) else section.end
                    found |= {(file, index + 1) for index in range(section.first + 1, end)}
        return found

    def _check_cells(self) -> Lines:
        names = {name for item in self.spec.dropped for name in (item.id, item.test)}
        found: Lines = set()
        for file in filter(is_notebook, self.sources):
            lines = self.sources[file].split("\n")
            for index, line in enumerate(lines):
                if (match := CHECK_CELL.fullmatch(line)) and match[1] in names:
                    found.add((file, index + 1))
        return found


def read_dropped(assignment: Assignment) -> Dropped:
    try:
        return Dropped(assignment)
    except UsageError as error:
        raise UsageError(f"In {assignment.solution}: {error}") from None


def prose_of(lines: list[str], file: str) -> list[str]:
    """A file of the reference line for line as Markdown, with its code left blank."""
    if is_notebook(file):
        return text_cells(lines)
    return [""] * len(lines) if is_code(file) else lines


def _span(node: ast.stmt) -> range:
    first = min(inner.lineno for inner in [node, *getattr(node, "decorator_list", [])])
    return range(first, (node.end_lineno or first) + 1)


def _start_of_cell(lines: list[str], heading: int) -> int:
    """The index of the line that opens the cell of a heading, or the end of the notebook."""
    if heading == len(lines):
        return heading
    return max(index for index in range(heading) if lines[index].startswith("# %%"))
