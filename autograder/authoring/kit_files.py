"""The files that a course takes from the kit, and the record of which version it took."""

import io
import lzma
import tarfile
import zlib
from pathlib import Path
from typing import NamedTuple

from autograder import __version__
from autograder.course import BUNDLED, files_in
from autograder.files import write_atomically
from autograder.harness.spec import UsageError

FOLDERS = ("assignments", "solutions", "datasets", "course_docs")
# Both archives hold solutions, so they are kept in the folder that is secret already.
RECORD = "solutions/.from-kit.tar.gz"
FIRST_RELEASE = "solutions/.from-kit-0.1.0.tar.xz"  # a course made by 0.1.0 has no RECORD
IGNORED = """\
__pycache__/
/data/
/dist/
# Of the grades, git keeps only what staff typed, since that cannot be made again.
/out/*
!/out/*/
/out/*/*
!/out/*/marking/
!/out/*/marks.jsonl
!/out/*/decisions/
/update/
"""
Files = dict[str, bytes]  # by their paths within a course


class Record(NamedTuple):
    """The kit's files as a course last took them. Any difference is a change by the teacher."""

    version: str
    files: Files


def kit_folder() -> Path:
    """Return the folder with the kit's assignments: in the installed package, or else the clone."""
    return BUNDLED if BUNDLED.is_dir() else BUNDLED.parents[1]


def kit_files() -> Files:
    """Return the files that a new course gets."""
    root = kit_folder()
    files = {".gitignore": IGNORED.encode()}
    for path in files_in(*(root / name for name in FOLDERS)):
        name = path.relative_to(root).as_posix()
        is_cache = any(part.endswith(("cache__", "_cache")) for part in name.split("/")[:-1])
        if name not in (RECORD, FIRST_RELEASE) and not is_cache:
            files[name] = path.read_bytes()
    return files


def read_record(course: Path) -> Record:
    path = course / RECORD if (course / RECORD).exists() else kit_folder() / FIRST_RELEASE
    try:
        with tarfile.open(path) as archive:
            files = {}
            for entry in archive:
                if member := archive.extractfile(entry):
                    files[entry.name] = member.read()
        return Record(files.pop("VERSION").decode(), files)
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, KeyError):
        raise UsageError(
            f"{path} is damaged. Restore it from a backup, or delete it: the update then finds "
            "more conflicts, but loses nothing."
        ) from None


def write_record(course: Path, files: Files) -> None:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for name, data in sorted((files | {"VERSION": __version__.encode()}).items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    write_atomically(course / RECORD, packed.getvalue())
