"""Uses a teacher's own folder as a data set."""

import re
import shutil
from pathlib import Path

from autograder.course import Course
from autograder.course.data import OWN_MARK, is_own, put_in_place, staging_for
from autograder.harness.spec import UsageError

CLUTTER = (".git", ".DS_Store", "._*", "__MACOSX", "Thumbs.db", "desktop.ini")


def use_own_folder(course: Course, name: str, folder: Path) -> str:
    """Copy a teacher's folder to `data/<name>`, as a new data set or in place of the kit's."""
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UsageError(
            f"{name!r} cannot be a data set's name. Use only letters, digits, - and _."
        )
    target = course.root / "data" / name
    if not folder.is_dir() or not any(folder.iterdir()):
        raise UsageError(f"{folder} is not a folder with files in it. Name the corpus's folder.")
    if folder.resolve() in target.resolve().parents:
        raise UsageError(f"{folder} holds the course itself. Name the folder of the corpus alone.")
    is_by_hand = target.exists() and not (course.has_dataset(name) or is_own(course, name))
    if is_by_hand and folder.resolve() != target.resolve():
        raise UsageError(f"{target} was put there by hand. Move it away, or choose another name.")
    if missing := [path for path in _needed_in(course, name) if not (folder / path).exists()]:
        raise UsageError(
            f"{folder} needs {', '.join(missing)} to take the place of {name}. "
            "Add what is missing, or choose another name."
        )
    with staging_for(target) as staging:
        built = shutil.copytree(
            folder,
            staging / "own",
            ignore=shutil.ignore_patterns(*CLUTTER),
            copy_function=shutil.copyfile,  # new times tell grading that the data has changed
        )
        (built / OWN_MARK).write_text("The course's own data. `autograder data` keeps it.\n")
        put_in_place(built, target, staging)
    return f"{name}: copied {folder} to {target}"


def _needed_in(course: Course, name: str) -> list[str]:
    """Return the paths that checks may read: the sample's top level, and any in `[data]`."""
    needed = {path.name for path in (course.root / "datasets" / name / "sample").glob("[!.]*")}
    for id in course.own_ids():
        for path in course.assignment(id).spec.data.values():
            dataset, _, inner = path.partition("/")
            if dataset == name and inner:
                needed.add(inner)
    return sorted(needed)
