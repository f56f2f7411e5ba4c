"""Small tools for files: digests, safe names, text, and writing that survives being killed."""

import codecs
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

# Characters that Windows forbids, and those that cause trouble at the start or the end of a name.
UNSAFE_IN_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[.~ ]|[. ]$')
MAX_NAME_BYTES = 150
MEGABYTE = 2**20


def digest(parts: Iterable[bytes | str]) -> str:
    """Return the SHA-256 of a list of parts. It changes if they are split in another way."""
    total = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "replace") if isinstance(part, str) else part
        total.update(b"%d:" % len(data))
        total.update(data)
    return total.hexdigest()


def file_name(student: str) -> str:
    """Return a file name for a student that is safe on every system.

    A name that has to be changed gets a digest at its end, so that it stays unique.
    """
    safe = UNSAFE_IN_FILE_NAME.sub("_", student)
    safe = safe.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return safe if safe == student else f"{safe}-{digest([student])[:8]}"


def decode_text(data: bytes) -> str:
    """Return the text of a file, with a plain newline at the end of each line.

    A byte order mark decides the encoding. Without one, UTF-8 is tried, then Windows-1252.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _decode_other_encoding(data)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode_other_encoding(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # slow to import, and rarely needed

    if data in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return ""  # the library would print a warning
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return decoded.unicode_markup or ""


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file completely or not at all, even if the process is killed."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_if_changed(path: Path, data: bytes) -> None:
    """Write a file atomically, unless it holds these bytes already."""
    if not path.is_file() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
