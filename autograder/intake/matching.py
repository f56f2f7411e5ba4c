"""Decides which of a student's files is which of the assignment's, or says that it cannot."""

import re
from collections.abc import Collection

from autograder.course import Assignment
from autograder.harness.spec import is_code
from autograder.intake.candidates import FEW_LINES, Candidate, Target, best
from autograder.intake.companions import Companions
from autograder.intake.contents import Contents
from autograder.intake.expected import Expected
from autograder.intake.modules import Modules
from autograder.intake.names import CODE, ends_with, has_name, stem
from autograder.intake.submission import (
    ASK_ABOUT_FILE,
    HAND_IN_AGAIN,
    HAND_IN_CODE,
    SAY_WHICH_FILE,
    Submission,
)


class Matcher:
    """Knows one assignment, and finds its files in any number of submissions."""

    needs_notebooks = False  # whether `match` needs whole notebooks, and not only their code

    def __init__(self, assignment: Assignment) -> None:
        self.expected = Expected(assignment)

    def match(self, contents: Contents, chosen: Collection[str] = ()) -> Submission:
        """Find the assignment's files in one submission. `chosen` are paths that staff named."""
        return Match(self.expected, contents, chosen).submission()

    def resembles(self, contents: Contents) -> bool:
        """Whether this looks like work for this assignment at all, finished or not."""
        return self.expected.resembles(contents)


class Match:
    """The choice of files in one submission."""

    def __init__(self, expected: Expected, contents: Contents, chosen: Collection[str]) -> None:
        self.expected = expected
        self.contents = contents
        self.chosen = [path for path in chosen if path in contents.files]
        self.modules = Modules(contents.files)
        self.result = Submission()
        self.own = [
            path
            for path in contents.files | contents.data
            if not expected.is_unchanged(path, contents.files.get(path))
        ]
        self.code = [path for path in self.own if CODE.search(path) and not self._is_given(path)]
        self.work: dict[str, Candidate] = {}
        self.used: set[str] = set()
        self.versions: set[str] = set()  # files that are some version of an assignment's file

    def submission(self) -> Submission:
        result = self.result
        questions = []
        for target in self.expected.targets:
            if question := self._choose_code(target):
                questions.append(question)
        if questions:
            return Submission(review=" ".join(questions), needs_file_choice=True)
        for name in self.expected.spec.files:
            if not is_code(name):
                self._choose_prose(name)
        result.assumed += [f"{problem}." for problem in self.contents.problems]
        self._add_companions()
        self._explain_what_is_missing()
        return result

    def _is_handed_back(self, path: str) -> bool:
        return ends_with(path, "VERSION") or self._is_given(path)

    def _is_given(self, path: str) -> bool:
        return any(ends_with(path, name) for name in self.expected.spec.given)

    def _choose_code(self, target: Target) -> str:
        """Take the work for one file, or return the question that a person must answer."""
        others = [name for name in self.expected.spec.files if name != target.name]
        taken = self.versions | {p for p in self.code if any(has_name(p, n) for n in others)}
        free = [Candidate(p, target, self.modules, taken) for p in self.code if p not in taken]
        likely = [each for each in free if each.is_likely] or self._saved_as_text(target, taken)
        named = [each for each in free if each.is_named]
        if named:  # then the `__init__.py` of its package is no other version of it
            likely = [each for each in likely if each.is_named or stem(each.path) != "__init__"]
        found = self._chosen_by_staff(target, likely + named, taken) or best(likely)
        self.versions |= {each.path for each in likely + named + found}
        if len(found) > 1:
            return f"Which is {target.name}: {' or '.join(sorted(each.path for each in found))}?"
        if found:
            self._take(found[0])
        elif named:
            # No file holds any work, so take the longest one that has the right name.
            self._take(min(named, key=lambda each: (-each.size, len(each.path))))
        return ""

    def _saved_as_text(self, target: Target, taken: Collection[str]) -> list[Candidate]:
        """Work with the wrong suffix, such as `ngram.txt` or `ngram.py.new`."""
        texts = [p for p in self.own if p in self.contents.files and not CODE.search(p)]
        if target.is_script:
            texts = [path for path in texts if stem(target.name) in stem(path)]
        texts = [p for p in texts if re.search(r"(?m)^(def|class|import) ", self.contents.files[p])]
        found = (Candidate(p, target, self.modules, taken) for p in texts if p not in taken)
        return [each for each in found if each.is_likely and not each.path.endswith(".md")]

    def _chosen_by_staff(
        self, target: Target, candidates: list[Candidate], taken: Collection[str]
    ) -> list[Candidate]:
        """The file that staff chose for this target, as a list of one, or an empty list."""
        if found := [each for each in candidates if each.path in self.chosen]:
            # The latest choice comes first.
            return [min(found, key=lambda each: self.chosen.index(each.path))]
        if any(each.is_likely for each in candidates) and len(self.expected.targets) > 1:
            return []
        # A file that shows no sign of any target is meant for the first one that lacks work.
        for path in self.chosen:
            seen_as = (Candidate(path, other, self.modules, ()) for other in self.expected.targets)
            if path in self.code and path not in taken and not any(c.is_likely for c in seen_as):
                return [Candidate(path, target, self.modules, taken)]
        return []

    def _take(self, work: Candidate) -> None:
        """Record a file as the student's work on its target."""
        name, result = work.target.name, self.result
        source = self.modules.source(work.path, for_notebook=name.endswith(".ipynb"))
        if work.path != name:
            result.assumed.append(f"Took {work.path} as {name}.")
        # Under the assignment's name it would import itself, so the two files become one.
        if base := self.modules.imported_by(work.path).get(name.rpartition(".")[0]):
            source = f"{self.modules.source(base)}\n{source}"
            result.assumed.append(f"It imports {base}, which was put in front of it.")
            self.used.add(base)
        self.used.add(work.path)
        self.work[name] = work
        result.paths[name] = work.path
        result.files[name] = source + self._missing_imports(work)

    def _missing_imports(self, work: Candidate) -> str:
        """Imports of the functions that it uses as `helper.function`, for the checks to find."""
        if work.target.is_script:
            return ""
        modules = {path: module for module, path in self.modules.imported_by(work.path).items()}
        lines = []
        for name in sorted(work.target.signs - work.signs - work.program.names):
            helper = work.helper_writing.get(name)
            if helper in modules and self.modules.program(helper).has_function(name):
                lines.append(f"\nfrom {modules[helper]} import {name}\n")
                self.result.assumed.append(f"Took {name} from {helper}.")
        return "".join(lines)

    def _choose_prose(self, name: str) -> None:
        """Take the text for a written answer. A person reads it, so all versions are joined."""
        files = self.contents.files
        stub_lines = _lines(self.expected.stubs[name])
        others = [other for other in self.expected.spec.files if other != name]
        texts, likely = [], []
        for path in self.own:
            if path not in files or CODE.search(path) or path in self.versions:
                continue
            if any(has_name(path, other) for other in others):
                continue
            texts.append(path)
            has_most_of_stub = len(stub_lines & _lines(files[path])) > len(stub_lines) / 2
            if stem(name) in stem(path) or has_most_of_stub:
                likely.append(path)
        written = [path for path in likely if _lines(files[path]) - stub_lines]
        chosen = [path for path in self.chosen if path in texts]
        found = chosen or written or likely[:1]
        found.sort(key=lambda path: (not has_name(path, name), len(path)))
        self.versions.update(likely, found)
        distinct: dict[str, str] = {}
        for path in found:
            distinct.setdefault(files[path], path)
        if distinct:
            self.result.paths[name] = found[0]
            self.result.files[name] = "\n\n".join(distinct)
            self.used.update(distinct.values())
            self.result.assumed += [f"Took {p} as {name}." for p in distinct.values() if p != name]

    def _add_companions(self) -> None:
        """Add the student's own modules and data, and list the files that are not used."""
        result, expected = self.result, self.expected
        # A file with some of the work in it is a helper, not a rival, if the work imports it.
        helpers = {helper for work in self.work.values() for helper in work.helpers}
        rivals = self.versions - helpers
        spare = []
        for path in self.own:
            if path in self.used or path in rivals:
                continue
            is_own_helper = path in helpers and not self._is_given(path)
            if is_own_helper or not expected.is_from_course(path):
                spare.append(path)
        if self.work:
            companions = Companions(
                self.contents, self.modules, result.paths, spare, expected.spec.read_by_checks
            )
            result.files |= companions.files
            result.data = companions.data
            self.used |= companions.used
            left = [path for path in self.contents.others if not expected.is_from_course(path)]
            if needed := [path for path in left if companions.references.names(path)]:
                result.doubt = (
                    f"The code may need {needed[0]}, which was too large or not stored. "
                    f"{ASK_ABOUT_FILE}"
                )
        if self.contents.problems:
            problem = self.contents.problems[0]
            result.doubt = f"Some of the work could not be read. {problem}. {ASK_ABOUT_FILE}"
        result.unused = [path for path in self.own if path not in self.used]
        result.unused += [p for p in self.contents.others if not self._is_handed_back(p)]

    def _explain_what_is_missing(self) -> None:
        """Say why a file was not found, and ask for review if nothing can be graded."""
        result = self.result
        for target in self.expected.targets:
            work = self.work.get(target.name)
            if work and (work.is_started or work.path in self.chosen):
                continue
            if self.contents.problems:
                result.absent[target.name] = self._why_unusable(target.name)
            elif found := ", ".join(self._may_hold(target)):
                state = "No task is written in" if work else "There is no"
                result.absent[target.name] = (
                    f"{state} {target.name}. Found: {found}. {SAY_WHICH_FILE}"
                )
            elif not work:
                result.assumed.append(f"{target.name} was not handed in.")
        if self.work.keys() <= result.absent.keys():
            self._ask_for_review("There is no code.")

    def _ask_for_review(self, otherwise: str) -> None:
        """Give the first reason why a file is absent, or else list what was handed in."""
        if self.result.absent:
            self.result.review = next(iter(self.result.absent.values()))
        elif found := ", ".join([*self.contents.files, *self.contents.others]):
            self.result.review = f"{otherwise} Found: {found}. {HAND_IN_CODE}"

    def _why_unusable(self, name: str) -> str:
        return f"There is no usable {name}. {self.contents.problems[0]}. {HAND_IN_AGAIN}"

    def _may_hold(self, target: Target) -> list[str]:
        """The files in which a person should look for work that was not found."""
        work = self.work.get(target.name)
        found = []
        # The work for two files may have been put into one. That is not so if a script was
        # handed in and a module only names its data, as modules often do to try things out.
        if not (work and target.is_script):
            others = (each.path for each in self.work.values() if each is not work)
            found += [p for p in others if Candidate(p, target, self.modules, ()).own_signs]
        is_any_started = any(each.is_started for each in self.work.values())
        for path in self.result.unused:
            is_course_data = self.expected.is_from_course(path) and path not in self.code
            if path in self.versions or (is_course_data and not ends_with(path, "README.md")):
                continue
            has_work = path in self.code and (
                len(self.modules.program(path).new_lines(target.stub)) > FEW_LINES
            )
            if has_work or not work or not is_any_started:
                found.append(path)
        return found


def _lines(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.split("\n")} - {""}
