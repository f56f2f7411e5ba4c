"""Follows the imports between a student's files."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from os.path import commonprefix

from autograder.harness.notebook import with_runs_as_imports
from autograder.intake.names import CODE, original_name
from autograder.intake.notebooks import as_python
from autograder.intake.programs import Program

# How version 0.1.0 stored `%run`, which brings in a module of the student's.
RUN_MAGIC = re.compile(r"(?m)^([ \t]*+)pass  # %run (?:-i )?(?:\./)?(\w+)(?:\.py|\.ipynb)?[ \t]*$")


class Modules:
    """The files of one submission, read as Python when they are first needed."""

    def __init__(self, files: dict[str, str]) -> None:
        self.files = files
        self.paths = [path for path in files if CODE.search(path)]
        self._programs: dict[str, Program] = {}
        self._imported: dict[str, dict[str, str]] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            self._by_name[_module_parts(path)[-1]].append(path)

    def source(self, path: str, for_notebook: bool = False) -> str:
        """The Python code of a file. `%run` of one of the student's files becomes an import."""

        def as_import(magic: re.Match[str]) -> str:
            is_own = magic[2].lower() in self._by_name
            return f"{magic[1]}from {magic[2]} import *" if is_own else magic[0]

        source = as_python(self.files[path], for_notebook)
        return RUN_MAGIC.sub(as_import, source) if "%run" in source else source

    def program(self, path: str) -> Program:
        if path not in self._programs:
            self._programs[path] = Program(with_runs_as_imports(self.source(path)))
        return self._programs[path]

    def find(self, module: str, importer: str) -> str | None:
        """The student's file that an import loads. Of several, the one nearest the importer."""
        parts = module.lstrip(".").lower().split(".")
        if not module.startswith(".") and parts[0] in sys.stdlib_module_names:
            return None
        found = [
            path
            for path in self._by_name.get(parts[-1], [])
            if path != importer and _module_parts(path)[-len(parts) :] == parts
        ]

        def distance(path: str) -> tuple[int, int, bool, int, int]:
            shared = commonprefix([path.split("/")[:-1], importer.split("/")[:-1]])
            odd_signs = path.count("-") + path.count(" ")
            return -len(shared), path.count("/"), not path.endswith(".py"), odd_signs, len(path)

        return min(found, key=distance, default=None)

    def imported_by(self, importer: str) -> dict[str, str]:
        """The student's files that one file imports, by the module name that it uses."""
        if importer not in self._imported:
            names = _module_names(self.program(importer))
            found = {name: self.find(name, importer) for name in names}
            self._imported[importer] = {name: path for name, path in found.items() if path}
        return self._imported[importer]

    def helpers(self, start: str, stop: Collection[str] = ()) -> list[str]:
        """The files that `start` imports, directly or not, without going through `stop`."""
        reached = [start]
        for path in reached:  # the list grows on the way
            for helper in self.imported_by(path).values():
                if helper not in reached and helper not in stop:
                    reached.append(helper)
        return reached[1:]


def _module_parts(path: str) -> list[str]:
    """`hw/Tools (1).py` gives hw and tools, and so does `hw/tools/__init__.py`."""
    # `%run` accepts names with hyphens and spaces, which `import` does not.
    folders = re.sub(r"[- ]", "_", path).lower().split("/")[:-1]
    name = re.sub(r"[- ]", "_", original_name(path)).lower().rpartition(".")[0]
    return folders if name == "__init__" and folders else [*folders, name]


def _module_names(program: Program) -> Iterator[str]:
    """Every module that its imports may load: `from a.b import c` loads a, a.b and maybe a.b.c."""
    for imported in program.imports:
        module = imported.module
        if len(module) > 200:
            continue
        yield from (module[: dot.start()] for dot in re.finditer(r"(?<=\w)\.", module))
        yield module
        yield from imported.inner_modules()
