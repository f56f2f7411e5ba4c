"""Keeps in place what a teacher's tests set up for later tests, as one process of pytest would.

The tests are loaded once for the whole class. What their top level has set up is taken away
afterwards, and is put in place again for each process that runs student code.
"""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from typing import Any

from autograder.harness.checking.bridge import Bridge
from autograder.harness.checking.session import Session
from autograder.harness.checking.suite import Tail
from autograder.harness.checking.surroundings import LastingPatch, Watcher
from autograder.harness.protocol.messages import Encoded
from autograder.harness.protocol.randomness import GlobalGenerators, seed_all
from autograder.harness.protocol.settings import SETTINGS, read_settings, write_settings
from autograder.harness.protocol.sources import is_code
from autograder.judge.existing.library_uses import LibraryUses

STREAMS = ("stdout", "stderr")
SEED_AT_TOP_LEVEL = re.compile(rb"(?m)^[\w.]*seed\w*\(")


class TestSetUp:
    """The patches, streams, seeds and settings that last from one test to the next."""

    def __init__(self, bridge: Bridge, uses: LibraryUses) -> None:
        self.bridge = bridge
        self.uses = uses
        self.attributes = uses.assigned_attributes()
        self.usual_settings = read_settings(uses.settings)  # those of the judge itself
        self.is_in_place = False  # a test has run in the present process
        self.streams: dict[str, Any] = {}  # what the last test has left in place of `sys.stdout`
        self.top_level_patches: list[LastingPatch] = []
        self.top_level_streams: dict[str, Any] = {}
        self.top_level_random_states: dict[str, Encoded] = {}
        self.top_level_settings = {name: SETTINGS[name].default for name in uses.settings}

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Load the tests in this context. It notes what they set up, and then undoes that."""
        self.uses.import_random_generators()
        seed_all()  # so that every judge gets the same random test cases
        generators = GlobalGenerators()
        write_settings(self.top_level_settings)
        watcher = Watcher(self.bridge.environment, wants_logs=False)
        watcher.watch_everything()
        self._watch_attributes(watcher)
        own_argv = sys.argv
        with watcher, redirect_stdout(_Discarded()), redirect_stderr(_Discarded()):
            with watcher.carrying(self.top_level_patches):
                sys.argv = list(own_argv)  # the tests may change it in place
                yield
                if sys.argv == own_argv:
                    sys.argv = own_argv
            self.top_level_streams = _replaced_streams()
        self.top_level_random_states = generators.changes() if self.uses.seeds else {}
        write_settings(self.usual_settings)
        # Student code may change these, as when it reads from a stream or calls a mock.
        values = [lasting.patch.value for lasting in self.top_level_patches]
        self.bridge.baseline.add_all_in([*values, *self.top_level_streams.values()])

    def note_settings(self) -> None:
        """Call this in the thread that has loaded the tests, since each has its own settings."""
        self.top_level_settings = read_settings(self.uses.settings)

    def prepare(self, session: Session) -> None:
        """Decide whether each test gets the seed 0, or goes on with the random numbers so far."""
        code = (data for name, data in session.workspace.files.items() if is_code(name))
        if self.uses.seeds or any(map(SEED_AT_TOP_LEVEL.search, code)):
            session.seeds_each_check = False

    @contextmanager
    def around_test(self, session: Session) -> Iterator[None]:
        """Run one test in this context, with all that earlier tests have left in place."""
        watcher = session.state.watcher
        self._watch_attributes(watcher)
        watcher.wants_logs |= self.uses.reads_logs
        watcher.wanted_settings = self.uses.settings
        if not self.is_in_place:
            self._put_in_place(session)
        for name, stream in self.streams.items():
            is_closed = getattr(stream, "closed", False) is True  # a mock answers with a mock
            if not is_closed:
                setattr(sys, name, stream)
        try:
            yield
        finally:
            self.streams = _replaced_streams()

    def forget_process(self) -> None:
        """Make the next test start as the first one did."""
        self.is_in_place = False
        write_settings(self.usual_settings)

    def _put_in_place(self, session: Session) -> None:
        """Repeat what the top level of the tests has set up."""
        self.is_in_place = True
        session.lasting_patches[:] = self.top_level_patches
        self.streams = self.top_level_streams
        write_settings(self.top_level_settings)
        if self.top_level_random_states:
            GlobalGenerators().apply(self.top_level_random_states, is_trusted=True)

    def _watch_attributes(self, watcher: Watcher) -> None:
        for owner, name in self.attributes:
            watcher.watch(owner, name)


class _Discarded(io.TextIOWrapper):
    """Replaces stdout while the tests load. They may wrap or reconfigure it, like the real one."""

    def __init__(self) -> None:
        super().__init__(io.FileIO(_null_device(), "w", closefd=False), encoding="utf-8")


@cache
def _null_device() -> int:
    return os.open(os.devnull, os.O_WRONLY)


def _replaced_streams() -> dict[str, Any]:
    """The output streams that the tests have put in place of the kit's own, by name."""
    streams = {name: getattr(sys, name) for name in STREAMS}
    real_streams = (sys.__stdout__, sys.__stderr__)  # many tests go back to these
    return {
        name: stream
        for name, stream in streams.items()
        if not isinstance(stream, Tail | _Discarded) and stream not in real_streams
    }
