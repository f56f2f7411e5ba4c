"""Copies what a check has changed around the student's code: patches, variables and the folder."""

import logging
import os
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from autograder.harness.protocol.messages import CannotCross, Output, Surroundings
from autograder.harness.protocol.patching import Patch, set_environment, swapped
from autograder.harness.protocol.settings import Values, write_settings
from autograder.harness.protocol.sources import safe_text

MAX_LOGS = 1000


class Patches:
    """Applies a check's patches, environment, settings and log levels in the student's process."""

    def __init__(self, output: Callable[[], Output]) -> None:
        self.output = output
        self.wanted: list[Patch] = []
        self.originals: list[Patch] = []  # what the patches that are in force have replaced
        self.environment: dict[str, str | None] = {}  # as it was before the check
        self.settings: Values = {}  # likewise
        self.log_levels: dict[str, int] = {}
        self.make_record = logging.getLogRecordFactory()

    def copy(self, surroundings: Surroundings, decode: Callable[[Any], Any]) -> None:
        """Take over the surroundings in which student code is to run from now on."""
        self.wanted = [
            Patch(_find(owner), name, decode(value)) for owner, name, value in surroundings.patches
        ]
        set_environment(self.environment)
        self.environment = set_environment(surroundings.environment)
        if surroundings.folder:
            os.chdir(surroundings.folder)
        write_settings(self.settings)
        self.settings = write_settings(surroundings.settings)
        if self.log_levels or surroundings.log_levels:
            _set_log_levels(self.log_levels)
            self.log_levels = _set_log_levels(surroundings.log_levels)
            logging.setLogRecordFactory(self._noting_record)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Put the check's patches in place for a while."""
        outer = self.originals
        with swapped(self.wanted) as self.originals:
            try:
                yield
            finally:
                self.originals = outer

    def lifted(self) -> Any:
        """A context without the patches, since they may break the kit's own code."""
        return swapped(self.originals)

    def _noting_record(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record = self.make_record(*args, **kwargs)
        logs = self.output().logs
        if self.log_levels and len(logs) < MAX_LOGS:
            logs.append((record.name, record.levelno, safe_text(record.getMessage())))
        return record


def _find(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        raise CannotCross(
            f"the check patches {name}, which the student's code cannot see"
        ) from None


def _set_log_levels(levels: dict[str, int]) -> dict[str, int]:
    earlier = {name: logging.getLogger(name).level for name in levels}
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    return earlier
