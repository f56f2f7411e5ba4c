"""Finds, downloads and unpacks the upstream files of a data set."""

import hashlib
import os
import re
import shutil
import tarfile
import urllib.request
import zipfile
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import IO

import msgspec
from tqdm import tqdm

from autograder.harness.spec import UsageError

TIMEOUT_SECONDS = 30.0  # of silence from the server, not for the whole download
CHUNK_BYTES = 2**16


class Source(msgspec.Struct, forbid_unknown_fields=True):
    """One upstream file: a `[[source]]` of `dataset.toml`."""

    file: str  # a plain file is copied to this path
    url: str
    sha256: str = ""  # to choose between copies and explain a failure; the recipe's digest decides
    unpack: dict[str, str] = {}  # for an archive: pattern of members -> where they go


def local_copies(source: Source, folder: Path) -> list[Path]:
    """Return the files with the source's name, or the one a browser gives it, nearest first."""
    names = {Path(source.file).name, source.url.rpartition("/")[2]}
    found = [
        Path(parent, name)
        for parent, _, files in os.walk(folder)
        for name in names.intersection(files)
    ]
    return sorted(found, key=lambda path: (len(path.parts), path))


def find_copy(source: Source, folder: Path) -> Path:
    """Return the source's copy under `folder`. One with the right SHA-256 is preferred."""
    copies = local_copies(source, folder)
    if not copies:
        name = Path(source.file).name
        raise UsageError(f"There is no {name} under {folder}. Download it from {source.url}")
    return next((path for path in copies if sha256_of(path) == source.sha256), copies[0])


def download(source: Source, folder: Path) -> Path:
    """Download a source into `folder`, and return the file's path."""
    path = new_file(folder, source.file)
    try:
        with urllib.request.urlopen(source.url, timeout=TIMEOUT_SECONDS) as reply:
            size = int(reply.headers.get("Content-Length", 0))
            bar = tqdm(desc=path.name, total=size, unit="B", unit_scale=True, disable=None)
            with bar, path.open("wb") as file:
                while chunk := reply.read(CHUNK_BYTES):
                    file.write(chunk)
                    bar.update(len(chunk))
        received = path.stat().st_size
        if received < size:
            raise OSError(f"only {received} of {size} bytes arrived")
    except (OSError, HTTPException, ValueError) as error:
        raise UsageError(
            f"Could not download {source.url} ({error}). "
            "Try again, or get a copy and use `--from DIR`."
        ) from None
    return path


def unpack(archive: Path, rules: dict[str, str], folder: Path) -> None:
    """Copy the members of an archive that match a pattern in `rules` into `folder`."""
    try:
        for name, member in _members(archive):
            for pattern, destination in rules.items():
                if match := re.fullmatch(pattern, name.removeprefix("./")):
                    with new_file(folder, match.expand(destination)).open("wb") as file:
                        shutil.copyfileobj(member, file)
                    break
    except Exception as error:  # each format and compression has errors of its own
        reason = str(error).partition("\n")[0].rstrip(":")
        raise UsageError(
            f"Could not unpack {archive} ({reason}). It may be damaged or incomplete. "
            "Download it again."
        ) from None


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and contents of each file. Links and file modes are ignored for safety."""
    with archive.open("rb") as file:
        is_zip = file.read(2) == b"PK"  # `is_zipfile` says no to a truncated zip
    if is_zip:
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                if not info.is_dir():
                    with zipped.open(info) as opened:
                        yield info.filename, opened
    else:
        with tarfile.open(archive) as tar:
            for entry in tar:
                if entry.isfile() and (member := tar.extractfile(entry)):
                    yield entry.name, member


def new_file(folder: Path, name: str) -> Path:
    """Return the path for a file within `folder`, and make its parent folders."""
    path = Path(os.path.abspath(folder / name))
    if not path.is_relative_to(os.path.abspath(folder)):
        raise UsageError(f"{name} would lie outside the data set's folder. Check dataset.toml.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
