"""Puts a student's own modules and data files where the graded code looks for them."""

from collections.abc import Collection
from pathlib import PurePosixPath

from autograder.intake.contents import Contents
from autograder.intake.modules import Modules
from autograder.intake.names import CODE, ends_with, original_name, stem
from autograder.intake.references import References

MAX_PLACE_BYTES = 200


class Companions:
    """The student's other files that are put beside the graded files when they run.

    `paths` gives the student's file for each of the assignment's. `spare` are the student's other
    files, without rival versions and without copies of the course's files.
    """

    def __init__(
        self,
        contents: Contents,
        modules: Modules,
        paths: dict[str, str],
        spare: Collection[str],
        read_by_checks: list[str],
    ) -> None:
        self.contents = contents
        self.modules = modules
        self.paths = paths
        self.spare = spare
        self.files: dict[str, str] = {}
        self.data: dict[str, bytes] = {}
        self.used: set[str] = set()
        self._places = set(paths)
        self._folders = {str(folder) for name in paths for folder in PurePosixPath(name).parents}
        code = [path for name, path in paths.items() if CODE.search(name)]
        self.roots = sorted({PurePosixPath(path).parent for path in code})
        code = self._with_used_modules(code)
        self.used.update(code)
        self.references = References([modules.program(path) for path in code])
        self.references.add(read_by_checks)
        for path in code:
            self._add_imports(path)
        self._add_packages()
        self._add_named_data()
        self._add_neighbours()

    def _with_used_modules(self, graded: list[str]) -> list[str]:
        """The graded files, followed by the spare modules that they import or name in a string."""
        modules, code = self.modules, list(graded)
        named = {part for path in graded for part in modules.program(path).path_parts}
        for path in modules.paths:
            if path in self.spare and (stem(path) in named or f"{stem(path)}.py" in named):
                code.append(path)
        for path in list(code):
            helpers = modules.helpers(path, self.paths.values())
            code += [helper for helper in helpers if helper in self.spare]
        return list(dict.fromkeys(code))

    def _add_imports(self, importer: str) -> None:
        """Put each module that a file imports where that import finds it."""
        graded = {path: name for name, path in self.paths.items()}
        for module, path in self.modules.imported_by(importer).items():
            place = module.lstrip(".").replace(".", "/")
            place += "/__init__.py" if stem(path) == "__init__" else ".py"
            if module.startswith("."):
                continue  # see `_add_packages`
            if path in self.spare:
                self._add(place, path)
            elif path in graded and self._claim(place):
                # The other files import a renamed file under the name that the student gave it.
                name = graded[path].rpartition(".")[0].replace("/", ".")
                self.files[place] = f"import sys, {name}\nsys.modules[__name__] = {name}\n"

    def _add_packages(self) -> None:
        """Give a graded file that lies in a package the other modules and data of that package."""
        spare = [PurePosixPath(path) for path in sorted(self.spare)]
        for name, path in self.paths.items():
            packages = PurePosixPath(name).parents[:-1]
            # From the file's own folder upwards, each with the student's folder at that level.
            for package, own_folder in zip(packages, PurePosixPath(path).parents, strict=False):
                for file in spare:
                    if file.is_relative_to(own_folder):
                        self._add(str(package / file.relative_to(own_folder)), str(file))

    def _add_named_data(self) -> None:
        """Put each data file that the code names at the path that the code gives."""
        data = [path for path in self.spare if not CODE.search(path)]
        for _ in range(2):  # a settings file may name further files
            for path in data:
                if self.references.names(path):
                    self.used.add(path)
                    self.references.add_settings(path, self._bytes(path))
        # An upload of loose files loses their folders, and the code still spells them out.
        for path in sorted(self.used.intersection(data), key=len):
            for place in self.references.paths_to(path):
                own_paths = [str(root / place) for root in self.roots]
                has_other_file = any(own in self.spare and own != path for own in own_paths)
                if not has_other_file:
                    self._add(place, path)

    def _add_neighbours(self) -> None:
        """Keep the student's own layout too, since code can build a path in many ways."""
        for path in sorted(self.spare, key=len):
            if ends_with(path, "__init__.py"):
                self.used.add(path)
            for root in self.roots:
                if PurePosixPath(path).is_relative_to(root):
                    inner = PurePosixPath(path).relative_to(root)
                    self._add(str(inner.parent / original_name(path)), path)
                    if not CODE.search(path):  # `list-1.txt` may be its true name
                        self._add(str(inner), path)
        for path in sorted(self.used.intersection(self.spare), key=len):
            if not any(PurePosixPath(path).is_relative_to(root) for root in self.roots):
                # For a path that does not exist, the harness opens the file of the same name.
                self._add(original_name(path), path)

    def _add(self, place: str, path: str) -> None:
        """Put the student's file `path` at `place`, if that place is free."""
        if not self._claim(place):
            return
        if path in self.contents.data:
            try:
                self.files[place] = self.contents.data[path].decode()
            except UnicodeDecodeError:
                self.data[place] = self.contents.data[path]
        elif CODE.search(path):
            self.files[place] = self.modules.source(path)
        else:
            self.files[place] = self.contents.files[path]

    def _claim(self, place: str) -> bool:
        """Reserve a place for a file, unless it is unsafe or something is there already."""
        path = PurePosixPath(place)
        folders = {str(folder) for folder in path.parents}
        if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in place:
            return False
        if len(place.encode()) > MAX_PLACE_BYTES or path.parts[0] == "autograder":
            return False
        if place in self._places or place in self._folders or folders & self._places:
            return False
        self._places.add(place)
        self._folders |= folders
        return True

    def _bytes(self, path: str) -> bytes:
        return self.contents.data.get(path) or self.contents.files.get(path, "").encode()
