"""Tracks the environment variables that the checks set, for as long as one process lasts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from autograder.harness.protocol.patching import set_environment

Variables = dict[str, str | None]  # None stands for a variable that has been removed
ENVIRONMENT = os.environ  # a check may put a plain dictionary in its place


class Environment:
    """Tells the checks' own variables from the judge's, which may hold secrets.

    Create it before the checks are imported, since they may set variables at their top level.
    """

    def __init__(self) -> None:
        self.usual = _raw_environment().copy()
        self.set_on_import: Variables = {}
        self.is_in_use = True

    def note_imports(self) -> None:
        """Remember what importing the checks has set, and take it away until `start`."""
        self.set_on_import = self.changes()
        self.put_back()

    def start(self) -> None:
        """Give the checks their variables, unless an earlier check in this process has them."""
        if not self.is_in_use:
            self.is_in_use = True
            self.usual = _raw_environment().copy()
            set_environment(self.set_on_import)

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """A context in which the kit sets variables of its own. They stay, and are not sent."""
        before = _raw_environment().copy()
        try:
            yield
        finally:
            self.usual.update(_raw_environment().items() - before.items())

    def changes(self) -> Variables:
        """The variables that the checks have set or removed."""
        differing = _raw_environment().items() ^ self.usual.items()
        names = {os.fsdecode(name) for name, _ in differing}
        return {name: ENVIRONMENT.get(name) for name in names if not name.startswith("PYTEST_")}

    def changes_in(self, copy: dict[str, str]) -> Variables:
        """The checks' own variables in a dictionary that they have put in place of `os.environ`."""
        usual = self.without_changes()
        names = (name for name in copy if not name.startswith("PYTEST_"))
        return {name: copy[name] for name in names if copy[name] != usual.get(name)}

    def without_changes(self) -> dict[str, str]:
        """The variables as they would be if the checks had set none."""
        return {os.fsdecode(name): os.fsdecode(value) for name, value in self.usual.items()}

    def put_back(self) -> None:
        """Undo the checks' changes, so that the next student finds none of them."""
        if self.is_in_use and (changed := self.changes()):
            usual = self.without_changes()
            set_environment({name: usual.get(name) for name in changed})
        self.is_in_use = False


def _raw_environment() -> dict[Any, Any]:
    """The variables without decoding, which would cost more than a call to student code.

    Python has no public name for this on every system.
    """
    return ENVIRONMENT._data  # type: ignore[attr-defined]
