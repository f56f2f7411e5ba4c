"""Prepares `data/<name>` from the upstream files that `datasets/<name>/dataset.toml` lists."""

import hashlib
import os
import runpy
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
from filelock import FileLock

from autograder.course import Course
from autograder.course.data_sources import (
    Source,
    download,
    find_copy,
    local_copies,
    new_file,
    sha256_of,
    unpack,
)
from autograder.harness.spec import UsageError, read_toml

OWN_MARK = ".own"  # this file says that a data set is the teacher's own
GET_AGAIN = "Download it again from the address in dataset.toml."


class Recipe(msgspec.Struct, forbid_unknown_fields=True):
    """One way to make a data set: its upstream files, and the digest of the result."""

    digest: str  # an alternative may leave it empty, and then each source's sha256 decides
    sources: Annotated[list[Source], msgspec.Meta(min_length=1)] = msgspec.field(name="source")


class Manifest(Recipe):
    """The contents of `dataset.toml`: the default recipe, the credit and any other recipes."""

    title: str
    credit: str
    licence: str
    homepage: str
    sample: str
    alternatives: list[Recipe] = msgspec.field(name="alternative", default=[])


def manifest(course: Course, name: str) -> Manifest:
    """Read the `dataset.toml` of a data set."""
    known = _names(course)
    if name not in known:
        raise UsageError(f"There is no data set {name!r}. Choose from: {', '.join(known)}")
    return read_toml(course.root / "datasets" / name / "dataset.toml", Manifest)


def prepare(
    course: Course, names: list[str], source: Path | None, report: Callable[[str], None] = print
) -> None:
    """Prepare the named data sets, or all, from copies under `source` or else by download."""
    if source is not None and not source.is_dir():
        raise UsageError(f"{source} is not a folder. Give --from the folder with your copies.")
    failures = []
    for name in names or _names(course):
        try:
            report(f"{name}: {_prepare_one(course, name, source)}")
        except (UsageError, OSError) as error:
            failures.append(f"{name} was not prepared, and is left as it was. {error}")
    if failures:
        raise UsageError("\n".join(failures))


def is_own(course: Course, name: str) -> bool:
    """Return whether the teacher has put in their own data under this name."""
    return (course.root / "data" / name / OWN_MARK).exists()


def digest(folder: Path) -> str:
    """Return a hash of the paths and contents of a folder's files, the same on every system."""
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    listing = "".join(f"{sha256_of(files[name])}  {name}\n" for name in sorted(files))
    return hashlib.sha256(listing.encode("utf-8", "surrogateescape")).hexdigest()


def _names(course: Course) -> list[str]:
    return sorted(path.parent.name for path in course.root.glob("datasets/*/dataset.toml"))


def _prepare_one(course: Course, name: str, source: Path | None) -> str:
    """Prepare one data set if that is needed, and return what happened, for the teacher."""
    about = manifest(course, name)
    target = course.root / "data" / name
    if is_own(course, name):
        return f"your own data is kept. Delete {target} to go back to the kit's."
    with staging_for(target) as staging:
        recipe = _choose_recipe(about, source)
        # An alternative replaces the default, but the default never replaces an alternative.
        accepted = [about, *about.alternatives] if recipe is about else [recipe]
        accepted_digests = [_expected_digest(each, target) for each in accepted]
        if target.is_dir() and digest(target) in accepted_digests:
            _protect(target)
            return "already prepared"
        files = [
            find_copy(each, source) if source else download(each, staging / "downloads")
            for each in recipe.sources
        ]
        built = _build(recipe, files, course.root / "datasets" / name / "prepare.py", staging)
        if recipe.digest or recipe is about:
            _verify(recipe, files, built)
        else:
            _verify_sources(recipe, files)
            _digest_file(recipe, target).write_text(digest(built), "utf-8")
        put_in_place(built, target, staging)
    return f"prepared in {target}"


@contextmanager
def staging_for(target: Path) -> Iterator[Path]:
    """Give a temporary folder in which to build a data set.

    It is beside the target, so that the result can be renamed into place.
    """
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
    """Replace `target` with the data set that was built in `staging`."""
    _protect(built)
    _swap(built, target, staging / "old")


def _digest_file(recipe: Recipe, target: Path) -> Path:
    """Return the file that keeps the digest for a recipe that states none, for later runs."""
    pins = hashlib.sha256(" ".join(each.sha256 for each in recipe.sources).encode()).hexdigest()
    return target.with_name(f".{target.name}.{pins[:16]}.digest")


def _expected_digest(recipe: Recipe, target: Path) -> str:
    if recipe.digest:
        return recipe.digest
    path = _digest_file(recipe, target)
    return path.read_text("utf-8") if path.exists() else ""


def _choose_recipe(about: Manifest, folder: Path | None) -> Recipe:
    """Return the first alternative whose files are all in `folder`, or else the default."""
    for recipe in about.alternatives:
        if folder and all(local_copies(source, folder) for source in recipe.sources):
            return recipe
    return about


def _build(recipe: Recipe, files: list[Path], script: Path, staging: Path) -> Path:
    """Unpack the upstream files, run any `prepare.py`, and return the resulting folder."""
    upstream, prepared = staging / "upstream", staging / "prepared"
    upstream.mkdir()
    for source, path in zip(recipe.sources, files, strict=True):
        if source.unpack:
            unpack(path, source.unpack, upstream)
        else:
            shutil.copyfile(path, new_file(upstream, source.file))
    if not script.exists():
        return upstream
    prepared.mkdir()
    try:
        runpy.run_path(str(script))["prepare"](upstream, prepared)
    except Exception as error:  # a damaged file can make the script fail in any way
        used = ", ".join(map(str, files))
        raise UsageError(
            f"{script} failed on {used}: {error!r}. Download the files again, or check the script."
        ) from None
    return prepared


def _verify(recipe: Recipe, files: list[Path], built: Path) -> None:
    actual = digest(built)
    if actual != recipe.digest:
        pairs = zip(recipe.sources, files, strict=True)
        suspects = [str(path) for source, path in pairs if sha256_of(path) != source.sha256]
        if suspects:
            cause = f"Damaged, incomplete or another version: {', '.join(suspects)}."
            advice = GET_AGAIN
        else:
            cause = "The upstream files are the pinned ones."
            advice = "Check dataset.toml and prepare.py."
        raise UsageError(f"{cause} The prepared digest is {actual}, not {recipe.digest}. {advice}")


def _verify_sources(recipe: Recipe, files: list[Path]) -> None:
    for source, path in zip(recipe.sources, files, strict=True):
        actual = sha256_of(path)
        if actual != source.sha256:
            raise UsageError(
                f"Damaged, incomplete or another version: {path}. "
                f"Its SHA-256 is {actual}, not {source.sha256}. {GET_AGAIN}"
            )


def _protect(folder: Path) -> None:
    """Let only the owner write. Some libraries refuse data that others can change."""
    others_can_write = stat.S_IWGRP | stat.S_IWOTH
    for path in (folder, *folder.rglob("*")):
        mode = path.stat().st_mode
        if mode & others_can_write:
            path.chmod(mode & ~others_can_write)


def _swap(new: Path, target: Path, old: Path) -> None:
    """Rename `new` to `target`. A folder that is there is moved to `old`, and back on failure."""
    try:
        if os.path.lexists(target):
            target.rename(old)
        new.rename(target)
    finally:
        if os.path.lexists(old) and not target.exists():
            old.rename(target)
