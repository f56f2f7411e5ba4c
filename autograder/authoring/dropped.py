"""Decides what students get of an item that has `dropped = true`."""

import ast
from enum import Enum
from functools import cached_property

from autograder.authoring.markers import with_standard_markers
from autograder.authoring.notebooks import CHECK_CELL
from autograder.authoring.sections import markdown_lines, passages, sections
from autograder.authoring.stubs import regions
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook
from autograder.harness.protocol.sources import source_text
from autograder.harness.spec import Item, UsageError, is_code
from autograder.judge.program import TOP_LEVEL, Key, Program

Lines = set[tuple[str, int]]  # a file's name, and a line's number from 1


class Treatment(Enum):
    """What is done with a dropped item. Students read the value under the item's heading."""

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
        self.treatments: dict[str, Treatment] = {}  # by item
        self.reasons: dict[str, str] = {}  # why an item cannot simply be removed
        items = self.spec.all_items
        self.owners = {Key(item.file, name): item for item in items for name in item.defines}
        for item in self.spec.dropped:
            self.treatments[item.id] = Treatment.REMOVED
            later = [other for other in items[items.index(item) :] if not other.dropped]
            later_in_file = [other.id for other in later if other.file == item.file]
            is_script = not item.defines and not item.manual
            if is_script and later_in_file:
                self.treatments[item.id] = Treatment.UNGRADED
                self.reasons[item.id] = f"{later_in_file[0]} comes later in {item.file}"
        # An item that is kept may need another dropped item, so repeat until nothing changes.
        while self._keep_one_that_is_needed():
            pass

    def notes(self) -> list[str]:
        """Return a message for the teacher about each dropped item."""
        wording = {
            Treatment.REMOVED: "It is taken out of the handout",
            Treatment.GIVEN: "Students get its solution",
            Treatment.UNGRADED: "Students still write it, for no points",
        }
        notes = []
        for id, treatment in self.treatments.items():
            because = f", because {self.reasons[id]}" if id in self.reasons else ""
            notes.append(f"{id} is dropped. {wording[treatment]}{because}.")
        return notes

    def items(self, treatment: Treatment) -> list[Item]:
        return [item for item in self.spec.dropped if self.treatments[item.id] is treatment]

    @cached_property
    def sources(self) -> dict[str, str]:
        """The reference, with each marker on a line of its own. All line numbers refer to this."""
        reference = self.assignment.reference()
        return {name: with_standard_markers(text, name) for name, text in reference.items()}

    def given_lines(self) -> Lines:
        """Return the lines of the solutions that students now get."""
        keys = {key for item in self.items(Treatment.GIVEN) for key in self._code_of(item)}
        return self._lines_of(keys)

    def removed_lines(self) -> Lines:
        """Return the lines that leave the handout, because only removed items need them."""
        removed = self.items(Treatment.REMOVED)
        lines = {line for item in removed for line in self._text_of(item)}
        others = [item for item in self.spec.all_items if item not in removed]
        still_used = {key for item in others for key in self._code_of(item)}
        keys = {key for item in removed for key in self._code_of(item)} - still_used
        # One statement may import several names.
        lines |= self._lines_of({key for key in keys if not self.program.is_import(key)})
        return (lines | self._check_cells()) - self._lines_of(still_used)

    def _keep_one_that_is_needed(self) -> bool:
        """Keep one dropped item whose code is still used. Return whether there was such an item."""
        candidates = [item for item in self.items(Treatment.REMOVED) if item.defines]
        users = self._users_of_removed_code() if candidates else {}
        for item in candidates:
            lines = self._text_of(item) | self._lines_of(self._code_of(item))
            found = [user for key, user in users.items() if self._lines_of({key}) & lines]
            if found:
                self._keep(item, found)
                return True
        return False

    def _keep(self, item: Item, users: list[Key]) -> None:
        """Give students the item's solution, unless that would show a part of another solution."""
        users_in_items = [key for key in users if self._owner(key)]
        user = min(users_in_items or users)  # the teacher knows an item's name best
        name = "given code" if user.name == TOP_LEVEL else user.name
        self.treatments[item.id] = Treatment.GIVEN
        self.reasons[item.id] = f"{name} in {user.file} uses it"
        if helper := self._shared_secret_helper(item):
            self.treatments[item.id] = Treatment.UNGRADED
            self.reasons[item.id] += f", and its solution would give away {helper}"

    def _users_of_removed_code(self) -> dict[Key, Key]:
        """Map each definition that would be removed to a remaining definition that uses it."""
        removed, program = self.removed_lines(), self._read_program()
        gone = set()
        for key, nodes in program.definitions.items():
            staying = [node for node in nodes if (key.file, node.lineno) not in removed]
            if nodes and not staying:
                gone.add(key)
            nodes[:] = staying
        users = (key for key in sorted(program.definitions) if key not in gone)
        return {used: user for user in users for used in program.uses(user) & gone}

    def _shared_secret_helper(self, item: Item) -> str:
        """Name a helper that this item shares with an earlier item that students write, if any."""
        for other in self.spec.all_items[: self.spec.all_items.index(item)]:
            shared = self._code_of(item) & self._code_of(other)
            helpers = sorted(key.name for key in shared if not self.program.is_import(key))
            if helpers and self.treatments.get(other.id) not in (
                Treatment.REMOVED,
                Treatment.GIVEN,
            ):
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
        """Return what the item defines, and the secret helpers that this code uses."""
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
        return {(file, line) for file, node in nodes for line in _line_numbers(node)}

    def _text_of(self, item: Item) -> Lines:
        """Return the lines of the item's passages, and those of its section below the heading."""
        found: Lines = set()
        for file, source in self.sources.items():
            for passage in passages(source, self.spec, file):
                is_whole_lines = passage[2].startswith("\n")
                if passage[1] == item.id and is_whole_lines:
                    first = source.count("\n", 0, passage.start()) + 1
                    last = source.count("\n", 0, passage.end()) + 1
                    found |= {(file, number) for number in range(first, last + 1)}
            lines = source.split("\n")
            for section in sections(markdown_lines(lines, file), self.spec, file):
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
                match = CHECK_CELL.fullmatch(line)
                if match and match[1] in names:
                    found.add((file, index + 1))
        return found


def read_dropped(assignment: Assignment) -> Dropped:
    try:
        return Dropped(assignment)
    except UsageError as error:
        raise UsageError(f"In {assignment.solution}: {error}") from None


def _line_numbers(node: ast.stmt) -> range:
    """Return the numbers of a statement's lines, including those of its decorators."""
    first = min(inner.lineno for inner in [node, *getattr(node, "decorator_list", [])])
    return range(first, (node.end_lineno or first) + 1)


def _start_of_cell(lines: list[str], heading: int) -> int:
    """Return the index of the line that opens a heading's cell, or the end of the notebook."""
    if heading == len(lines):
        return heading
    return max(index for index in range(heading) if lines[index].startswith("# %%"))
