"""Brings the files of one submission to this machine, within the limits of intake."""

import os
import unicodedata
from functools import partial
from pathlib import Path
from typing import IO

from autograder.files import file_name, write_if_changed
from autograder.harness.spec import Spec
from autograder.intake.archives import MAX_UNPACKED_BYTES, Entry
from autograder.intake.clutter import is_clutter
from autograder.intake.contents import MAX_NOTEBOOK_BYTES
from autograder.intake.names import CODE
from autograder.integrations.api.lms import File, Lms, Standing

MAX_FILES = 1000


def fetch(lms: Lms, standing: Standing, top: Path, spec: Spec) -> list[Entry]:
    """The files of a submission, kept under `top`. Only those not yet there are downloaded."""
    folder, room = top / file_name(standing.student.work), MAX_UNPACKED_BYTES
    entries: list[Entry] = []
    # Code comes first and large files last, so that a limit leaves out what matters least.
    for file in sorted(standing.files, key=lambda f: (not CODE.search(f.path), f.size or 0)):
        parts = tuple(filter(None, unicodedata.normalize("NFC", file.path).split("/"))) or ("_",)
        if is_clutter(parts, spec):
            continue
        limit = min(room, MAX_NOTEBOOK_BYTES) if CODE.search(file.path) else room
        if len(entries) >= MAX_FILES:
            entries.append(_left_out(parts, f"there are more than {MAX_FILES} files"))
        elif (file.size or 0) > limit:
            entries.append(_left_out(parts, f"it is larger than {limit >> 20} MB"))
        else:
            path = folder / file.key / file_name(parts[-1])
            _keep(lms, file, path, limit)
            size = path.stat().st_size
            entries.append(Entry(parts, size, partial(_open, path)))
            room -= size
    return entries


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
    """An entry that intake reports as a file that it could not read."""

    def refuse() -> IO[bytes]:
        raise ValueError(why)

    return Entry(parts, 0, refuse)
