"""Writes "Try it" for a failed check: lines that a student can run to see the same result."""

import os
from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.harness.checking.freezing import Large
from autograder.harness.checking.results import Problem
from autograder.harness.checking.retyping import IMPORT_NUMPY, Writer
from autograder.harness.checking.showing import clip, show
from autograder.harness.checking.side_effects import DRAWING, READING, WRITING, Effects, effects_of
from autograder.harness.checking.transcript import MAX_STEPS, NEXT, STDIN, Step, Variable
from autograder.harness.protocol.sources import is_code, source_text

if TYPE_CHECKING:
    from autograder.harness.checking.session import Session

MAX_INLINE = 200  # characters; a longer argument gets a line of its own
MAX_TEXT = 50_000  # characters in all the lines, or in all the files of a script
MAX_FILES = 50
MAX_COMBINED = 6  # calls of one function that are shown together
OUTLINE_LINES = 12
OUTLINE_FILES = 4
NO_VALUE: Any = object()


class TryIt:
    """Builds the "Try it" lines of one failed check.

    Create it as soon as the check has ended. Explaining the failure may call student code again.
    """

    def __init__(self, session: "Session") -> None:
        self.session = session
        self.transcript = transcript = session.transcript
        self.last, self.last_answered = transcript.last, transcript.last_answered
        self.results = {step: v for step, v in transcript.results if type(v) is not Large}
        if transcript.results and type(transcript.results[-1][1]) is Large:
            self.results[transcript.results[-1][0]] = session.state.last_value
        self.writer = Writer(transcript.variable)
        self.words: dict[Step, list[str]] = {}  # the code for the values of each chosen step
        self.caveats: list[str] = []
        self.input_numbers = count(1)

    def add_to(self, problem: Problem) -> None:
        """Fill in the calls of a problem, and the value that they give."""
        source = self._source_of(problem)
        last = source or self._last_relevant_step(problem)
        if last is None:
            return
        if last.inputs is not None:
            problem.calls, problem.inputs = [last.template.format()], self._inputs(last)
        else:
            problem.calls = self._lines(last, is_combined=problem.kind == "wrong" and not source)
            if problem.error and problem.error.on_import:
                self.caveats.append("The error comes earlier, when your code is run from the top.")
        if self.writer.obstacle:
            problem.is_outline = True
            problem.calls = [clip(line, 400) for line in problem.calls[-OUTLINE_LINES:]]
            self.caveats = [f"The check used {self.writer.obstacle}, so this is only an outline."]
        problem.caveat = " ".join(self.caveats)
        if problem.kind != "wrong":
            return
        value = self.results.get(last, NO_VALUE)
        returned = "" if value is NO_VALUE else show(value)
        if problem.actual != returned:
            problem.compared = problem.actual
            problem.actual = "" if value is None else returned

    def _source_of(self, problem: Problem) -> Step | None:
        """The step that gave the very value which the check has judged, if one did."""
        if problem.kind == "wrong" and problem.actual and not problem.error:
            for step, value in reversed(self.results.items()):
                if show(value) == problem.actual:
                    return step
        return None

    def _last_relevant_step(self, problem: Problem) -> Step | None:
        """The last step, or the last call if that step only set, deleted or fetched a name."""
        last = self.last
        if last and last.is_incidental and not (last.error and last.error is problem.error):
            return self.last_answered or last
        return last

    def _lines(self, last: Step, is_combined: bool) -> list[str]:
        """The lines of code that repeat the `last` step, after the steps that it needs."""
        effects = self._effects()
        self._choose([last], last)
        self._choose_related(last, effects, is_combined)
        reached = effects.reached_from(name for step in self.words for name in step.names())
        is_random = bool(reached & DRAWING)
        lines = []
        if kept := reached & effects.kept:
            name = min(kept).lstrip(".")
            lines.append(f"# Earlier calls matter, since your code keeps values in {name}.")
            self._choose_calls_since(0, last)
        elif is_random:
            self._choose_calls_since(self.transcript.first_number, last)
        self._choose_files(last)
        steps = sorted(self.words, key=lambda step: step.number)
        seeds = self._seeds(reached, effects.packages) if is_random else []
        for step in steps:
            if step.callee and step.number > self.transcript.first_number:
                lines += seeds
                seeds = []
            lines += self._statements(step, step is last)
        reads_files = not last.callee or bool(reached & (READING | effects.variables))
        self._note_surroundings(reads_files)
        if sum(map(len, lines)) > MAX_TEXT:
            self._use_outline("values that are too large to show")
        imports = [line for line in self.writer.imports if line]
        return [*sorted(imports, key=lambda line: (line.startswith("from"), line)), *lines]

    def _choose(self, steps: Iterable[Step], last: Step) -> None:
        """Take these steps, and all that has shaped the objects which they name."""
        pending, seen = list(steps), set[Variable]()
        while pending and not (self.writer.obstacle and len(self.words) > OUTLINE_LINES):
            step = pending.pop()
            if step in self.words or step.number > last.number:
                continue
            self.writer.named = [step.result] if step.result else []
            self.words[step] = [self.writer.code(self._portable(value)) for value in step.values]
            for variable in self.writer.named:
                while variable and variable not in seen:
                    seen.add(variable)
                    pending += variable.history.steps
                    if variable.history.lost_until:
                        self._use_outline(f"more than {MAX_STEPS} calls")
                    if not variable.is_known:
                        self._use_outline(f"{variable.name}, which cannot be made again here")
                    variable = variable.owner

    def _choose_related(self, last: Step, effects: Effects, is_combined: bool) -> None:
        """Take this check's calls that write files, and any that it may have judged together."""
        first = self.transcript.first_number
        calls = [
            step for step in self.transcript.calls.steps if step.callee and step.number > first
        ]
        alike = [step for step in calls if step.callee == last.callee]
        if is_combined and len(alike) <= MAX_COMBINED:
            self._choose(alike, last)
        for name in dict.fromkeys(step.callee for step in calls):
            if effects.reached_from([name]) & WRITING:
                self._choose([step for step in calls if step.callee == name], last)

    def _choose_calls_since(self, number: int, last: Step) -> None:
        calls = self.transcript.calls
        if calls.lost_until > number:
            self.caveats.append("Earlier calls are left out, so your result may differ.")
        else:
            self._choose((step for step in calls.steps if step.number > number), last)

    def _choose_files(self, last: Step) -> None:
        """Write the files that this check wrote, and those of earlier ones that it names."""
        words = {word for step_words in self.words.values() for word in step_words}
        for name, step in self.transcript.files.items():
            if step.number > self.transcript.first_number or repr(name) in words:
                self._choose([step], last)

    def _effects(self) -> Effects:
        files = self.session.workspace.files
        return effects_of(tuple(data for name, data in files.items() if is_code(name)))

    def _seeds(self, reached: set[str], packages: set[str]) -> list[str]:
        """The lines that seed the random generators as every check does."""
        self.caveats.append("Your code draws random numbers, so your result may differ.")
        lines = []
        if "random" in reached:
            self.writer.imports.add("import random")
            lines.append("random.seed(0)")
        if {"random", "numpy"} <= reached and "numpy" in packages:
            self.writer.imports.add(IMPORT_NUMPY)
            lines.append("np.random.seed(0)")
        if "torch" in reached and "torch" in packages:
            self.writer.imports.add("import torch")
            lines.append("torch.manual_seed(0)")
        return lines

    def _statements(self, step: Step, is_last: bool) -> list[str]:
        """The line for a step, after one for each long argument."""
        lines, words = [], list(self.words[step])
        for index, word in enumerate(words):
            if step.callee and len(word) > MAX_INLINE and not self.writer.obstacle:
                words[index] = f"my_input{next(self.input_numbers)}"
                lines.append(f"{words[index]} = {word}")
        line = step.template.format(*words).lstrip(".")  # a notebook's module has no name
        if step.template == NEXT and step.times > 1:
            line = f"[{line} for _ in range({step.times})][-1]"
        if step.result:
            line = f"{step.result.name} = {line}"
        if step.error and not is_last:
            self.writer.imports.add("from contextlib import suppress")
            line = f"with suppress(Exception): {line}"
        return [*lines, line]

    def _portable(self, value: Any) -> Any:
        """A path on the grading machine becomes one in the student's folder, if there is one."""
        is_path = type(value) is str or issubclass(type(value), Path)
        if not is_path or not os.path.isabs(value):
            return value
        public = self.session.places.folders[0]
        if str(value).startswith(public):
            return type(value)(Path(Path(public).name, str(value).removeprefix(public)).as_posix())
        made = str(self.session.workspace.made_folder or public)
        if str(value).startswith((made, *self.session.places.folders)):
            self._use_outline("a file of its own")
            return type(value)(Path(value).name)
        return value

    def _note_surroundings(self, reads_files: bool) -> None:
        """Say what else the check has arranged, which the lines do not."""
        session, transcript = self.session, self.transcript
        if transcript.has_patches:
            self._use_outline("stand-ins for some functions")
        elif session.guard.uses and reads_files:
            self.caveats.append("The check also used files of its own, so your result may differ.")
        others = [n for n in session.workspace.written if n not in transcript.files and n[0] != "."]
        if others and reads_files:
            self.caveats.append(
                f"The check put its own {', '.join(others[:OUTLINE_FILES])} in place of yours. "
                "What depends on them will differ when you run this."
            )

    def _inputs(self, script: Step) -> dict[str, str]:
        """The files that a script was given, as text. They are shortened if they are too large."""
        files = script.inputs or {}
        if script.template.removeprefix("python ") in files:
            self._use_outline("a script of its own")
        sizes = [len(data) for data in files.values()]
        is_small = len(files) <= MAX_FILES and sum(sizes) <= MAX_TEXT
        if self.writer.obstacle or not is_small or not all(map(_is_text, files.values())):
            self._use_outline(f"{len(files)} files that cannot be shown in full")
            first = islice(files.items(), OUTLINE_FILES)
            return {name: clip(_text(data[:2000]), 700) for name, data in first}
        if files and STDIN not in files:
            self.caveats.append(
                "Run it in a copy of your folder, with the given files as its data."
            )
        return {name: _text(data) for name, data in files.items()}

    def _use_outline(self, obstacle: str) -> None:
        """Record why the lines can only be an outline."""
        self.writer.obstacle = self.writer.obstacle or obstacle


def _text(data: str | bytes) -> str:
    return data if isinstance(data, str) else source_text(data)


def _is_text(data: str | bytes) -> bool:
    return isinstance(data, str) or data.decode(errors="ignore").encode() == data
