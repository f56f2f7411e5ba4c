"""Tells when two failed items may share one slip that no retry can take away."""

from autograder.judge.findings import Finding
from autograder.judge.paths import Paths
from autograder.judge.program import TOP_LEVEL

ADVICE = "See whether one slip causes both. If so, it should cost only once."


def why_same_cause(finding: Finding, earlier: Finding, paths: Paths) -> str:
    """A reason to review the later of two failed items, or "" if their failures are unrelated."""
    if earlier.is_unwritten:
        return ""
    item, other = finding.item, earlier.item
    classes = {key.name for key in paths.program.definitions if paths.program.is_class(key)}
    if finding.errors(classes) & earlier.errors(classes):
        return f"This item fails with the same kind of error as {other.id}. {ADVICE}"
    shared = paths.helpers(item, finding.cleared) & paths.helpers(other, earlier.cleared)
    are_scripts = not item.defines and not other.defines
    if are_scripts and item.file == other.file:
        # One script does both tasks. A known mistake is known to cost only its own item.
        if shared and not (finding.latest.mistake or earlier.latest.mistake):
            return f"{other.id} fails too, and comes from the same script. {ADVICE}"
    elif names := sorted(key.name for key in shared if key.name != TOP_LEVEL):
        return f"{other.id} fails too, and both use {', '.join(names[:3])}. {ADVICE}"
    return ""
