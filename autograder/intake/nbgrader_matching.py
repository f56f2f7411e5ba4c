"""Finds the notebooks of an nbgrader assignment in a submission, whatever they are called."""

from collections.abc import Collection
from dataclasses import dataclass

from autograder.course.existing import ExistingAssignment
from autograder.harness.notebook import CELL, exported_text, is_notebook
from autograder.intake import nbgrader_cells as cells
from autograder.intake.candidates import Candidate, Target
from autograder.intake.contents import Contents
from autograder.intake.matching import Match, Matcher
from autograder.intake.names import has_name
from autograder.intake.submission import SAY_WHICH_FILE, Submission

MIN_KNOWN = 0.3  # the share of the released cells that a notebook under another name must have


class NotebookMatcher(Matcher):
    """A `Matcher` that knows notebooks by their cells."""

    needs_notebooks = True

    def __init__(self, assignment: ExistingAssignment) -> None:
        super().__init__(assignment)
        self.assignment = assignment
        self.released = released_cells(assignment)

    def match(self, contents: Contents, chosen: Collection[str] = ()) -> Submission:
        return _NotebookMatch(self, contents, chosen).submission()

    def resembles(self, contents: Contents) -> bool:
        has_notebook = any(is_notebook(name) for name in self.match(contents).paths)
        return has_notebook or super().resembles(contents)


def released_cells(assignment: ExistingAssignment) -> dict[str, list[cells.Cell]]:
    """The cells of each notebook as students got it."""
    paths = {name: assignment.folder / name for name in assignment.spec.files if is_notebook(name)}
    return {name: cells.cells_of(path.read_text("utf-8")) for name, path in paths.items()}


def own_cells(contents: Contents, path: str) -> list[cells.Cell]:
    """The cells of one of the student's files, which may be a notebook or a script."""
    text = contents.files[path]
    code = text if text.startswith(CELL) else exported_text(text)
    return cells.cells_of(contents.notebooks.get(path, "")) or cells.code_cells(code)


@dataclass
class _Version:
    """One of the student's files, seen as one of the assignment's notebooks."""

    path: str
    cells: list[cells.Placed]
    answers: dict[str, str]  # those that are written


class _NotebookMatch(Match):
    def __init__(
        self, matcher: NotebookMatcher, contents: Contents, chosen: Collection[str]
    ) -> None:
        super().__init__(matcher.expected, contents, chosen)
        self.matcher = matcher
        self.cells = {path: own_cells(contents, path) for path in self.code}
        self.meant_as = {path: self._notebook_meant_by(path) for path in self.code}

    def _notebook_meant_by(self, path: str) -> str:
        """The released notebook that a file is a version of, or "".

        Its cells count more than its name, since a student may have mixed up the names.
        """
        released = self.matcher.released
        named = next((name for name in released if has_name(path, name)), "")
        if len(released) == 1 and named:
            return named
        known = {
            name: len(cells.matches(original, self.cells[path])) / max(len(original), 1)
            for name, original in released.items()
        }
        best = max(known, key=lambda name: (known[name], name == named))
        is_clear = known[best] >= MIN_KNOWN and known[best] > 2 * known.get(named, 0)
        return best if is_clear else named

    def _choose_code(self, target: Target) -> str:
        name = target.name
        if not is_notebook(name):
            self.versions |= {path for path, meant in self.meant_as.items() if meant}
            return super()._choose_code(target)
        paths = [path for path in self.code if self.meant_as[path] == name]
        self.versions.update(paths)
        chosen = [p for p in self.chosen if p in paths or (not paths and self._is_spare(p))]
        if chosen:
            paths = chosen[:1]
        versions = [self._version(name, path) for path in paths]
        best = _fullest(versions, name)
        if len(best) > 1:
            return f"Which is {name}: {' or '.join(sorted(each.path for each in best))}?"
        if best:
            self._take_notebook(target, best[0])
        return ""

    def _is_spare(self, path: str) -> bool:
        return path in self.cells and not self.meant_as[path] and path not in self.used

    def _version(self, name: str, path: str) -> _Version:
        joined = cells.joined(self.matcher.released[name], self.cells[path])
        answers = {id: text for id, text in cells.written_answers(joined).items() if text}
        return _Version(path, joined, answers)

    def _take_notebook(self, target: Target, version: _Version) -> None:
        name, path, result = target.name, version.path, self.result
        if path != name:
            result.assumed.append(f"Took {path} as {name}.")
        deleted = [cell.released for cell in version.cells if cell.released and not cell.own]
        if count := len([cell for cell in deleted if cells.is_test(cell)]):
            result.assumed.append(f"Put back the missing test cells of {name}: {count}.")
        self.used.add(path)
        self.work[name] = Candidate(path, target, self.modules, ())
        result.paths[name], result.files[name] = path, cells.as_text(version.cells)
        assignment = self.matcher.assignment
        for item in assignment.spec.items:
            if item.manual and item.file == name:
                cell = assignment.reading.questions[item.id].cell
                result.answers[item.id] = version.answers.get(cell, "")

    def _explain_what_is_missing(self) -> None:
        result = self.result
        unknown = [p for p in result.unused if p in self.cells and p not in self.versions]
        for name in self.expected.spec.files:
            if name in self.work:
                continue
            manual = (i for i in self.expected.spec.items if i.manual and i.file == name)
            result.answers |= {item.id: "" for item in manual}
            if self.contents.problems:
                result.absent[name] = self._why_unusable(name)
            elif unknown:
                found = ", ".join(unknown)
                result.absent[name] = f"There is no {name}. Found: {found}. {SAY_WHICH_FILE}"
            else:
                result.assumed.append(f"{name} was not handed in.")
        if not self.work:
            self._ask_for_review("There is no notebook.")


def _fullest(versions: list[_Version], name: str) -> list[_Version]:
    """The versions that no other one is clearly ahead of. With several, a person must choose."""

    def preference(version: _Version) -> tuple[int, bool, int]:
        return -len(version.answers), version.path != name, len(version.path)

    ordered = sorted(versions, key=preference)
    if not ordered:
        return []
    first = ordered[0]
    if first.path == name:
        return [first]  # it is the one that nbgrader would take, and no other has more answers
    # Another version matters only if it has an answer that the first one does not have.
    rivals = [other for other in ordered[1:] if not other.answers.items() <= first.answers.items()]
    return [first, *rivals]
