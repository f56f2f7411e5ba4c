"""Turns Python values into plain data for a message, and back.

`None`, booleans, floats, bytes, and most integers and strings stand for themselves. Anything else
becomes a list that starts with a tag. Values that have a form are copied. What happens to other
objects is up to each side, in `encode_object` and `decode_object`.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from autograder.harness.protocol.forms import BY_NAME, form_of
from autograder.harness.protocol.forms.base import Container, Form, NoForm, check
from autograder.harness.protocol.messages import CannotCross, Encoded
from autograder.harness.protocol.sharing import SharedValues

MAX_DEPTH = 120
ALWAYS_PLAIN = {type(None), bool, float, bytes}
SCALARS = ALWAYS_PLAIN | {str, int}
SMALL_INTEGERS = range(-(2**63), 2**63)  # what MessagePack holds


class Codec:
    """One side's encoder and decoder. `first_number` is 0 on one side and 1 on the other."""

    def __init__(self, first_number: int) -> None:
        self.shared = SharedValues(first_number, self.contents_of)
        self.is_sharing = False  # whether mutable values are kept in step after they have crossed
        self.depth = 0

    def encode_object(self, value: Any) -> Encoded:
        """What to send for a value that has no form."""
        raise CannotCross(f"a {type(value).__name__} cannot be copied")

    def decode_object(self, tag: str, *payload: Any) -> Any:
        """Decode what the other side's `encode_object` has written."""
        raise ValueError(f"not a known tag: {tag}")

    def encode(self, value: Any) -> Encoded:
        """Turn a value into plain data. Raises CannotCross if it is past a limit."""
        kind = type(value)
        if kind in ALWAYS_PLAIN:
            return value
        if kind is str:
            return _encode_text(value)
        if kind is int:
            return value if value in SMALL_INTEGERS else ["int", hex(value)]
        if kind is tuple:
            return ["tuple", self.encode_all(value)]
        form = form_of(kind)
        if form is None:
            return self.encode_object(value)
        try:
            return self._encode_form(value, form)
        except NoForm:
            return self.encode_object(value)

    def encode_all(self, values: Iterable[Any]) -> list[Encoded]:
        if self.depth >= MAX_DEPTH:
            raise CannotCross(f"a value is nested more than {MAX_DEPTH} deep, or contains itself")
        values = list(values)
        if _stand_for_themselves(values):
            return values
        self.depth += 1
        try:
            return [self.encode(value) for value in values]
        finally:
            self.depth -= 1

    def encode_parts(self, parts: list[Any]) -> list[Encoded]:
        """Encode the parts of an array, a date or the like, without simplifying them."""
        return self.encode_all(parts)

    def decode(self, data: Encoded) -> Any:
        """Turn plain data back into a value.

        Data that `encode` would not have written raises an exception, which may be of any type.
        """
        if type(data) in SCALARS:
            return data
        check(type(data) is list, "value")
        tag, *payload = data
        if tag == "tuple":
            return tuple(self.decode_all(*payload))
        if form := BY_NAME.get(tag):
            return self._decode_form(form, *payload)
        if tag == "shared":
            return self.shared.value_of(*payload)
        if tag == "int":
            return int(payload[0], 16)
        if tag == "text":
            return bytes.decode(payload[0], "utf-8", "surrogatepass")
        return self.decode_object(tag, *payload)

    def decode_all(self, items: list[Encoded]) -> list[Any]:
        check(type(items) is list and self.depth < MAX_DEPTH, "sequence")
        if SCALARS.issuperset(map(type, items)):
            return list(items)
        self.depth += 1
        try:
            return [item if type(item) in SCALARS else self.decode(item) for item in items]
        finally:
            self.depth -= 1

    def encode_changes(self) -> list[tuple[int, Encoded]]:
        """The new contents of the shared values that have changed on this side."""
        return [
            (number, self.encode_all(contents) if isinstance(form, Container) else contents)
            for number, form, contents in self.shared.changes()
        ]

    def apply_changes(self, changes: list[tuple[int, Encoded]]) -> None:
        for number, contents in changes:
            with self.shared.changing(number) as (value, form):
                self.overwrite(value, form, self.decode_all(contents))

    def overwrite(self, value: Any, form: Form | Container, parts: list[Any]) -> None:
        """Change a mutable value in place, so that it has these parts."""
        if isinstance(form, Container):
            form.fill(value, parts)
        elif form.assign:
            form.assign(value, form.build(*parts))

    def _encode_form(self, value: Any, form: Form | Container) -> Encoded:
        is_mutable = isinstance(form, Container) or form.assign
        if not (self.is_sharing and is_mutable):
            encode = self.encode_all if isinstance(form, Container) else self.encode_parts
            return [form.name, encode(form.parts(value))]
        if (number := self.shared.number_of(value)) is not None:
            return ["shared", number]
        contents = self.contents_of(value, form)
        number = self.shared.add(value, form, contents)
        parts = self.encode_all(contents) if isinstance(form, Container) else contents
        return [form.name, parts, number]

    def _decode_form(self, form: Form | Container, parts: Encoded, number: Any = None) -> Any:
        if isinstance(form, Container):
            value = form.kind()
            if number is not None:
                self.shared.receive(number, value, form)  # before its parts, which may hold it
            form.fill(value, self.decode_all(parts))
        else:
            value = form.build(*self.decode_all(parts))
            if number is not None:
                check(form.assign, "shared value")
                self.shared.receive(number, value, form)
        return value

    def contents_of(self, value: Any, form: Form | Container) -> list[Any]:
        """What a change would alter: a container's elements, or all the data of an array."""
        if isinstance(form, Container):
            return form.parts(value)
        was_sharing, self.is_sharing = self.is_sharing, False
        try:
            return self.encode_all(form.parts(value))
        finally:
            self.is_sharing = was_sharing


def _stand_for_themselves(values: list[Any]) -> bool:
    """Whether all of these can be sent as they are, so that none needs encoding."""
    if not SCALARS.issuperset(map(type, values)):
        return False
    try:
        msgspec.msgpack.encode(values)
    except (OverflowError, UnicodeEncodeError):  # a huge number, or half of a surrogate pair
        return False
    return True


def _encode_text(text: str) -> Encoded:
    try:
        text.encode()
    except UnicodeEncodeError:  # half of a surrogate pair
        return ["text", text.encode("utf-8", "surrogatepass")]
    return text
