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
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Name a new or an empty folder.")
    files = kit_files()
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        own = path.read_bytes() + b"\n" if path.exists() else b""  # a .gitignore may be there
        path.write_bytes(own + data)
    write_record(folder, files)
    course = Course(folder.resolve())
    create_rules_file(course)
    course.seed()
    (folder / SEED_NOTICE).write_text("This course has a seed. Do not lose course.seed.\n")
    for id in course.own_ids():
        course.assignment(id).link_data_everywhere()
    return course


def create_rules_file(course: Course) -> None:
    """Write rules.md with instructions for the teacher, unless the course has one."""
    path = course.root / RULES_FILE
    if not path.exists():
        path.write_text(RULES, "utf-8")


def new_assignment(course: Course, id: str) -> Assignment:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", id):
        raise UsageError("An id is made of letters, digits, - and _, like hw6-edit-distance.")
    folders = {side: course.root / side / id for side in ("assignments", "solutions")}
    for folder in folders.values():
        if folder.exists():
            raise UsageError(f"{folder} exists already. Choose another id.")
    for side, folder in folders.items():
        _copy(TEMPLATE / side, folder)
    pins = "".join(f"{name}=={version(name)}\n" for name in ("msgspec", "pytest"))
    (folders["assignments"] / "requirements.txt").write_text(pins)
    return course.assignment(id)


def _copy(source: Path, target: Path) -> None:
    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name == "__pycache__" or Path(folder, name).is_symlink()]

    shutil.copytree(source, target, ignore=ignored, copy_function=shutil.copyfile)
