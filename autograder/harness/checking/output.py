"""Repeats in the judge what student code printed, warned of and logged, for `capsys` and others."""

import logging
import sys
import warnings

from autograder.harness.protocol.messages import MAX_CHATTER, Output

MAX_REPLAYED = 20_000_000  # characters in one check


class Replay:
    """The output of one check. `printed` and `chatter` are those of its latest call."""

    def __init__(self) -> None:
        self.characters_left = MAX_REPLAYED
        self.has_debug = False
        self.start_call()

    def start_call(self) -> None:
        self.printed = self.stderr = self.chatter = ""
        self.truncated = False

    def add(self, output: Output) -> None:
        """Keep some output, up to the limit."""
        self.characters_left -= len(output.printed) + len(output.stderr)
        if output.truncated or self.characters_left < 0:
            self.truncated = True
        if output.has_debug:
            self.has_debug = True
        self.chatter = (self.chatter + output.chatter[-MAX_CHATTER:])[-MAX_CHATTER:]
        if self.characters_left >= 0:
            self.printed += output.printed
            self.stderr += output.stderr

    def repeat(self, output: Output) -> None:
        """Keep some output, and also print, log and warn it in this process."""
        self.add(output)
        if self.characters_left < 0:
            return
        for stream, text in (sys.stdout, output.printed), (sys.stderr, output.stderr):
            if text:
                stream.write(text)
        for name, level, message in output.logs:
            logger = logging.getLogger(name)
            if logger.hasHandlers():  # or Python would write it to stderr a second time
                logger.log(level, message)
        for warning in output.warnings:
            warnings.warn_explicit(warning, type(warning), "student code", 0)
