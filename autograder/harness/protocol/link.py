"""One end of a connection: what it has lent out, what it has borrowed, and the state it shares."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from autograder.harness.protocol.codec import Codec
from autograder.harness.protocol.forms.base import check
from autograder.harness.protocol.messages import Encoded, Message
from autograder.harness.protocol.randomness import GlobalGenerators


@dataclass(slots=True)
class Borrowed:
    value: Any  # the local stand-in for an object of the other side


class Link(Codec):
    """A codec that also keeps track of the objects which cannot be copied.

    Such an object stays where it is, and the other side refers to it by a number.
    """

    trusts_other_side = False

    def __init__(self, first_number: int) -> None:
        super().__init__(first_number)
        self.lent: dict[int, Any] = {}
        self.lent_numbers: dict[int, int] = {}  # by the id of the object
        self.lent_count = 0
        self.borrowed: dict[int, Borrowed] = {}
        self.borrowed_numbers: dict[int, int] = {}  # by the id of the stand-in
        self.generators: GlobalGenerators | None = None
        self.is_busy = False  # a message is being read or written

    def lend(self, value: Any) -> tuple[int, bool]:
        """The number of one of this side's objects, and whether it is a new one."""
        if (number := self.lent_numbers.get(id(value))) is not None:
            return number, False
        self.lent_count += 1
        self.lent[self.lent_count] = value
        self.lent_numbers[id(value)] = self.lent_count
        return self.lent_count, True

    def take_back(self, numbers: list[int]) -> None:
        """Forget lent objects that the other side no longer refers to."""
        for number in numbers:
            del self.lent_numbers[id(self.lent.pop(number))]

    def borrow(self, number: int, stand_in: Any) -> Any:
        """Remember which of the other side's objects a stand-in is for."""
        check(type(number) is int, "number of an object")
        if number not in self.borrowed:  # it is there if the object is one of its own arguments
            self.borrowed[number] = Borrowed(stand_in)
            self.borrowed_numbers[id(stand_in)] = number
        return self.borrowed[number].value

    def encode_call(
        self, args: Iterable[Any], kwargs: dict[str, Any]
    ) -> tuple[list[Encoded], dict[str, Encoded]]:
        if not kwargs:
            return self.encode_all(args), {}
        return self.encode_all(args), {name: self.encode(value) for name, value in kwargs.items()}

    def decode_call(
        self, args: list[Encoded], kwargs: dict[str, Encoded]
    ) -> tuple[list[Any], dict[str, Any]]:
        if not kwargs:
            return self.decode_all(args), {}
        return self.decode_all(args), {name: self.decode(data) for name, data in kwargs.items()}

    def writing(self, message: Message) -> "Writing":
        return Writing(self, message, is_synced=self.is_sharing and not message.is_nested)

    def reading(self, message: Message) -> "Reading":
        return Reading(self, message, is_synced=self.is_sharing and not self.is_busy)


class Transfer:
    """The context in which one message is written or read. The link is busy meanwhile.

    It is used for every message, and a class takes half the time of a `contextmanager`.
    """

    def __init__(self, link: Link, message: Message, is_synced: bool) -> None:
        self.link, self.message = link, message
        self.is_synced = is_synced  # shared values are brought in step with this message
        self.was_busy = link.is_busy

    def __enter__(self) -> None:
        self.link.is_busy = True
        try:
            if self.is_synced:
                self.before_values()
        except BaseException:
            self.link.is_busy = self.was_busy
            raise

    def __exit__(self, error_type: object, *details: object) -> None:
        try:
            if self.is_synced and not error_type:
                self.after_values()
        finally:
            self.link.is_busy = self.was_busy

    def before_values(self) -> None:
        raise NotImplementedError

    def after_values(self) -> None:
        raise NotImplementedError


class Writing(Transfer):
    """Adds this side's changes to a message."""

    def before_values(self) -> None:
        self.message.changed = self.link.encode_changes()
        if self.link.generators:
            self.message.random_states = self.link.generators.changes()

    def after_values(self) -> None:
        self.message.released = self.link.shared.release_unused()


class Reading(Transfer):
    """Applies the other side's changes from a message."""

    def before_values(self) -> None:
        link = self.link
        link.apply_changes(self.message.changed)
        if link.generators:
            link.generators.apply(self.message.random_states, link.trusts_other_side)

    def after_values(self) -> None:
        self.link.shared.finish_reading(self.message.released)
        if self.link.generators:
            self.link.generators.note_new()
