"""Keeps the two copies of a mutable value in step, so that they behave like one object.

Each list, dictionary or array that crosses gets a number. Before a side sends a message, it looks
for the values that have changed and sends their new contents along. Once either side no longer
refers to a value, both forget it.
"""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from operator import is_
from typing import Any

import msgspec

from autograder.harness.protocol.forms.base import Container, Form, NoForm, check
from autograder.harness.protocol.messages import CannotCross

Contents = list[Any]


@dataclass(slots=True)
class Entry:
    value: Any
    form: Form | Container
    contents: Contents | None = None  # as the other side last saw them


def _references(entry: Any) -> int:
    return sys.getrefcount(entry.value)


# What the count is for a value that only its entry refers to. It differs between Python versions.
_UNUSED = _references(Entry([], Container(list, list, list.extend)))


def is_unused(entry: Any) -> bool:
    """Whether nothing but this entry of a table refers to `entry.value`."""
    return _references(entry) <= _UNUSED


class SharedValues:
    """The table of the mutable values that both sides have.

    One side gives even numbers to its values, and the other side odd ones.
    """

    def __init__(
        self, first_number: int, contents_of: Callable[[Any, Form | Container], Contents]
    ) -> None:
        self.parity = first_number
        self.new_numbers = count(first_number, 2)
        self.contents_of = contents_of
        self.entries: dict[int, Entry] = {}
        self.numbers: dict[int, int] = {}  # by the id of the value
        self.received: list[int] = []  # in the message that is being read
        self.before_change: Callable[[Entry, bool], None] = lambda entry, is_own: None

    def number_of(self, value: Any) -> int | None:
        return self.numbers.get(id(value))

    def value_of(self, number: int) -> Any:
        return self.entries[number].value

    def add(self, value: Any, form: Form | Container, contents: Contents) -> int:
        """Start to share a value of this side."""
        number = next(self.new_numbers)
        self.entries[number] = Entry(value, form, contents)
        self.numbers[id(value)] = number
        return number

    def receive(self, number: int, value: Any, form: Form | Container) -> None:
        """Start to share the copy of a value of the other side."""
        is_theirs = type(number) is int and number % 2 != self.parity
        check(is_theirs and number not in self.entries, "number of a shared value")
        self.entries[number] = Entry(value, form)
        self.numbers[id(value)] = number
        self.received.append(number)

    @contextmanager
    def changing(self, number: int) -> Iterator[tuple[Any, Form | Container]]:
        """Give the value that the other side has changed, so that it is changed here too."""
        entry = self.entries[number]
        self.before_change(entry, number % 2 == self.parity)
        yield entry.value, entry.form
        self.received.append(number)

    def finish_reading(self, released: Collection[int]) -> None:
        """Note how the values of a message look, now that all of it has been read."""
        self.forget(released)
        received, self.received = self.received, []
        for number in received:
            if entry := self.entries.get(number):
                entry.contents = self.contents_of(entry.value, entry.form)

    def changes(self) -> list[tuple[int, Form | Container, Contents]]:
        """The number, the form and the new contents of each value that has changed on this side."""
        found = []
        for number, entry in list(self.entries.items()):
            try:
                contents = self.contents_of(entry.value, entry.form)
            except NoForm:
                raise CannotCross(f"a {entry.form.name} was changed beyond copying") from None
            if not are_same(contents, entry.contents or [], entry.form):
                entry.contents = contents
                found.append((number, entry.form, contents))
        return found

    def release_unused(self) -> list[int]:
        """Forget the values that this side no longer refers to, and return their numbers."""
        released = []
        # A container comes before its elements, so forgetting it frees them in the same pass.
        for number in list(self.entries):
            if is_unused(self.entries[number]):
                del self.numbers[id(self.entries.pop(number).value)]
                released.append(number)
        return released

    def forget(self, numbers: Collection[int]) -> None:
        for number in numbers:
            if entry := self.entries.pop(number, None):
                del self.numbers[id(entry.value)]

    def keep_only(self, numbers: Collection[int]) -> None:
        self.forget(self.entries.keys() - numbers)


def are_same(new: Contents, old: Contents, form: Form | Container) -> bool:
    """Whether a value still has the contents that it had. No `__eq__` of an element is run."""
    if isinstance(form, Container):
        return len(new) == len(old) and all(map(is_, new, old))
    # As bytes, NaN equals itself.
    return new == old or msgspec.msgpack.encode(new) == msgspec.msgpack.encode(old)
