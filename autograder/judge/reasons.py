"""Tells a marker why a failed item needs a person, and what to look at."""

from collections.abc import Callable

from autograder.harness.checking.results import ItemResult
from autograder.harness.checking.showing import clip
from autograder.harness.notebook import place
from autograder.harness.protocol.sources import source_text
from autograder.harness.spec import Item
from autograder.judge import misnamed
from autograder.judge.findings import Finding
from autograder.judge.paths import Paths, Repair
from autograder.judge.program import TOP_LEVEL, Key

CHARGE_ONCE = "See whether one slip causes both. If so, it should cost only once."
UNREADABLE = (
    "The code is too broken or too deeply nested to tell which part is at fault. "
    "A person has to read it."
)


def slip_in_given_code(finding: Finding, repairs: list[Repair], files: dict[str, bytes]) -> str:
    """The reason to review an item that does better with these repairs."""
    changes = "; ".join(repair.change for repair in repairs[:3])
    return (
        f"This item fails because of code outside it: {changes}. "
        f"{_first_error(finding.own, files)}With that corrected, it "
        f"earns {_points(finding.item, finding.latest)}. The marker decides what "
        "this one slip costs here. No other item pays for it."
    )


def reference_does_not_fit(finding: Finding) -> str:
    """The reason to review an item whose file does not load with the reference's code in it."""
    return (
        f"This item could not be tried with the reference's {' and '.join(finding.misfits)}, "
        "which does not fit the student's code. See whether it has a fault of its own."
    )


def why_misplaced(
    finding: Finding, paths: Paths, run_renamed: Callable[[Key, Key], ItemResult | None]
) -> str:
    """A reason for review if an unwritten item's work has another name or place, or else "".

    `run_renamed` takes the wanted name and the one that was found, and tries the item so.
    """
    program = paths.program
    kinds = {problem.kind for problem in finding.latest.problems}
    for wanted in misnamed.keys_of(finding.item):
        # With `import *`, a name may be there although no statement of the file binds it.
        is_found = wanted not in program.definitions and "unwritten" not in kinds
        if is_found or not misnamed.is_missing(wanted, program):
            continue
        if found := misnamed.meant_as(wanted, program, paths.reference):
            where = f" in {found.file}" if found.file != wanted.file else ""
            reason = f"{wanted.name} is not written, but there is {found.name}{where}."
            renamed = run_renamed(wanted, found)
            if renamed and not renamed.review:
                reason += f" Under the right name it earns {_points(finding.item, renamed)}."
            return f"{reason} See whether that is the work."
        if node := misnamed.hidden_definition(wanted, program):
            return (
                f"{wanted.name} is written on line {node.lineno} of {wanted.file}, but is "
                "indented into other code or replaced further down. Try it in the right place."
            )
    return ""


def why_same_cause(finding: Finding, earlier: Finding, paths: Paths) -> str:
    """A reason to review the later of two failed items, or "" if their failures are unrelated."""
    if earlier.is_unwritten:
        return ""
    item, other = finding.item, earlier.item
    classes = {key.name for key in paths.program.definitions if paths.program.is_class(key)}
    if finding.errors(classes) & earlier.errors(classes):
        return f"This item fails with the same kind of error as {other.id}. {CHARGE_ONCE}"
    shared = paths.helpers(item, finding.cleared) & paths.helpers(other, earlier.cleared)
    are_scripts = not item.defines and not other.defines
    if are_scripts and item.file == other.file:
        # One script does both tasks. A known mistake is known to cost only its own item.
        if shared and not (finding.latest.mistake or earlier.latest.mistake):
            return f"{other.id} fails too, and comes from the same script. {CHARGE_ONCE}"
    elif names := sorted(key.name for key in shared if key.name != TOP_LEVEL):
        return f"{other.id} fails too, and both use {', '.join(names[:3])}. {CHARGE_ONCE}"
    return ""


def _first_error(result: ItemResult, files: dict[str, bytes]) -> str:
    """A sentence on where the student's own code raised an error or was stopped, if it was."""
    for problem in result.problems:
        if error := problem.error:
            source = source_text(files.get(error.file, b""))
            where = f" ({place(error.file, error.line, source)})" if error.file else ""
            if problem.kind == "overrun":
                return f"It was stopped, because {error.message}{where}. "
            return f"It raises {clip(str(error), 150)}{where}. "
    return ""


def _points(item: Item, result: ItemResult) -> str:
    return f"{round(item.points * result.share, 2):g} of {item.points:g} points"
