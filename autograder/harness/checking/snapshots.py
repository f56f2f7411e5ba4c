"""Saves the contents of mutable values, so that changes to them can be seen and undone."""

from collections.abc import Iterable

from autograder.harness.protocol.codec import Codec
from autograder.harness.protocol.forms.base import Container, NoForm
from autograder.harness.protocol.messages import CannotCross
from autograder.harness.protocol.sharing import Entry, are_same


class Snapshot:
    """The saved contents of mutable values, which `restore` puts back."""

    def __init__(self) -> None:
        self.codec = Codec(0)
        self.entries: dict[int, Entry] = {}  # by the id of the value

    def add(self, entry: Entry) -> None:
        """Remember a value with these contents, unless earlier contents are known."""
        self.entries.setdefault(id(entry.value), Entry(entry.value, entry.form, entry.contents))

    def restore(self, but: Iterable[int] = ()) -> None:
        """Undo every change, except to the values whose ids are in `but`."""
        for key in self.entries.keys() - but:
            entry = self.entries[key]
            value, form, saved = entry.value, entry.form, entry.contents or []
            if self.is_changed(entry):
                parts = saved if isinstance(form, Container) else self.codec.decode_all(saved)
                self.codec.overwrite(value, form, parts)

    def is_changed(self, entry: Entry) -> bool:
        """Whether a value differs from its saved contents."""
        try:
            contents = self.codec.contents_of(entry.value, entry.form)
        except (NoForm, CannotCross):  # it could be copied when it was saved
            return True
        return not are_same(contents, entry.contents or [], entry.form)

    def keep_only(self, ids: Iterable[int]) -> None:
        self.entries = {key: self.entries[key] for key in self.entries.keys() & ids}
