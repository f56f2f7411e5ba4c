"""Puts the checks' own values back as they were, so that no student's run affects another's."""

import types
from collections.abc import Iterable
from typing import Any

from autograder.harness.checking import lending
from autograder.harness.checking.link import Placeholder
from autograder.harness.checking.proxies import Proxy
from autograder.harness.protocol.codec import SCALARS, Codec
from autograder.harness.protocol.forms import BY_NAME, form_of
from autograder.harness.protocol.forms.base import Container, Form
from autograder.harness.protocol.sharing import Entry, are_same

GENERATORS = ("random.Random", "numpy.Generator", "numpy.RandomState", "torch.Generator")
DICTIONARY: Any = BY_NAME["builtins.dict"]
NOT_SEARCHED = (type, types.ModuleType, types.FunctionType, Placeholder, Proxy)


class Snapshot:
    """The saved contents of mutable values, which `restore` puts back."""

    def __init__(self) -> None:
        self.codec = Codec(0)
        self.entries: dict[int, Entry] = {}  # by the id of the value
        self.has_iterator = False  # those cannot be put back

    def add(self, entry: Entry) -> None:
        """Remember a value with these contents, unless earlier contents are known."""
        self.entries.setdefault(id(entry.value), Entry(entry.value, entry.form, entry.contents))

    def add_module(self, module: types.ModuleType) -> None:
        """Remember a module's variables, and those of the classes that it defines."""
        names = vars(module)
        self.add(Entry(names, DICTIONARY, DICTIONARY.parts(names)))
        own = [v for v in names.values() if type(v) is type and v.__module__ == module.__name__]
        for namespace in (names, *map(vars, own)):
            self.add_all_in(value for name, value in namespace.items() if name[:2] != "__")

    def add_all_in(self, roots: Iterable[Any]) -> None:
        """Remember the collections, fakes, mocks and random generators that these lead to."""
        pending, seen = list(roots), set[int]()
        while pending:
            value = pending.pop()
            kind = type(value)
            if kind in SCALARS or id(value) in seen or issubclass(kind, NOT_SEARCHED):
                continue
            seen.add(id(value))
            form = form_of(list if issubclass(kind, list) else kind)  # a mock's calls are a list
            if isinstance(form, Container):
                parts = form.parts(value)
                self.add(Entry(value, form, parts))
                pending += parts
            elif isinstance(form, Form) and form.name in GENERATORS:
                self.add(Entry(value, form, self.codec.contents_of(value, form)))
            elif issubclass(kind, lending.STATEFUL) and not lending.is_mock(value):
                self.has_iterator = True
            elif issubclass(kind, tuple):
                pending += value
            elif lending.is_lent_object(value):
                pending.append(getattr(value, "__dict__", None))

    def restore(self, but: Iterable[int] = ()) -> None:
        """Undo every change, except to the values whose ids are in `but`."""
        for key in self.entries.keys() - but:
            entry = self.entries[key]
            value, form, saved = entry.value, entry.form, entry.contents or []
            if self._is_changed(entry):
                parts = saved if isinstance(form, Container) else self.codec.decode_all(saved)
                self.codec.overwrite(value, form, parts)

    def has_changes(self) -> bool:
        """Whether any value differs from its saved contents."""
        return any(map(self._is_changed, self.entries.values()))

    def _is_changed(self, entry: Entry) -> bool:
        contents = self.codec.contents_of(entry.value, entry.form)
        return not are_same(contents, entry.contents or [], entry.form)

    def keep_only(self, ids: Iterable[int]) -> None:
        self.entries = {key: self.entries[key] for key in self.entries.keys() & ids}
