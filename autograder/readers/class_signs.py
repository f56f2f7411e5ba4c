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
    """Return the `known` signs together with those of the download at `source`.

    `likely` names the files that students probably write. `teachers` are the teacher's files.
    """
    spec = Spec(title=id, files=likely or ["work.py"], items=[])
    originals = {
        decode_text(path.read_bytes())
        for path in teachers
        if path.suffix == ".py" and path.stat().st_size < MAX_COMPARED_BYTES
    }
    names, modules, strings = Counter[str](), Counter[str](), Counter[str]()
    changed = set()
    with listed(source, spec, out) as entries:
        by_student = deliveries(entries, id, spec, source.is_file())
        submissions = [files for files in by_student.values() if files]
        step = max(1, len(submissions) // SAMPLE_SIZE)
        sample = submissions[::step]
        for files in sample:
            contents = read_contents(files, spec)
            paths = [*contents.files, *contents.data, *contents.others]
            names.update({original_name(path).lower() for path in paths})
            own = [path for path in paths if contents.files.get(path) not in originals]
            changed |= {original_name(path).lower() for path in own}
            found = Modules(contents.files)
            # Tests that a student hands back say nothing about what their own code needs.
            programs = [found.program(p) for p in found.paths if "test" not in original_name(p)]
            modules.update(modules_in(programs))
            strings.update({text for program in programs for text in program.strings})
    is_class, was_class = len(sample) >= 2, known.count >= 2
    if was_class and not is_class:
        return known  # one late submission must not change how the whole class is read

    def with_majority(earlier: list[str], counts: Counter[str]) -> list[str]:
        """Add what more than half of the sample uses to what earlier downloads showed."""
        majority = {name for name, count in counts.items() if count > len(sample) / 2}
        if is_class and not was_class:
            return sorted(majority)  # the first real class replaces what one submission showed
        return sorted(majority.union(earlier))

    common = {name for name in changed if names[name] >= len(sample) / 3}
    return ClassSigns(
        handed_in=sorted(common.union(known.handed_in)),
        modules=with_majority(known.modules, modules),
        strings=with_majority(known.strings, strings),
        count=min(max(len(sample), known.count), 2),
    )
