"""Reads and writes one stored record."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from autograder.files import write_if_changed
from autograder.harness.spec import UsageError
from autograder.store.records import VERSION, Stored

Record = TypeVar("Record", bound=Stored)


class DamagedFile(UsageError):
    """A stored file is not what the kit wrote."""


def load(path: Path, shape: type[Record]) -> Record | None:
    """Return the record in a file, or None if there is no such file."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    try:
        record = msgspec.json.decode(data, type=shape)
    except msgspec.DecodeError as error:
        with suppress(msgspec.DecodeError):  # a newer version may use another shape
            _refuse_newer_version(path, msgspec.json.decode(data, type=Stored))
        raise DamagedFile(f"{path} is damaged ({error}). Restore or delete it.") from None
    _refuse_newer_version(path, record)
    return record


def load_all(folder: Path, shape: type[Record]) -> list[Record]:
    """Return the records in all the JSON files of a folder, in the order of their names."""
    records = (load(path, shape) for path in sorted(folder.glob("*.json")))
    return [record for record in records if record]


def save(path: Path, record: Stored) -> None:
    write_if_changed(path, msgspec.json.encode(record))


def _refuse_newer_version(path: Path, record: Stored) -> None:
    if record.version > VERSION:
        raise UsageError(f"{path} was written by a newer version of the kit. Upgrade the kit.")
