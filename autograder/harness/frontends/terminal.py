"""`python test.py`: the public checks on a student's own machine."""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from autograder.harness import notebook
from autograder.harness.checking.local import SPARES_FOR_A_STUDENT, LocalLauncher
from autograder.harness.checking.process import Launcher
from autograder.harness.checking.results import ItemResult, Problem
from autograder.harness.checking.showing import clip
from autograder.harness.frontends.direction import PROMPT, as_plain_text
from autograder.harness.frontends.own_files import read_work
from autograder.harness.protocol.messages import Error
from autograder.harness.protocol.sources import source_text
from autograder.harness.spec import Handout, Item, UsageError

MAX_INPUTS = 4


class Checked(NamedTuple):
    items: list[Item]
    results: dict[str, ItemResult]
    skipped: list[Error]  # the top-level statements that failed

    @property
    def has_passed(self) -> bool:
        return all(result.passed for result in self.results.values())


def main(folder: Path) -> int:
    """Run `python test.py` in a handout's folder, and return its exit status."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        handout = Handout(folder)
        automatic = handout.spec.automatic
        names = {name: item for item in automatic for name in (item.id, item.test)}
        parser = argparse.ArgumentParser(description=f"Check your work: {handout.spec.title}.")
        parser.add_argument("--test", default="all", choices=["all", *names])
        chosen = parser.parse_args().test
        if not handout.released:
            handout.link_data(handout.folder)
        items = automatic if chosen == "all" else [names[chosen]]
        files = read_work(handout)
        with closing(LocalLauncher(handout, SPARES_FOR_A_STUDENT)) as launcher:
            checked = check(handout, files, launcher, items)
        print(as_plain_text(report(handout, files, checked)))
        return 0 if checked.has_passed else 1
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def check(
    handout: Handout, files: dict[str, bytes], launcher: Launcher, items: list[Item]
) -> Checked:
    """Run the public checks of some items, and look for the libraries that they ban."""
    # These are imported late, so that the student's process starts while pytest loads.
    from autograder.harness.bans.reviews import ban_reviews
    from autograder.harness.checking.hints import read_hints
    from autograder.harness.checking.items import Runner
    from autograder.harness.checking.session import Session
    from autograder.harness.checking.suite import Suite
    from autograder.harness.checking.workspace import Workspace

    with closing(Suite(handout.spec, handout.folder / "checks")) as suite:
        session = Session(Workspace(handout.spec, files, launcher), suite.places)
        results, skipped = Runner(suite, read_hints(handout.folder)).run(session, items)
    for id, reason in ban_reviews(handout.spec, items, files, session.workspace.uses).items():
        results[id].review = reason
    return Checked(items, results, skipped)


def report(handout: Handout, files: dict[str, bytes], checked: Checked) -> str:
    """The text for a student: skipped statements, failed items and a summary."""
    items, results, skipped = checked
    lines = []
    for error in skipped:
        lines.append(f"Note: {place(error, files)} failed as the file loaded. {error}")
        lines.append("It was skipped, which costs nothing unless a task needs its result.\n")
    for item in items:
        if not results[item.id].passed and not results[item.id].is_unwritten:
            lines.append(_item_text(item.test, results[item.id], files))
    return "\n".join([*lines, *_summary(handout, items, results)])


def _summary(handout: Handout, items: list[Item], results: dict[str, ItemResult]) -> list[str]:
    lines = ["Summary"]
    if (version := handout.folder / "VERSION").exists():
        lines = [f"Summary, for handout version {version.read_text().strip()}"]
    lines += [f"  {item.test:<22}{_verdict(results[item.id])}" for item in items]
    if len(items) > 1:
        for item in handout.spec.items:
            if item.manual:
                note = f"not checked here: a person marks it, in {item.file}"
                lines.append(f"  {item.test:<22}{note}")
    passed = sum(result.passed for result in results.values())
    lines.append(f"{passed} of {len(items)} items pass the public checks.")
    if len(items) - passed > 1:
        lines.append(
            "Start with the first: later ones may build on it. A mistake costs points only once."
        )
    return lines


def place(error: Error, files: dict[str, bytes]) -> str:
    """Name the line of an error, as a student would look for it."""
    source = source_text(files.get(error.file, b""))
    return notebook.place(error.file, error.line, source) if error.file else "a statement"


def describe(problem: Problem, files: dict[str, bytes]) -> str:
    """The text for one failed check."""
    parts = [problem.message, *(PROMPT + call for call in problem.calls)]
    if problem.caveat:
        parts.append(f"({problem.caveat})")
    inputs = list(problem.inputs.items())
    for name, text in inputs[:MAX_INPUTS]:
        parts += [f"{name} was:", indent(clip(text.strip("\n"), 200), "    ")]
    if others := [name for name, _ in inputs[MAX_INPUTS:]]:
        parts.append(f"It was also given {clip(', '.join(others), 200)}")
    fields = {"expected": problem.expected, "actual": problem.actual}
    if problem.compared:
        fields = {"actual": problem.actual, "expected": problem.expected, "found": problem.compared}
    fields["difference"] = problem.first_difference
    parts += [f"{label + ':':<12}{value}" for label, value in fields.items() if value]
    if error := problem.error:
        lines = source_text(files.get(error.file, b"")).split("\n")
        if 0 < error.line <= len(lines):
            parts += [f"{place(error, files)}:", f"    {lines[error.line - 1].strip()}"]
        parts.append(str(error))
    if problem.chatter.strip():
        parts += ["The end of what it printed:", indent(problem.chatter.strip("\n"), "    ")]
    return "\n".join(parts)


def describe_item(name: str, result: ItemResult, files: dict[str, bytes]) -> str:
    """An item's result, for wherever only plain text can be shown."""
    return as_plain_text(_item_text(name, result, files))


def _item_text(name: str, result: ItemResult, files: dict[str, bytes]) -> str:
    """The first failure in full, and the others by their titles."""
    failed = [(outcome.title, outcome.problem) for outcome in result.outcomes if outcome.problem]
    if not failed:
        if result.review:
            return f"{name}: {result.review}\n"
        if result.carried:
            return f"{name}: Right, once {' and '.join(result.carried)} is fixed.\n"
        return f"{name}: All checks pass.\n"
    first_title, first_problem = failed[0]
    lines = [describe(first_problem, files)]
    lines += [f"Hint: {hint}" for hint in result.hints.values()]
    lines += [f"Also fails: {title}" for title, _ in failed[1:]]
    return f"{name}: {first_title}\n" + indent("\n".join(lines), "  ") + "\n"


def _verdict(result: ItemResult) -> str:
    if result.passed:
        return f"passed   {len(result.outcomes)} checks"
    if result.review:
        return f"stopped  {result.review}"
    if result.is_unwritten:
        return f"to do    {result.problems[0].message}"
    return f"FAILED   {len(result.problems)} of its {len(result.outcomes)} checks failed"
