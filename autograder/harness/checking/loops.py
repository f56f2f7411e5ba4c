"""Remembers where student code has overrun its limit, so that one loop is waited for once."""

from collections import defaultdict
from typing import NamedTuple

from autograder.harness.protocol.sources import source_text

SHORT_WAIT = 0.1  # of the limit, which is a hundred times what the reference takes
SHORTEST_WAIT = 0.02
STOPS_BEFORE_SHORTEST_WAIT = 3


class Running(NamedTuple):
    """A line of the student's that was running when its process was stopped."""

    file: str
    line: int
    function: str


class Loops:
    """Tracks the functions that seem to loop for ever.

    Such a function ran out of time inside its own `while`, or in two different items.
    """

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        self.items: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.known: set[tuple[str, str]] = set()
        self.stops_in_a_row = 0  # checks that have ended in one of these, with no other between

    def shares_to_try(self) -> tuple[float, ...]:
        """The parts of its time limit that the next check gets, one try after the other."""
        if not self.known:
            return (1.0,)
        is_in_every_check = self.stops_in_a_row >= STOPS_BEFORE_SHORTEST_WAIT
        return (SHORTEST_WAIT if is_in_every_check else SHORT_WAIT, 1.0)

    def note_check(self, item: str, stack: list[Running] | None, had_full_time: bool) -> None:
        """Record how a check has ended. `stack` is what was running, if its time ran out."""
        if stack and self.has_any_of(stack):
            self.stops_in_a_row += 1
            return
        self.stops_in_a_row = 0
        if stack and had_full_time:
            for file, line, function in stack:
                self.items[file, function].add(item)
                if len(self.items[file, function]) > 1 or self._is_in_while(file, line):
                    self.known.add((file, function))

    def has(self, file: str, function: str) -> bool:
        """Whether this function is known to loop."""
        return (file, function) in self.known

    def has_any_of(self, stack: list[Running]) -> bool:
        """Whether one of these running functions is known to loop."""
        return any(self.has(each.file, each.function) for each in stack)

    def _is_in_while(self, file: str, line: int) -> bool:
        """Whether a line is inside a `while` loop, judging by indentation."""
        depth = None
        for text in reversed(source_text(self.files[file]).split("\n")[:line]):
            code = text.lstrip()
            indent = len(text) - len(code)
            if code and not code.startswith("#") and (depth is None or indent < depth):
                if code.startswith(("while ", "while(")):
                    return True
                depth = indent
        return False
