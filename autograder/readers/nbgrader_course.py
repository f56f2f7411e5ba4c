"""An nbgrader course: its settings, its folders, and the notebooks that nbgrader would release."""

import copy
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from autograder.course import NBGRADER_CONFIG
from autograder.harness.spec import UsageError, require_library
from autograder.loading import load_nbgrader

USUAL_STRUCTURE = "{nbgrader_step}/{student_id}/{assignment_id}"
OTHER_KERNELS = re.compile(r"ir$|julia|octave|matlab|bash|i?java|xcpp")  # if no language is named
IGNORED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]


class Forms(NamedTuple):
    """One notebook at three stages. Each has the same cells in the same order."""

    solved: Any
    for_gradebook: Any  # without solutions, but with the hidden tests
    released: Any


class NbgraderCourse:
    """The folder of an nbgrader course, with the settings in its nbgrader_config.py."""

    def __init__(self, root: Path) -> None:
        require_library("nbgrader")
        self.root = root.resolve()
        structure = self.config.CourseDirectory.get("directory_structure", USUAL_STRUCTURE)
        if Path(structure) != Path(USUAL_STRUCTURE):
            raise UsageError(
                f"{NBGRADER_CONFIG} sets directory_structure. The kit reads only the usual one, "
                "such as submitted/STUDENT/ASSIGNMENT. Use that, or `nbgrader autograde`."
            )

    @cached_property
    def config(self) -> Any:
        from traitlets.config import Config, PyFileConfigLoader

        if not (self.root / NBGRADER_CONFIG).is_file():
            return Config()
        try:
            return PyFileConfigLoader(NBGRADER_CONFIG, str(self.root)).load_config()
        except Exception as error:  # it is a program, which can fail in any way
            raise UsageError(
                f"{self.root / NBGRADER_CONFIG} does not load: {error}. Correct it and try again."
            ) from None

    def folder(self, step: str) -> Path:
        """The folder of a step such as `source` or `submitted`, which a course may rename."""
        return self.root / str(self.config.CourseDirectory.get(f"{step}_directory", step))

    def ids(self) -> list[str]:
        return sorted({path.parent.name for path in self.folder("source").glob("[!.]*/*.ipynb")})

    @property
    def database(self) -> str:
        """The URL of nbgrader's gradebook, with a relative SQLite path made absolute."""
        url = str(self.config.CourseDirectory.get("db_url") or "sqlite:///gradebook.db")
        if url.startswith("sqlite:///"):
            return f"sqlite:///{self.root / url.removeprefix('sqlite:///')}"
        return url

    @property
    def course_id(self) -> str:
        return str(self.config.CourseDirectory.get("course_id", ""))

    def setting(self, section: str, name: str, default: Any) -> Any:
        """A setting, which a course may also give as a change to the default, with `append`."""
        value = self.config[section].get(name, default)
        return value.get_value(copy.copy(default)) if hasattr(value, "get_value") else value

    def forms(self, path: Path, scratch: Path) -> Forms:
        """Put a notebook through nbgrader's own steps. Its AUTOTEST cells run in `scratch`."""
        load_nbgrader()
        from nbgrader import preprocessors as steps

        resources: dict[str, Any] = {"metadata": {"path": str(scratch)}}

        def after(notebook: Any, *names: str) -> Any:
            notebook = copy.deepcopy(notebook)
            for name in names:
                step = getattr(steps, name)(config=self.config, log=silent_log())
                notebook, _ = step.preprocess(notebook, resources)
            return notebook

        notebook = self._read(path)
        try:
            # The header, the footer and autotests.yml are found from the course's folder.
            with chdir(self.root), warnings.catch_warnings(action="ignore"), _quiet_kernel():
                whole = self._upgraded(after(notebook, "IncludeHeaderFooter"))
                solved = after(whole, "InstantiateTests", "LockCells", "ClearOutput")
                kept = after(solved, "ClearSolutions", "CheckCellMetadata", "ComputeChecksums")
                released = after(kept, "ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums")
        except Exception as error:  # its steps raise many kinds
            cause = str(getattr(error, "evalue", error))[:500] or type(error).__name__
            raise UsageError(
                f"nbgrader cannot make a release of {path}: {cause}\n"
                "Correct the notebook, so that `nbgrader generate_assignment` accepts it."
            ) from None
        return Forms(solved, kept, released)

    def _read(self, path: Path) -> Any:
        """Read a notebook, and refuse it unless it is for Python."""
        import nbformat

        try:
            with warnings.catch_warnings(action="ignore"):
                notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
        except Exception as error:  # a damaged file can make the library fail in any way
            raise UsageError(
                f"{path} is not a valid notebook: {error}\nOpen it in Jupyter and save it again."
            ) from None
        kernel = notebook.metadata.get("kernelspec", {})
        language = kernel.get("language") or notebook.metadata.get("language_info", {}).get("name")
        if not language:
            language = "other" if OTHER_KERNELS.match(kernel.get("name", "")) else "python"
        if not language.lower().startswith("python"):
            raise UsageError(
                f"{path} is for the kernel {kernel.get('name', language)}. The kit grades only "
                "Python notebooks. Grade this assignment with `nbgrader autograde`."
            )
        notebook.metadata.kernelspec = nbformat.from_dict(
            {"name": "python3", "language": "python", "display_name": "Python 3"}
        )
        return notebook

    def _upgraded(self, notebook: Any) -> Any:
        """Bring the cell metadata of older versions of nbgrader up to date."""
        from nbgrader.nbgraderformat import MetadataValidator

        validator = MetadataValidator()
        validator.log = silent_log()
        return validator.upgrade_notebook_metadata(notebook)


@contextmanager
def _quiet_kernel() -> Iterator[None]:
    """Discard stderr, to which the kernel that AUTOTEST starts writes notices about itself."""
    usual = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(usual, 2)
        os.close(usual)


def silent_log() -> logging.Logger:
    log = logging.getLogger("autograder.nbgrader")
    log.disabled = True
    return log
