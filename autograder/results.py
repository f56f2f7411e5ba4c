"""Results on disk: one versioned JSON file per submission, keyed by all that went into it."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from autograder.harness.items import ItemResult
from autograder.harness.messages import Error
from autograder.harness.spec import UsageError

VERSION = 1


class Result(msgspec.Struct, kw_only=True):
    version: int = VERSION
    student: str
    key: str = ""
    items: dict[str, ItemResult] = {}
    skipped: list[Error] = []
    sources: dict[str, str] = {}
    review: str = ""  # why nothing could be graded
    error: str = ""  # the kit's or the machine's fault


def digest(parts: Iterable[bytes | str]) -> str:
    total = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "replace") if isinstance(part, str) else part
        total.update(b"%d:" % len(data))
        total.update(data)
    return total.hexdigest()


def file_name(student: str) -> str:
    """The name itself where that is safe on every system, and unique in any case."""
    safe = re.sub(r'[<>:"/\\|?*\x00-\x1f]|^[.~ ]|[. ]$', "_", student)
    safe = safe.encode()[:150].decode(errors="ignore")
    return safe if safe == student else f"{safe}-{digest([student])[:8]}"


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


class Store:
    def __init__(self, out: Path) -> None:
        self.folder = out / "results"

    def load(self, student: str) -> Result | None:
        path = self.folder / f"{file_name(student)}.json"
        try:
            result = msgspec.json.decode(path.read_bytes(), type=Result)
        except (FileNotFoundError, msgspec.DecodeError):
            return None  # it is graded again
        if result.version > VERSION:
            raise UsageError(f"{path} was written by a newer version of the kit. Upgrade this one.")
        return result

    def save(self, result: Result) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{file_name(result.student)}.json"
        write_atomically(path, msgspec.json.encode(result))
