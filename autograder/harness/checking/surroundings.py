"""Notices what a check changes in its own process, so that student code can see it too.

`mock.patch("builtins.input")` replaces a function in the judge. The same replacement is then made
in the student's process, for as long as it holds here.
"""

import builtins
import functools
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple

from autograder.harness.checking import lending
from autograder.harness.checking.environment import Environment, Variables
from autograder.harness.checking.link import Placeholder
from autograder.harness.checking.proxies import is_proxy
from autograder.harness.protocol.messages import Encoded, Surroundings
from autograder.harness.protocol.patching import ABSENT, Patch, current_value, put
from autograder.harness.protocol.settings import Values, changed_settings

# These are often replaced by plain assignment.
ALWAYS_WATCHED = [(builtins, "input"), (sys, "stdin"), (sys, "argv")]
_watchers: list["Watcher"] = []  # the one of the check that is running


class LastingPatch(NamedTuple):
    """A patch that a check has left in place, as `setUpClass` does for the tests of its class."""

    patch: Patch
    replaced: Any  # what the attribute will be when the patch is stopped


class Sent(NamedTuple):
    """What the student's process has been told, in a form that is quick to compare."""

    patches: list[tuple[int, str, int]]  # the owner's id, the name and the value's id
    environment: Variables
    folder: str
    log_levels: dict[str, int]
    settings: Values


NOTHING_SENT = Sent([], {}, "", {}, {})


class Watcher:
    """Watches during one check. At first it looks only for patches."""

    def __init__(self, environment: Environment, wants_logs: bool) -> None:
        self.environment = environment
        self.wants_logs = wants_logs
        self.wanted_settings: list[str] = []  # the names of those that the checks may change
        self.everything = False
        self.originals: dict[tuple[int, str], Patch] = {}
        self.sent = NOTHING_SENT

    def watch_everything(self) -> None:
        """Watch the environment, the working folder, `input`, stdin and argv too."""
        _listen_to_mock()
        self.everything = True
        self.argv, self.folder = list(sys.argv), os.getcwd()
        for owner, name in ALWAYS_WATCHED:
            self.watch(owner, name)

    def __enter__(self) -> "Watcher":
        if "unittest.mock" in sys.modules:
            _listen_to_mock()
        _listen_to_monkeypatch()
        _watchers.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        _watchers.remove(self)

    @contextmanager
    def carrying(self, lasting: list[LastingPatch]) -> Iterator[None]:
        """Apply the patches that earlier checks have left, and then take off all that remain.

        Those become the new contents of `lasting`. Between two checks they could break the kit.
        """
        replaced = {(id(each.patch.owner), each.patch.name): each.replaced for each in lasting}
        for patch, _ in lasting:
            self.watch(patch.owner, patch.name)
        for patch, _ in lasting:
            put(patch)
        try:
            yield
        finally:
            lasting.clear()
            for original in self.replaced():
                owner, name = original.owner, original.name
                value = current_value(owner, name)
                put(original)
                first_value = replaced.get((id(owner), name), original.value)
                if value is not first_value:
                    lasting.append(LastingPatch(Patch(owner, name, value), first_value))

    def watch(self, owner: Any, name: str) -> None:
        """Remember the value of an attribute that is about to be replaced."""
        if is_proxy(owner) or issubclass(type(owner), Placeholder):
            return  # that happens in the student's process anyway
        is_stream = owner is sys and name in ("stdout", "stderr")  # output is replayed into these
        if _path_of(owner) and not is_stream:
            original = Patch(owner, name, current_value(owner, name))
            self.originals.setdefault((id(owner), name), original)

    def replaced(self) -> list[Patch]:
        """The originals of the attributes that are replaced now."""
        if not self.originals:
            return []
        return [p for p in self.originals.values() if current_value(p.owner, p.name) is not p.value]

    def changes(self, patches: list[Patch], encode: Callable[[Any], Encoded]) -> Any:
        """The surroundings with these patches, or None if the student's process has them."""
        if not (self.everything or self.wants_logs or self.originals):
            return None
        environment: Variables = {}
        folder, log_levels = "", {}
        if self.everything:
            environment = self.environment.changes()
            if os.getcwd() != self.folder or self.sent.folder:
                folder = os.getcwd()
            if sys.argv != self.argv and not any(patch.name == "argv" for patch in patches):
                patches = [*patches, Patch(sys, "argv", sys.argv)]
        if copy := _copy_of_environment(patches):
            # It holds the judge's secrets too, so only the checks' own variables are sent.
            environment = self.environment.changes_in(copy.value)
            patches = [patch for patch in patches if patch is not copy]
        if self.wants_logs:
            log_levels = _log_levels()
        identities = [(id(p.owner), p.name, id(p.value)) for p in patches]
        settings = changed_settings(self.wanted_settings)
        state = Sent(identities, environment, folder, log_levels, settings)
        if state == self.sent:
            return None
        self.sent, self.patches = state, patches  # kept alive, so that their ids stay theirs
        present = (patch for patch in patches if patch.value is not ABSENT)
        encoded = [(_path_of(p.owner), p.name, encode(p.value)) for p in present]
        return Surroundings(encoded, environment, folder, log_levels, settings)

    def forget_process(self) -> None:
        """Forget what was sent, because the next request goes to a new process."""
        self.sent = NOTHING_SENT


def _copy_of_environment(patches: list[Patch]) -> Patch | None:
    """The patch that has put a plain dictionary in place of `os.environ`, if there is one."""
    for patch in patches:
        if patch.owner is os and patch.name == "environ" and type(patch.value) is dict:
            return patch
    return None


def _log_levels() -> dict[str, int]:
    loggers = logging.root.manager.loggerDict.items()
    levels = {name: getattr(logger, "level", 0) for name, logger in loggers}
    return {name: level for name, level in levels.items() if level} | {"": logging.root.level}


def _path_of(owner: Any) -> str:
    """How the student's process finds a library's module or class, or nothing for other things."""
    if isinstance(owner, ModuleType):
        package = owner.__name__.partition(".")[0]
        is_shared = lending.is_library_package(package) and package not in lending.JUDGE_PACKAGES
        return f"{owner.__name__}:" if is_shared else ""
    if isinstance(owner, type) and lending.is_library(owner):
        return f"{owner.__module__}:{owner.__qualname__}"
    return ""


@functools.cache
def _listen_to_mock() -> None:
    """Make `mock.patch` tell the watchers what it replaces."""
    from unittest import mock

    patcher: Any = type(mock.patch("os.name"))
    enter = patcher.__enter__

    @functools.wraps(enter)
    def watch_and_enter(patch: Any) -> Any:
        for watcher in _watchers:
            watcher.watch(patch.getter(), patch.attribute)
        return enter(patch)

    patcher.__enter__ = watch_and_enter


@functools.cache
def _listen_to_monkeypatch() -> None:
    """Make pytest's `monkeypatch.setattr` tell the watchers what it replaces."""
    import pkgutil

    import pytest

    set_attribute = pytest.MonkeyPatch.setattr

    @functools.wraps(set_attribute)
    def watch_and_set(patch: Any, target: Any, name: Any, *rest: Any, **options: Any) -> None:
        for watcher in _watchers:
            if type(target) is str and "." in target:
                path, _, attribute = target.rpartition(".")
                watcher.watch(pkgutil.resolve_name(path), attribute)
            else:
                watcher.watch(target, name)
        set_attribute(patch, target, name, *rest, **options)

    pytest.MonkeyPatch.setattr = watch_and_set  # type: ignore[assignment, method-assign]
