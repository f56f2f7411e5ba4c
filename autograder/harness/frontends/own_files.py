"""Reads what a student has put into the handout's folder, within the limits that grading has."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.harness.notebook import MAX_CODE_BYTES, notebook_text, written_modules
from autograder.harness.protocol.sources import is_code, is_notebook
from autograder.harness.spec import Handout, UsageError

MAX_DATA_BYTES = 2**20  # one file
MAX_TOTAL_DATA_BYTES = 2**24
MAX_FILES = 100  # of code, and as many of data
MAX_FOLDERS = 500
HANDOUT_NAMES = {"autograder", "checks", "test.py", "conftest.py"}
INSTALLED = {"__pycache__", "__MACOSX", "node_modules", "site-packages"}
ENVIRONMENT_SIGNS = {"pyvenv.cfg", "conda-meta"}
ENVIRONMENT_PARTS = {"bin", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


def read_work(handout: Handout) -> dict[str, bytes]:
    """The student's files in the handout's folder, and those that are given."""
    folder = handout.folder
    files = read_modules(handout)
    for name in handout.spec.files:
        if not (folder / name).is_file():
            raise UsageError(f"{name} is missing from {folder}. Keep the handout's file names.")
        try:
            files[name] = _read_code(folder / name)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"{name} cannot be read: {error}. Save it again from your editor or Jupyter."
            ) from None
    files |= written_modules(files)
    return _read_data(handout, code=b"\n".join(files.values())) | files | handout.given


def read_modules(handout: Handout) -> dict[str, bytes]:
    """The student's own code, beside the files that the assignment asks for."""
    names = [name for group in _listing(handout) for name in group if is_code(name)]
    modules = {}
    for name in names[:MAX_FILES]:
        path = handout.folder / name
        with suppress(OSError, ValueError):  # if it is needed, its import will fail
            if is_notebook(name) or path.stat().st_size <= MAX_CODE_BYTES:
                modules[name] = _read_code(path)
    # One notebook can import another, as it can in grading.
    for name in list(filter(is_notebook, modules)):
        modules.setdefault(name.removesuffix(".ipynb") + ".py", modules[name])
    return {name: code for name, code in modules.items() if not is_notebook(name)}


def _read_code(path: Path) -> bytes:
    data = path.read_bytes()
    return notebook_text(data).encode() if is_notebook(path.name) else data


def _read_data(handout: Handout, code: bytes) -> dict[str, bytes]:
    """Read the student's small data files, first those that the code names.

    In a folder with very many files, such as a corpus, only the named ones are read.
    """
    named, others = [], []
    for group in _listing(handout):
        for name in group:
            if is_code(name):
                continue
            if os.fsencode(name.rpartition("/")[2]) in code:
                named.append(name)
            elif len(group) <= MAX_FILES:
                others.append(name)
    files: dict[str, bytes] = {}
    bytes_left = MAX_TOTAL_DATA_BYTES
    for name in named + others:
        path = handout.folder / name
        with suppress(OSError):
            if len(files) < 2 * MAX_FILES and path.stat().st_size <= min(
                MAX_DATA_BYTES, bytes_left
            ):
                files[name] = path.read_bytes()
                bytes_left -= len(files[name])
    return files


def _listing(handout: Handout) -> Iterator[list[str]]:
    """The names of the student's own files, folder by folder, the nearest first."""
    not_own = {*HANDOUT_NAMES, *handout.spec.data, *handout.spec.files, *handout.spec.given}
    folders = [""]
    for prefix in folders:  # the list grows on the way
        try:
            entries = sorted(os.scandir(handout.folder / prefix), key=lambda entry: entry.name)
        except OSError:
            continue
        is_environment = any(entry.name in ENVIRONMENT_SIGNS for entry in entries)
        if is_environment and prefix:
            continue
        names = []
        for entry in entries:
            name = prefix + entry.name
            if name in not_own or entry.name in INSTALLED or entry.name.startswith("."):
                continue
            if entry.is_file():
                names.append(name)
            elif is_environment and entry.name.lower() in ENVIRONMENT_PARTS:
                continue
            elif entry.is_dir() and len(folders) < MAX_FOLDERS:
                folders.append(f"{name}/")
        yield names
