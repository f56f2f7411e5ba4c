"""Lists folders, zips and tarballs alike. Nothing is ever unpacked to a path that they name."""

import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import tempfile
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

MAX_ENTRIES = 200_000
MAX_UNPACKED_BYTES = 2**30  # all the archives of one submission together
DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
UNSUPPORTED = {b"Rar!": "RAR", b"7z\xbc\xaf": "7-Zip"}
ENCRYPTED_FLAG, UTF8_FLAG = 0x1, 0x800  # of a member of a zip
TAR_MARK_END = 262  # the first bytes of a tarball end in "ustar" here
DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
UNREADABLE = (*DAMAGED, ValueError, RuntimeError)


class Entry(NamedTuple):
    """A file, folder or link in a folder or an archive."""

    parts: tuple[str, ...]
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None  # None for a folder or a link
    is_link: bool = False
    date: datetime | None = None  # of a file, on the clock of whoever wrote it

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def read(self, size: int) -> bytes:
        assert self.open
        with self.open() as stream:
            return stream.read(size)


def list_folder(folder: Path, skip: Callable[[tuple[str, ...]], bool]) -> Iterator[Entry]:
    """Yield all that is below a folder, except what `skip` accepts. Links are not followed."""
    pending: list[tuple[str, tuple[str, ...]]] = [(str(folder), ())]
    while pending:
        path, above = pending.pop()
        try:
            children = list(os.scandir(path))
        except OSError:
            if not above:
                raise
            # Reading this entry raises the error again, so that only one student is affected.
            yield Entry((*above, "*"), 0, partial(_open, os.path.join(path, "*")))
            continue
        for child in children:
            parts = (*above, _clean(os.fsencode(child.name).decode(errors="replace")))
            if skip(parts):
                continue
            if child.is_file(follow_symlinks=False):
                status = child.stat()
                date = _date(time.localtime(status.st_mtime)[:6])
                yield Entry(parts, status.st_size, partial(_open, child.path), date=date)
                continue
            yield Entry(parts, is_link=child.is_symlink())
            if child.is_dir(follow_symlinks=False):
                pending.append((child.path, parts))


def list_zip(file: IO[bytes]) -> list[Entry]:
    """List the members of a zip. Raises one of UNREADABLE if it is damaged or has too many."""
    # The size of the index is known before it is parsed, which would take long for a bomb.
    end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    if end and end[zipfile._ECD_SIZE] > 200 * MAX_ENTRIES:  # type: ignore[attr-defined]
        raise ValueError(f"it has more than {MAX_ENTRIES:,} files")
    archive = zipfile.ZipFile(file)

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        if member.flag_bits & ENCRYPTED_FLAG:
            raise ValueError("it is protected by a password")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is compressed in an unusual way")
        return archive.open(member)

    entries = []
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & UTF8_FLAG and not name.isascii():
            with suppress(UnicodeError):  # UTF-8 that does not say so, as macOS writes it
                name = name.encode("cp437").decode()
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        opener = None if is_link or name.endswith(("/", "\\")) else partial(open_member, member)
        date = _date(member.date_time) if opener else None
        entries.append(Entry(_split(name), member.file_size, opener, is_link, date))
    return [entry for entry in entries if entry.parts]


def escapes(entry: Entry) -> bool:
    """Whether the path of an entry leads outside its archive."""
    return ".." in entry.parts or entry.parts[0] == "" or entry.parts[0].endswith(":")


class Unpacker(ExitStack):
    """Opens the archives within one submission, and limits their total size."""

    budget = MAX_UNPACKED_BYTES

    def list(self, entry: Entry) -> list[Entry] | None:
        """List an archive, or return None if the entry is no archive. Raises one of UNREADABLE."""
        head = entry.read(TAR_MARK_END)
        for magic, kind in UNSUPPORTED.items():
            if head.startswith(magic):
                raise ValueError(f"it is a {kind} archive")
        module = next((m for magic, m in DECOMPRESSORS.items() if head.startswith(magic)), None)
        is_zip = head.startswith(b"PK")
        if not (module or is_zip or head.endswith(b"ustar")):
            return None
        assert entry.open
        self._spend(entry.size)
        with entry.open() as stream:
            file = self._copy(module.open(stream) if module else stream, is_counted=not module)
        entries = list_zip(file) if is_zip else _list_tar(file)
        for member in entries:
            if escapes(member):
                raise ValueError(f"it holds a path that leads outside it, {member.path[:80]}")
        return entries

    def _copy(self, stream: IO[bytes], is_counted: bool) -> IO[bytes]:
        """Copy a stream to a temporary file, since seeking inside another archive is slow.

        `is_counted` says that its size has already been taken from the budget.
        """
        file = self.enter_context(tempfile.SpooledTemporaryFile(2**24))  # noqa: SIM115
        while chunk := stream.read(2**20):
            if not is_counted:
                self._spend(len(chunk))
            file.write(chunk)
        file.seek(0)
        return file

    def _spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")


def _list_tar(file: IO[bytes]) -> list[Entry]:
    archive = tarfile.TarFile(fileobj=file, errors="replace")

    def open_member(member: tarfile.TarInfo) -> IO[bytes]:
        return archive.extractfile(member) or io.BytesIO()

    entries: list[Entry] = []
    for member in archive:
        if len(entries) > MAX_ENTRIES:
            raise ValueError(f"it has more than {MAX_ENTRIES:,} files")
        opener = partial(open_member, member) if member.isfile() else None
        is_link = member.issym() or member.islnk()
        entries.append(Entry(_split(member.name), member.size, opener, is_link))
    return [entry for entry in entries if entry.parts]


def _date(fields: tuple[int, int, int, int, int, int]) -> datetime | None:
    """A file's date, or None. Programs that keep no dates write 1980 or an impossible date."""
    with suppress(ValueError):
        if fields[0] > 1980:
            return datetime(*fields)
    return None


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")


def _split(name: str) -> tuple[str, ...]:
    """The parts of a path in an archive. An absolute path keeps its empty first part."""
    if len(name) >= 1000:
        name = f"{name[:200]}...{name[-200:]}"
    first, *rest = _clean(name).replace("\\", "/").split("/")
    parts = tuple(part for part in rest if part not in ("", "."))
    return parts if first == "." else (first, *parts)


def _clean(name: str) -> str:
    return unicodedata.normalize("NFC", name)
