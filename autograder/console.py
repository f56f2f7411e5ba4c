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
    """Replace control codes, so that a student's text cannot control the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def ask_to_send() -> bool:
    """Ask whether to send the grades. With no answer, nothing is sent."""
    try:
        return input("Send this? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def grading_bar(students: list[T]) -> Iterable[T]:
    return progress_bar("Grading", students, len(students))


def progress_bar(label: str, steps: Iterable[T], count: int) -> Iterable[T]:
    """Yield the steps, and show meanwhile how many of them are done."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would be running when the pool forks
    seconds_between_updates = 0.1 if sys.stderr.isatty() else 10
    return tqdm(
        steps,
        desc=label,
        total=count,
        leave=False,
        unit=" students",
        mininterval=seconds_between_updates,
        disable=count == 0,
    )
