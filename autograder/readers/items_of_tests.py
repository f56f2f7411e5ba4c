"""Makes a rubric item of each test that pytest has found, as Gradescope would count it."""

import re
from collections import Counter
from pathlib import Path

from autograder.course.existing import Test
from autograder.files import decode_text, digest
from autograder.harness.spec import Item, UsageError
from autograder.judge.existing.survey import Found
from autograder.judge.program import Program
from autograder.readers.draft import Draft
from autograder.readers.project import Project
from autograder.readers.subjects import definitions_named, subjects

VISIBILITIES = ("visible", "after_due_date", "after_published", "hidden")
# A file or folder such as `hidden/`, `test_hidden.py` or `test_words_private.py`.
HIDDEN_PATH = re.compile(r"(?i)(^|[/_])(hidden|private)(_?tests?)?(/|\.py,)|(^|/)hidden_")
RUNNER_VISIBILITY = re.compile(r"""JSONTestRunner\([^)]*?(?<!\w)visibility\s*=\s*["'](\w+)""")


def usual_visibility(project: Project) -> str:
    """The visibility of tests that set none. Gradescope's `run_tests.py` may choose it."""
    for path in (project.folder / "run_tests.py", project.root / "run_tests.py"):
        if path.is_file() and (found := RUNNER_VISIBILITY.search(decode_text(path.read_bytes()))):
            return found[1]
    return "visible"


def add_items(draft: Draft, found: list[Found], usual: str, shown: set[str]) -> None:
    """Add an item for each test that pytest has found.

    `usual` is the default visibility. `shown` are the visibilities that students may see by now.
    """
    reading, files = draft.reading, draft.reading.spec.files
    if not found:
        raise UsageError(
            f"pytest finds no test in {reading.origin.path} that is not skipped. "
            "Run pytest there to see why."
        )
    if all(test.refusal for test in found):
        raise UsageError(
            f"None of the tests can run here. The first is at {found[0].place}, and "
            f"{found[0].refusal}. Correct that, then grade again."
        )
    found = sorted(found, key=_by_number)
    program = _program(draft.home, files)
    uses = [definitions_named(test.names, program, files) for test in found]
    labels = [test.check.partition("::")[2] for test in found]
    has_weights = any(test.weight is not None for test in found)
    names = Counter(test.name for test in found if not test.check.endswith("]"))
    for test, used, own in zip(found, uses, subjects(uses, labels, program), strict=True):
        visibility = _visibility(test, usual)
        is_hidden = visibility not in shown
        title = "Hidden test" if is_hidden else test.title
        file = own[-1].file if own else files[0]
        item = Item(
            id=_new_id(draft, test, visibility != "visible", is_unique=names[test.name] < 2),
            title=f"{test.number}) {title}" if test.number else title,
            points=_points(test) if has_weights else 1,
            file=file,
            defines=[key.name for key in own if key.file == file],
            secret=is_hidden or bool(test.failure_message),
        )
        reading.spec.items.append(item)
        message = "" if is_hidden else test.failure_message
        reading.tests[item.id] = Test(test.check, test.place, sorted(used), test.refusal, message)


def _program(home: Path, files: list[str]) -> Program:
    """The solution, or the outline where there is none."""
    sources = {}
    for name in files:
        path = home / "solution" / name
        if not path.exists():
            path = home / "handout" / name
        sources[name] = path.read_text("utf-8")
    return Program(sources)


def _visibility(test: Found, usual: str) -> str:
    visibility = test.visibility or ("hidden" if HIDDEN_PATH.search(test.place) else usual)
    if visibility not in VISIBILITIES:
        raise UsageError(f"{test.place}: @visibility must be one of {', '.join(VISIBILITIES)}.")
    return visibility


def _points(test: Found) -> float:
    """The points of a test in a suite that uses weights. Without a weight, it is worth 0."""
    weight = test.weight or 0
    if not isinstance(weight, int | float) or not 0 <= weight < float("inf"):
        raise UsageError(f"{test.place}: the weight must be a number from 0 up, not {weight!r}.")
    return weight


def _new_id(draft: Draft, test: Found, is_hidden: bool, is_unique: bool) -> str:
    """Choose an item's id. Students see ids, so that of a hidden test does not hold its name."""
    if is_hidden:
        return draft.new_id(f"hidden_{test.number or digest([test.check])[:6]}")
    file, *inner = test.check.split("::")
    choices = [inner[-1], "_".join(inner), test.check] if is_unique else ["_".join(inner)]
    return draft.new_id(*choices, f"{file}_{inner[-1]}")


def _by_number(test: Found) -> tuple[bool, list[tuple[int, str]]]:
    """A sort key: 1.2 comes before 1.10, and tests without a number come last."""
    parts = re.findall(r"\d+|[^\W\d]+", test.number)
    return not test.number, [(int(part), "") if part.isdigit() else (0, part) for part in parts]
