"""Tells whether a stored result still holds."""

import os
import site
import sys
from importlib.metadata import distributions

import msgspec

from autograder.course import KIT, Assignment, files_in
from autograder.files import digest
from autograder.harness.spec import dataset_folder
from autograder.judge.judge import Settings

Inputs = dict[str, str]  # a digest of each thing that can change a verdict, by its name in messages


def assignment_inputs(assignment: Assignment) -> Inputs:
    """The inputs that all students share. Points and titles change no verdict, so are left out."""
    unscored = {"points": 0, "title": "", "bonus": False}
    spec = msgspec.to_builtins(assignment.spec) | unscored
    spec["item"] = [item | unscored for item in spec["item"] if not item["manual"]]
    spec["with_dropped"] = [item.defines for item in assignment.spec.dropped if item.defines]
    checks = files_in(assignment.folder / "checks", assignment.solution / "checks")
    requirements = (assignment.folder / "requirements.txt").read_bytes()
    parts: dict[str, list[bytes | str]] = {
        "the rubric": [repr(spec), *assignment.given.values()],
        "the checks": [path.read_bytes() for path in checks],
        "the reference": [*assignment.reference().values()],
        "the data": _data(assignment),
        "Python or its libraries": [sys.version, requirements, *_libraries()],
        "the kit": [kit_key()],
    }
    return {name: _short(values) for name, values in parts.items()}


def settings_inputs(settings: Settings) -> Inputs:
    """The inputs that may differ from one job to the next."""
    return {
        "the seed": _short([settings.seed]),
        "the waived checks": _short([*sorted(settings.waived)]),
        "the sandbox": _short([str(settings.sandbox)]),
    }


def reading_key(assignment: Assignment) -> str:
    """A digest of all that decides which of a student's files are graded."""
    code = [path.read_bytes() for path in files_in(KIT / "intake")]
    return digest([*code, *map(assignment.stub, assignment.spec.files)])


def kit_key() -> str:
    """A digest of the parts of the kit that decide verdicts."""
    return digest(p.read_bytes() for p in files_in(KIT / "harness", KIT / "judge", KIT / "sandbox"))


def _data(assignment: Assignment) -> list[bytes | str]:
    """Values that change when the assignment's data does."""
    parts: list[bytes | str] = []
    for name, real in assignment.datasets().items():
        folder = dataset_folder(assignment.course.root, name)
        if real:  # too large to read each time; preparing it again makes a new folder
            parts.append(repr([(p.name, p.stat().st_mtime_ns) for p in sorted(folder.iterdir())]))
        else:
            parts += [path.read_bytes() for path in files_in(folder)]
    for path in assignment.own_data_files():
        status = path.stat()
        parts.append(f"{path.name} {status.st_size} {status.st_mtime_ns}")
    return parts


def _libraries() -> list[str]:
    """The name and version of every installed library, since student code can import any."""
    # `sys.path` will not do: importing some libraries adds folders to it.
    folders = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    folders += site.getsitepackages()
    if site.ENABLE_USER_SITE:
        folders.append(site.getusersitepackages())
    found = set()
    for library in distributions(path=folders):
        # Reading the first lines is many times faster than parsing all the metadata.
        text = library.read_text("METADATA") or library.read_text("PKG-INFO") or ""
        lines = text.split("\n", 10)[:10]
        found.add(" ".join(line for line in lines if line.startswith(("Name:", "Version:"))))
    return sorted(found)


def _short(parts: list[bytes | str]) -> str:
    return digest(parts)[:12]
