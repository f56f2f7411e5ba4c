"""Starts a course, or an assignment within one."""

import re
import shutil
from importlib.metadata import version
from pathlib import Path

from autograder.authoring.handout import RULES_FILE
from autograder.authoring.kit_files import kit_files, write_record
from autograder.course import SEED_NOTICE, Assignment, Course
from autograder.harness.spec import UsageError

TEMPLATE = Path(__file__).with_name("template")
RULES = """\
<!--
Write your rules below this comment, in Markdown, and run `autograder sync`. Every handout then has
them under "Course rules". Students do not see comments. You may want to say:

- Collaboration: may students discuss the tasks, work in pairs, or look at each other's code?
- AI tools: which may they use, for what, and how must they report it?
- Sources: may they use code from elsewhere, and how do they credit it?
- Sharing: may they publish their solutions?
-->
"""


def new_course(folder: Path) -> Course:
    if folder.exists() and any(path.name[0] != "." for path in folder.iterdir()):
        raise UsageError(f"{folder} is not empty.")
    files = kit_files()
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        own = path.read_bytes() + b"\n" if path.exists() else b""  # a .gitignore may be there
        path.write_bytes(own + data)
    write_record(folder, files)
    course = Course(folder.resolve())
    offer_rules(course)
    course.seed()
    (folder / SEED_NOTICE).write_text("This course has a seed. Do not lose course.seed.\n")
    for id in course.own_ids():
        course.assignment(id).link_data_everywhere()
    return course


def offer_rules(course: Course) -> None:
    """Give the course a place for its rules, if it has none."""
    path = course.root / RULES_FILE
    if not path.exists():
        path.write_text(RULES, "utf-8")


def new_assignment(course: Course, id: str) -> Assignment:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", id):
        raise UsageError("An id is made of letters, digits, - and _, like hw6-edit-distance.")
    halves = {half: course.root / half / id for half in ("assignments", "solutions")}
    if taken := [folder for folder in halves.values() if folder.exists()]:
        raise UsageError(f"{taken[0]} exists already.")
    for half, folder in halves.items():
        _copy(TEMPLATE / half, folder)
    pins = "".join(f"{name}=={version(name)}\n" for name in ("msgspec", "pytest"))
    (halves["assignments"] / "requirements.txt").write_text(pins)
    return course.assignment(id)


def _copy(source: Path, target: Path) -> None:
    def generated(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name == "__pycache__" or Path(folder, name).is_symlink()]

    shutil.copytree(source, target, ignore=generated, copy_function=shutil.copyfile)
