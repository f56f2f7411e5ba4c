"""Recognises files that a student did not write: those of the system, Python or the handout."""

import re
from collections import defaultdict

from autograder.harness.spec import Spec
from autograder.intake.archives import Entry
from autograder.intake.names import CODE

CLUTTER = {
    ".git",
    ".ds_store",
    "__macosx",
    "__pycache__",
    "node_modules",
    "site-packages",
    "thumbs.db",
    "desktop.ini",
    "assignment.toml",
    "requirements.txt",
    "data.md",
}
PYTHON_LIBRARY = re.compile(r"lib(64)?/python[\d.]+t?")
KIT_IN_HANDOUT = re.compile(r"(^|/)autograder/(harness(/|$)|__init__\.py$)")
VENV_PARTS = {"pyvenv.cfg", "bin", "etc", "include", "lib64", "scripts", "share"}
CONDA_PARTS = VENV_PARTS | {"conda-meta", "lib", "library", "dlls", "tools"}
MAX_FOLDER_DEPTH = 20  # no deeper folder is taken for an installed one
Folder = tuple[str, ...]


def is_clutter(parts: tuple[str, ...], spec: Spec, start: int = 0) -> bool:
    """Whether a path cannot hold work, so that it need not even be listed.

    The first `start` parts may be names of students, so they are only tested for being hidden.
    """
    if is_hidden(parts[:start]) or "__MACOSX" in parts or parts[-1].startswith("._"):
        return True
    parent = ""
    for part in parts[start:]:
        is_listed = part.lower() in CLUTTER and part not in spec.read_by_checks
        if is_listed or PYTHON_LIBRARY.fullmatch(f"{parent}/{part}"):
            return True
        # A data folder may be huge, but a student may also have put the work into it.
        if parent in spec.data and not (CODE.search(part) or part in spec.files):
            return True
        parent = part
    return False


def is_hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith(".") and part != ".." for part in parts)


def installed_files(entries: list[Entry]) -> set[tuple[str, ...]]:
    """The paths that belong to a virtual environment, or to the handout's checks and kit.

    These folders are known by what they hold. A student may use the same names, and may make
    an environment in the very folder that holds the work.
    """
    children: dict[Folder, set[str]] = defaultdict(set)
    for entry in entries:
        for depth, part in enumerate(entry.parts[:MAX_FOLDER_DEPTH]):
            children[entry.parts[:depth]].add(part)
    installed: set[Folder] = set()
    for folder, names in children.items():
        if "pyvenv.cfg" in names or "conda-meta" in names:
            parts = CONDA_PARTS if "conda-meta" in names else VENV_PARTS
            installed |= {(*folder, name) for name in names if name.lower() in parts}
        if folder[-1:] in (("bin",), ("Scripts",)) and "activate" in names:
            installed.add(folder)
        if folder[-1:] == ("checks",) and "hints.json" in names:
            installed.add(folder)
    depths = {len(path) for path in installed}
    found = set()
    for entry in entries:
        is_installed = any(entry.parts[:depth] in installed for depth in depths)
        if is_installed or KIT_IN_HANDOUT.search(entry.path):
            found.add(entry.parts)
    return found
