"""Prepare `data/<name>` from the upstream files that `datasets/<name>/dataset.toml` pins."""

import hashlib
import os
import re
import runpy
import shutil
import stat
import tarfile
import urllib.request
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import IO, Annotated

import msgspec
from filelock import FileLock
from tqdm import tqdm

from autograder.course import Course
from autograder.harness.spec import UsageError, read_toml

TIMEOUT_SECONDS = 30.0  # of silence from the server, not for the whole download
OWN_MARK = ".own"


class Source(msgspec.Struct, forbid_unknown_fields=True):
    file: str  # a plain file is copied to this path
    url: str
    sha256: str = ""  # tells namesakes apart and explains a failure; the digest decides
    unpack: dict[str, str] = {}  # for an archive: pattern of members -> where they go


class Recipe(msgspec.Struct, forbid_unknown_fields=True):
    digest: str  # an alternative may leave it empty, and then each source's sha256 decides
    sources: Annotated[list[Source], msgspec.Meta(min_length=1)] = msgspec.field(name="source")


class Manifest(Recipe):
    title: str
    credit: str
    licence: str
    homepage: str
    sample: str
    alternatives: list[Recipe] = msgspec.field(name="alternative", default=[])


def manifest(course: Course, name: str) -> Manifest:
    if name not in (known := _names(course)):
        raise UsageError(f"There is no data set {name!r}. Choose from: {', '.join(known)}")
    return read_toml(course.root / "datasets" / name / "dataset.toml", Manifest)


def prepare(
    course: Course, names: list[str], source: Path | None, report: Callable[[str], None] = print
) -> None:
    """Prepare the named data sets, or all, from copies under `source` or else by download."""
    if source is not None and not source.is_dir():
        raise UsageError(f"{source} is not a folder.")
    failures = []
    for name in names or _names(course):
        try:
            report(f"{name}: {_prepare_one(course, name, source)}")
        except (UsageError, OSError) as error:
            failures.append(f"{name} was not prepared, and is left as it was. {error}")
    if failures:
        raise UsageError("\n".join(failures))


def is_own(course: Course, name: str) -> bool:
    return (course.root / "data" / name / OWN_MARK).exists()


def digest(folder: Path) -> str:
    """A hash of the paths and contents of a folder's files, the same on every system."""
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    listing = "".join(f"{_sha256(files[name])}  {name}\n" for name in sorted(files))
    return hashlib.sha256(listing.encode("utf-8", "surrogateescape")).hexdigest()


def _names(course: Course) -> list[str]:
    return sorted(path.parent.name for path in course.root.glob("datasets/*/dataset.toml"))


def _prepare_one(course: Course, name: str, source: Path | None) -> str:
    about = manifest(course, name)
    target = course.root / "data" / name
    if is_own(course, name):
        return f"your own data is kept. Delete {target} to go back to the kit's."
    with staging_for(target) as staging:
        recipe = _choose(about, source)
        # An alternative replaces the default, but the default never replaces an alternative.
        accepted = [about, *about.alternatives] if recipe is about else [recipe]
        if target.is_dir() and digest(target) in [_expected(each, target) for each in accepted]:
            _protect(target)
            return "already prepared"
        files = [
            _find(each, source) if source else _download(each, staging / "downloads")
            for each in recipe.sources
        ]
        built = _build(recipe, files, course.root / "datasets" / name / "prepare.py", staging)
        if recipe.digest or recipe is about:
            _verify(recipe, files, built)
        else:
            _verify_sources(recipe, files)
            _receipt(recipe, target).write_text(digest(built), "utf-8")
        put_in_place(built, target, staging)
    return f"prepared in {target}"


@contextmanager
def staging_for(target: Path) -> Iterator[Path]:
    """A folder to build a data set in. It lies beside the target, so that renaming works."""
    target.parent.mkdir(mode=0o755, exist_ok=True)
    staging = target.with_name(f".{target.name}.partial")
    with FileLock(target.with_name(f".{target.name}.lock"), mode=0o644):
        shutil.rmtree(staging, ignore_errors=True)  # left by a run that was killed
        try:
            staging.mkdir(mode=0o755)
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def put_in_place(built: Path, target: Path, staging: Path) -> None:
    _protect(built)
    _swap(built, target, staging / "old")


def _receipt(recipe: Recipe, target: Path) -> Path:
    """Holds the digest that these sources gave, so that later runs recognise the edition."""
    pins = hashlib.sha256(" ".join(each.sha256 for each in recipe.sources).encode()).hexdigest()
    return target.with_name(f".{target.name}.{pins[:16]}.digest")


def _expected(recipe: Recipe, target: Path) -> str:
    receipt = _receipt(recipe, target)
    return recipe.digest or (receipt.read_text("utf-8") if receipt.exists() else "")


def _choose(about: Manifest, folder: Path | None) -> Recipe:
    for recipe in about.alternatives:
        if folder and all(_copies(source, folder) for source in recipe.sources):
            return recipe
    return about


def _copies(source: Source, folder: Path) -> list[Path]:
    """The files that bear the source's name or the one a browser gives it, shallowest first."""
    names = {Path(source.file).name, source.url.rpartition("/")[2]}
    found = [
        Path(parent, name)
        for parent, _, files in os.walk(folder)
        for name in names.intersection(files)
    ]
    return sorted(found, key=lambda path: (len(path.parts), path))


def _find(source: Source, folder: Path) -> Path:
    copies = _copies(source, folder)
    if not copies:
        name = Path(source.file).name
        raise UsageError(f"There is no {name} under {folder}. It comes from {source.url}")
    return next((path for path in copies if _sha256(path) == source.sha256), copies[0])


def _download(source: Source, folder: Path) -> Path:
    path = _new_file(folder, source.file)
    try:
        with urllib.request.urlopen(source.url, timeout=TIMEOUT_SECONDS) as reply:
            size = int(reply.headers.get("Content-Length", 0))
            bar = tqdm(desc=path.name, total=size, unit="B", unit_scale=True, disable=None)
            with bar, path.open("wb") as file:
                while chunk := reply.read(1 << 16):
                    file.write(chunk)
                    bar.update(len(chunk))
        if (received := path.stat().st_size) < size:
            raise OSError(f"only {received} of {size} bytes arrived")
    except (OSError, HTTPException, ValueError) as error:
        raise UsageError(
            f"Could not download {source.url} ({error}). "
            "Try again, or get a copy and use `--from DIR`."
        ) from None
    return path


def _build(recipe: Recipe, files: list[Path], script: Path, staging: Path) -> Path:
    upstream, prepared = staging / "upstream", staging / "prepared"
    upstream.mkdir()
    for source, path in zip(recipe.sources, files, strict=True):
        if source.unpack:
            _unpack(path, source.unpack, upstream)
        else:
            shutil.copyfile(path, _new_file(upstream, source.file))
    if not script.exists():
        return upstream
    prepared.mkdir()
    try:
        runpy.run_path(str(script))["prepare"](upstream, prepared)
    except Exception as error:  # a damaged file can make the script fail in any way
        used = ", ".join(map(str, files))
        raise UsageError(f"{script} failed on {used}: {error!r}") from None
    return prepared


def _unpack(archive: Path, rules: dict[str, str], folder: Path) -> None:
    try:
        for name, member in _members(archive):
            for pattern, destination in rules.items():
                if match := re.fullmatch(pattern, name.removeprefix("./")):
                    with _new_file(folder, match.expand(destination)).open("wb") as file:
                        shutil.copyfileobj(member, file)
                    break
    except Exception as error:  # each format and compression has errors of its own
        reason = str(error).partition("\n")[0].rstrip(":")
        raise UsageError(
            f"Could not unpack {archive} ({reason}). It may be damaged or incomplete."
        ) from None


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Only the names and bytes of files, so an archive can create no link and set no mode."""
    with archive.open("rb") as file:
        is_zip = file.read(2) == b"PK"  # `is_zipfile` would disown a truncated one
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


def _new_file(folder: Path, name: str) -> Path:
    path = Path(os.path.abspath(folder / name))
    if not path.is_relative_to(os.path.abspath(folder)):
        raise UsageError(f"{name} would lie outside the data set's folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _verify(recipe: Recipe, files: list[Path], built: Path) -> None:
    if (actual := digest(built)) != recipe.digest:
        pairs = zip(recipe.sources, files, strict=True)
        suspects = [str(path) for source, path in pairs if _sha256(path) != source.sha256]
        cause = (
            f"Damaged, incomplete or another version: {', '.join(suspects)}."
            if suspects
            else "The upstream files are the pinned ones, so check dataset.toml and prepare.py."
        )
        raise UsageError(f"{cause} The prepared digest is {actual}, not {recipe.digest}.")


def _verify_sources(recipe: Recipe, files: list[Path]) -> None:
    for source, path in zip(recipe.sources, files, strict=True):
        if (actual := _sha256(path)) != source.sha256:
            raise UsageError(
                f"Damaged, incomplete or another version: {path}. "
                f"Its SHA-256 is {actual}, not {source.sha256}."
            )


def _protect(folder: Path) -> None:
    """Some libraries refuse data that others can write."""
    shared = stat.S_IWGRP | stat.S_IWOTH
    for path in (folder, *folder.rglob("*")):
        if (mode := path.stat().st_mode) & shared:
            path.chmod(mode & ~shared)


def _swap(new: Path, target: Path, old: Path) -> None:
    """A folder cannot be renamed over another, so the old one steps aside first."""
    try:
        if os.path.lexists(target):
            target.rename(old)
        new.rename(target)
    finally:
        if os.path.lexists(old) and not target.exists():
            old.rename(target)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
