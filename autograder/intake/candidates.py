"""Chooses the student's file for one code file of the assignment, by what is written in each."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from autograder.harness.spec import Spec
from autograder.intake.modules import Modules
from autograder.intake.names import has_name, original_name, stem
from autograder.intake.programs import Line, Program, fingerprint

# Words with which a student says that a file is not the one to grade.
SET_ASIDE = {"old", "backup", "bak", "orig", "draft", "scratch", "checkpoint", "tmp", "temp"}
FEW_LINES = 3


class Target:
    """One code file of the assignment, and the signs of work on it.

    The signs are the names that its items define. A script has none, so it is known by the data
    files that it reads and writes.
    """

    def __init__(self, name: str, spec: Spec, stub: str, data_names: set[str]) -> None:
        self.name = name
        self.stub = Program(stub)
        items = [item for item in spec.items if item.file == name]
        defines = {defined.rpartition(".")[2] for item in items for defined in item.defines}
        self.is_script = not defines
        self.signs = defines or data_names
        self.has_notes = any(item.manual for item in items)
        nothing = Program("")
        self.stub_functions = {f for f in self.stub.bodies if not self.stub.writing(f, nothing)}


@dataclass(eq=False)
class Candidate:
    """One of the student's files, seen as possible work on a target."""

    path: str
    target: Target
    modules: Modules
    taken: Collection[str]  # the files that are other files of the assignment

    @cached_property
    def program(self) -> Program:
        return self.modules.program(self.path)

    @cached_property
    def helpers(self) -> list[str]:
        return self.modules.helpers(self.path, self.taken)

    @cached_property
    def is_named(self) -> bool:
        return has_name(self.path, self.target.name)

    @cached_property
    def is_set_aside(self) -> bool:
        """Whether its name marks it as a draft or a backup."""
        words = re.findall(r"[a-z]+", original_name(self.path).lower())
        return not self.is_named and not SET_ASIDE.isdisjoint(words)

    @cached_property
    def own_signs(self) -> set[str]:
        """The signs of work in this file itself."""
        target, program = self.target, self.program
        if not target.is_script:
            return {name for name in target.signs if program.writing(name, target.stub)}
        if not program.runs_something:
            return set()
        return target.signs & program.path_parts

    @cached_property
    def programs(self) -> list[Program]:
        """Its own program, and those of its helpers."""
        return [self.program, *(self.modules.program(helper) for helper in self.helpers)]

    @cached_property
    def signs(self) -> set[str]:
        """The signs of work in this file, and those that it takes from its helpers."""
        found = set(self.own_signs)
        if self.target.is_script:
            for program in self.programs:
                found |= self.target.signs & program.path_parts
            return found
        for module, names in self.program.imports:
            if self.modules.imported_by(self.path).get(module) in self.helpers:
                imported = self.helper_writing.keys() if "*" in names else set(names)
                found |= (imported & self.helper_writing.keys()) - self.program.names
        return found

    @cached_property
    def helper_writing(self) -> dict[str, str]:
        """For each of the target's names that a helper writes, that helper."""
        return {
            name: helper
            for helper in reversed(self.helpers)
            for name in self.target.signs
            if self.modules.program(helper).writing(name, self.target.stub)
        }

    @cached_property
    def size(self) -> int:
        """How many lines of work it and its helpers add to the stub."""
        return sum(len(program.new_lines(self.target.stub)) for program in self.programs)

    @cached_property
    def is_finished(self) -> bool:
        """Whether a script calls none of the stub's functions that are still unwritten."""
        program = self.program
        kept = self.target.stub_functions & program.bodies.keys()
        return not any(program.calls(f) for f in kept if not program.writing(f, self.target.stub))

    @cached_property
    def is_started(self) -> bool:
        if not self.target.is_script:
            return bool(self.signs)
        return self.size > FEW_LINES or (self.size > 0 and self.is_finished)

    @cached_property
    def is_likely(self) -> bool:
        """Whether it holds work, and that work is on this target."""
        if not self.is_started:
            return False
        if not self.target.is_script or stem(self.target.name) in stem(self.path):
            return True
        return len(self.signs) >= len(self.target.signs) / 3

    @cached_property
    def code(self) -> list[str]:
        """Fingerprints that are equal for the same code, such as a notebook and its export."""
        own = self.program.fingerprint
        if not self.target.is_script:
            own = fingerprint(_without_trials(self.program.lines, self.target.name))
        return [own, *(self.modules.program(helper).fingerprint for helper in self.helpers)]


def best(candidates: list[Candidate]) -> list[Candidate]:
    """The candidates that no other is clearly better than. Of several, a person must choose."""
    distinct: list[Candidate] = []
    for candidate in sorted(candidates, key=_preference):
        if all(candidate.code != other.code for other in distinct):
            distinct.append(candidate)
    unbeaten = [
        candidate
        for candidate in distinct
        if not any(_beats(other, candidate) for other in distinct if other is not candidate)
    ]
    return unbeaten or distinct


def _without_trials(lines: list[Line], name: str) -> Iterator[Line]:
    """Leave out what only shows results, and what does not run when checks import the file."""
    is_trial = False
    for line in lines:
        if not line.indent:
            is_main = line.key.startswith("if__name__==") and name.endswith(".py")
            is_trial = is_main or line.text.startswith(("print(", "display(", "check(", "assert "))
        if not is_trial:
            yield line


def _preference(candidate: Candidate) -> tuple[int, bool, int, str]:
    """A sort key for files with the same code. Comments count where a person marks them."""
    text = candidate.modules.files[candidate.path]
    words = len(text.split()) if candidate.target.has_notes else 0
    return -words, not candidate.is_named, len(candidate.path), candidate.path


def _beats(one: Candidate, other: Candidate) -> bool:
    """Whether `one` is clearly more likely than `other` to be the work to grade."""
    if other.path in one.helpers:
        return _is_main(one, helper=other)
    if one.path in other.helpers:
        return not _is_main(other, helper=one) and (one.is_named or not other.own_signs)
    if other.is_set_aside and not one.is_set_aside and one.signs >= other.signs:
        return one.is_finished or not one.target.is_script
    if one.is_set_aside and other.is_named:
        return False
    if one.target.is_script:
        return _is_fuller_script(one, other)
    return _is_fuller_module(one, other)


def _is_main(importer: Candidate, helper: Candidate) -> bool:
    """Whether the importing file is the work, rather than a trial of the file that it imports."""
    if importer.is_named:
        return True
    if helper.target.is_script and not helper.program.runs_something:
        return True
    if helper.target.is_script and helper.is_named:
        return False
    return not importer.own_signs <= helper.own_signs


def _is_fuller_module(one: Candidate, other: Candidate) -> bool:
    """Whether `one` has all the work of `other` and more, so that it can replace it."""
    if not one.signs > other.signs:
        return False
    if not other.is_named or len(other.signs) <= len(one.signs) / 2:
        return True
    # The file with the right name is far along, so where it differs it may be the later version.
    stub = one.target.stub
    return all(
        one.program.writing(name, stub) == other.program.writing(name, stub)
        for name in other.own_signs
    )


def _is_fuller_script(one: Candidate, other: Candidate) -> bool:
    """Whether the script `one` is clearly further along than `other`."""
    if not other.is_finished and one.size > other.size:
        is_well_ahead = one.is_finished or one.size > 2 * other.size
        return is_well_ahead and one.signs >= other.signs
    if one.signs and not other.signs:
        return one.is_finished
    # Two scripts under other names may be two halves of the work, so neither is dropped.
    return one.is_named and one.signs > other.signs and one.size >= other.size
