"""Talks to the person at the terminal: lines of text, progress bars and one question."""

import re
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


def printable(text: str) -> str:
    """Students' text must not reach the terminal as control codes."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def ask_to_send() -> bool:
    try:
        return input("Send this? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def grading_bar(students: list[T]) -> Iterable[T]:
    return progress_bar("Grading", students, len(students))


def progress_bar(what: str, steps: Iterable[T], count: int) -> Iterable[T]:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would be running when the pool forks
    refresh = 0.1 if sys.stderr.isatty() else 10
    return tqdm(steps, what, count, False, unit=" students", mininterval=refresh, disable=not count)
