"""What one assignment expects in a submission, and what it handed out itself."""

import re
from pathlib import PurePath

from autograder.course import Assignment
from autograder.course.existing import ExistingAssignment
from autograder.files import decode_text
from autograder.harness.spec import is_code
from autograder.intake.candidates import Target
from autograder.intake.contents import Contents
from autograder.intake.modules import Modules
from autograder.intake.names import ends_with, has_name
from autograder.intake.programs import Program

HANDOUT_FILES = ("README.md", "test.py", "conftest.py")
FILE_NAME = re.compile(r"\w[\w-]*\.[a-z]{2,5}")


class Expected:
    """The files that students must hand in, and those that come from the course."""

    def __init__(self, assignment: Assignment) -> None:
        self.spec = spec = assignment.spec
        self.stubs = {name: assignment.stub(name) for name in spec.files}
        self.goes_by_name = assignment.home is not None  # nothing else may be known of the work
        folder = assignment.folder
        given = {n: (folder / n).read_bytes() for n in HANDOUT_FILES if (folder / n).is_file()}
        self.handout = given | assignment.given
        data_names = _data_names(assignment)
        self.course_files = set(spec.data).union(*data_names.values())
        if isinstance(assignment, ExistingAssignment):
            # Data that lies beside the solution, and is not given, is the student's to hand in.
            self.course_files -= {PurePath(n).name.lower() for n in assignment.reference_files()}
            paths = [*assignment.reading.large_files, *assignment.reading.links]
            self.course_files |= {path.rpartition("/")[2] for path in paths}
        targets = []
        for name, own in data_names.items():
            shared = (names for other, names in data_names.items() if other != name)
            targets.append(Target(name, spec, self.stubs[name], own.difference(*shared)))
        # Modules first: what they define tells them apart, and scripts then get what is left.
        self.targets = sorted(targets, key=lambda target: target.is_script)

    def resembles(self, contents: Contents) -> bool:
        """Whether a submission looks like work for this assignment.

        A file's name alone does not count, since two assignments may use the same one.
        """
        modules = Modules(contents.files)
        programs = {path: modules.program(path) for path in modules.paths}
        defined = {name for program in programs.values() for name in program.names}
        named = {part for program in programs.values() for part in program.path_parts}
        for target in self.targets:
            signs = target.signs & (named if target.is_script else defined)
            if len(signs) > len(target.signs) / 3:
                return True
            for path, program in programs.items():
                if has_name(path, target.name):
                    is_from_stub = len(program.keys & target.stub.keys) > len(target.stub.keys) / 2
                    has_signs = not target.signs or len(signs) > len(target.signs) / 5
                    if is_from_stub or has_signs or self.goes_by_name:
                        return True
        return False

    def is_from_course(self, path: str) -> bool:
        """Whether the course brings its own file of this name, or expects a program to write it."""
        if any(ends_with(path, name) for name in self.handout) or ends_with(path, "VERSION"):
            return True
        return any(has_name(path, name) for name in self.course_files if "/" not in name)

    def is_unchanged(self, path: str, text: str | None) -> bool:
        """Whether this is a file of the handout that the student only sent back."""
        if ends_with(path, "VERSION"):
            return True
        originals = (data for name, data in self.handout.items() if ends_with(path, name))
        return any(text == decode_text(data) for data in originals)


def _data_names(assignment: Assignment) -> dict[str, set[str]]:
    """For each code file, the data files and folders that its reference names, in lower case."""
    data = {name.lower() for name in assignment.spec.data}
    names = {}
    for file, source in assignment.reference().items():
        if is_code(file):
            parts = Program(source).path_parts
            names[file] = {part for part in parts if part in data or FILE_NAME.fullmatch(part)}
    return names
