"""Looks at some of the submissions, to learn which files the students write and which they use."""

from collections import Counter
from pathlib import Path

from autograder.course.existing import ClassSigns
from autograder.files import decode_text
from autograder.harness.spec import Spec
from autograder.intake.contents import read_contents
from autograder.intake.download import SAMPLE_SIZE, listed
from autograder.intake.layouts import deliveries
from autograder.intake.modules import Modules
from autograder.intake.names import original_name
from autograder.readers.draft import modules_in

MAX_COMPARED_BYTES = 2**20


def class_signs(
    source: Path, id: str, out: Path, likely: list[str], teachers: list[Path], known: ClassSigns
) -> ClassSigns:
    """Add what a download shows to what is `known`. `likely` files may be the students'."""
    spec = Spec(title=id, files=likely or ["work.py"], items=[])
    code = (p for p in teachers if p.suffix == ".py" and p.stat().st_size < MAX_COMPARED_BYTES)
    originals = {decode_text(path.read_bytes()) for path in code}
    names, modules, strings = Counter[str](), Counter[str](), Counter[str]()
    changed = set()
    with listed(source, spec, out) as entries:
        handed_in = [own for own in deliveries(entries, id, spec, source.is_file()).values() if own]
        sample = handed_in[:: max(1, len(handed_in) // SAMPLE_SIZE)]
        for contents in (read_contents(own, spec) for own in sample):
            paths = [*contents.files, *contents.data, *contents.others]
            names.update({original_name(path).lower() for path in paths})
            own = [path for path in paths if contents.files.get(path) not in originals]
            changed |= {original_name(path).lower() for path in own}
            found = Modules(contents.files)
            # Tests that a student hands back say nothing about what their own code needs.
            programs = [found.program(p) for p in found.paths if "test" not in original_name(p)]
            modules.update(modules_in(programs))
            strings.update({text for program in programs for text in program.strings})
    if len(sample) < 2 <= known.count:
        return known  # one late submission must not change how the whole class is read

    def most(counts: Counter[str]) -> set[str]:
        return {name for name, count in counts.items() if 2 * count > len(sample)}

    common = {name for name in changed if 3 * names[name] >= len(sample)}
    is_first_real_class = known.count < 2 <= len(sample)
    return ClassSigns(
        handed_in=sorted(common.union(known.handed_in)),
        modules=sorted(most(modules).union([] if is_first_real_class else known.modules)),
        strings=sorted(most(strings).union([] if is_first_real_class else known.strings)),
        count=min(max(len(sample), known.count), 2),
    )
