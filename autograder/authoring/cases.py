"""Known mistakes and right variants: small patches to the reference."""

import json
from typing import Annotated

import msgspec

from autograder.authoring.markers import without_markers
from autograder.authoring.notebooks import notebook
from autograder.course import Assignment
from autograder.harness.notebook import exported_text, is_notebook
from autograder.harness.spec import Spec, UsageError, read_toml


class Variant(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A change to the reference: edits of its text, or a folder of files that replace its own."""

    id: str
    edits: list[tuple[str, str]] = []
    folder: str = ""


class Mistake(Variant, kw_only=True):
    """A change that makes one item wrong."""

    item: str
    hint: str
    # The part of the item's points that a fair marker would give.
    share: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


class Equivalent(msgspec.Struct, forbid_unknown_fields=True):
    """A mutant that breaks no rule of the handout, so that no check needs to catch it."""

    mutant: str
    why: str


class Cancelling(msgspec.Struct, forbid_unknown_fields=True):
    """Two mistakes of which one undoes or hides the other."""

    mistakes: tuple[str, str]
    why: str


class Cases(msgspec.Struct, forbid_unknown_fields=True):
    """The contents of mistakes.toml."""

    showcase: list[str] = []  # the mistakes of the first student of the demo
    mistakes: list[Mistake] = msgspec.field(name="mistake", default_factory=list)
    variants: list[Variant] = msgspec.field(name="variant", default_factory=list)
    equivalents: list[Equivalent] = msgspec.field(name="equivalent", default_factory=list)
    cancelling: list[Cancelling] = []
    broken: list[str] = []  # not from the file: why some cases no longer fit the reference


def read_cases(assignment: Assignment) -> Cases:
    """Read mistakes.toml. The cases of dropped items are left out, and so are broken cases."""
    path = assignment.solution / "mistakes.toml"
    cases = read_toml(path, Cases) if path.exists() else Cases()
    ids = [case.id for case in (*cases.mistakes, *cases.variants)]
    for id in ids:
        if ids.count(id) > 1:
            raise UsageError(f"{path}: the id {id} is used twice. Rename one of the two.")
    dropped = [item.id for item in assignment.spec.dropped]
    left_out = {mistake.id for mistake in cases.mistakes if mistake.item in dropped}
    for case in (*cases.mistakes, *cases.variants):
        if case.id in left_out:
            continue
        if reason := _why_broken(case, assignment):
            cases.broken.append(f"{reason} It is left out until you correct or delete it.")
            left_out.add(case.id)
    cases.mistakes = [case for case in cases.mistakes if case.id not in left_out]
    cases.variants = [case for case in cases.variants if case.id not in left_out]
    cases.cancelling = [pair for pair in cases.cancelling if left_out.isdisjoint(pair.mistakes)]
    return cases


def _why_broken(case: Variant, assignment: Assignment) -> str:
    """Return why the case cannot be applied to the reference, or "" if it can."""
    automatic = [item.id for item in assignment.spec.automatic]
    if isinstance(case, Mistake) and case.item not in automatic:
        path = assignment.solution / "mistakes.toml"
        return f"{path}: {case.id} names {case.item}, which is not an automatic item."
    try:
        patched(assignment, case)
    except UsageError as error:
        return str(error)
    return ""


def patched(assignment: Assignment, *cases: Variant) -> dict[str, str]:
    """Return the files of the reference with these cases applied, in order."""
    sources = assignment.reference()
    # A variant may also edit a file that only dropped items ask for.
    dropped_files = {item.file for item in assignment.spec.dropped} - sources.keys()
    sources |= {name: assignment.solution_of(name) for name in dropped_files}
    for case in cases:
        where = f"{assignment.solution / 'mistakes.toml'}: {case.id}"
        if case.folder:
            folder = assignment.solution / case.folder
            paths = sorted(folder.rglob("*.py"))
            if not paths:
                raise UsageError(f"{where}: {folder} holds no Python file.")
            for path in paths:
                name = path.relative_to(folder).as_posix()
                notebook_name = name.replace(".py", ".ipynb")
                if notebook_name in sources:
                    name = notebook_name
                sources[name] = path.read_text("utf-8")
        for old, new in case.edits:
            count = sum(source.count(old) for source in sources.values())
            if count != 1:
                raise UsageError(
                    f"{where}: {old!r} occurs {count} times in the reference, not once."
                )
            sources = {name: source.replace(old, new) for name, source in sources.items()}
    return {name: source for name, source in sources.items() if name not in dropped_files}


def as_submission(sources: dict[str, str]) -> dict[str, bytes]:
    """Return the files in the form that the judge takes, in which a notebook is only its code."""
    return {
        name: (exported_text(source) if is_notebook(name) else source).encode()
        for name, source in sources.items()
    }


def as_handed_in(sources: dict[str, str], spec: Spec) -> dict[str, bytes]:
    """Return the files as a student would hand them in: without markers, and notebooks as JSON."""
    sources = {name: without_markers(source) for name, source in sources.items()}
    return {
        name: (json.dumps(notebook(source, spec)) if is_notebook(name) else source).encode()
        for name, source in sources.items()
    }
