"""Downloads the files of one submission, within the limits of size and number."""

import os
import unicodedata
from functools import partial
from pathlib import Path
from typing import IO

from autograder.files import MEGABYTE, file_name, write_if_changed
from autograder.harness.spec import Spec
from autograder.intake.archives import MAX_UNPACKED_BYTES, Entry
from autograder.intake.clutter import is_clutter
from autograder.intake.contents import MAX_NOTEBOOK_BYTES
from autograder.intake.names import CODE
from autograder.integrations.api.lms import File, Lms, Snapshot

MAX_FILES = 1000


def fetch(lms: Lms, snapshot: Snapshot, top: Path, spec: Spec) -> list[Entry]:
    """Return a submission's files, kept under `top`. Download those that are not yet there."""
    folder = top / file_name(snapshot.student.work)
    bytes_left = MAX_UNPACKED_BYTES
    entries: list[Entry] = []
    # Code comes first and large files last, so that a limit leaves out what matters least.
    for file in sorted(snapshot.files, key=lambda f: (not CODE.search(f.path), f.size or 0)):
        parts = _parts_of(file.path)
        if is_clutter(parts, spec):
            continue
        limit = min(bytes_left, MAX_NOTEBOOK_BYTES) if CODE.search(file.path) else bytes_left
        if len(entries) >= MAX_FILES:
            entries.append(_left_out(parts, f"there are more than {MAX_FILES} files"))
        elif (file.size or 0) > limit:
            entries.append(_left_out(parts, _why_too_large(limit)))
        else:
            path = folder / file.key / file_name(parts[-1])
            _keep(lms, file, path, limit)
            size = path.stat().st_size
            entries.append(Entry(parts, size, partial(_open, path)))
            bytes_left -= size
    return entries


def _why_too_large(limit: int) -> str:
    """Say which limit a file is over: that for one file of code, or that for all files."""
    if limit == MAX_NOTEBOOK_BYTES:
        return f"it is larger than {MAX_NOTEBOOK_BYTES // MEGABYTE} MB"
    return f"all the files together are larger than {MAX_UNPACKED_BYTES // MEGABYTE} MB"


def _parts_of(path: str) -> tuple[str, ...]:
    """Split a path into its folders and its name. An empty path gets the name `_`."""
    parts = [part for part in unicodedata.normalize("NFC", path).split("/") if part]
    return tuple(parts) if parts else ("_",)


def _keep(lms: Lms, file: File, path: Path, limit: int) -> None:
    if not file.url:
        write_if_changed(path, file.text)
    elif not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(".partial")
        try:
            with unfinished.open("w+b") as target:
                lms.download(file, target, limit)
            os.replace(unfinished, path)
        finally:
            unfinished.unlink(missing_ok=True)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _left_out(parts: tuple[str, ...], why: str) -> Entry:
    """Return an entry that intake reports as a file that it could not read."""

    def refuse() -> IO[bytes]:
        raise ValueError(why)

    return Entry(parts, 0, refuse)
