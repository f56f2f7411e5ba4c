"""Prints the tables of course_docs/benchmarks.md."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import comparisons, costly, waits
from bench.kit_courses import LONG_DIVAR_EXPERIMENT, LONG_NGRAM_EXPERIMENT, NGRAM_EXPERIMENT, ROOT

# A part takes an empty folder and the size of the class, and prints its rows.
Part = Callable[[Path, int], None]

COMPARISONS: dict[str, Part] = {
    "functions": comparisons.ngram_functions,
    "experiments": partial(comparisons.ngram_functions, experiment=NGRAM_EXPERIMENT),
    "long-experiments": partial(comparisons.ngram_functions, experiment=LONG_NGRAM_EXPERIMENT),
    "notebook": comparisons.divar,
    "long-notebook": partial(comparisons.divar, experiment=LONG_DIVAR_EXPERIMENT),
    "pandas": comparisons.pandas_course,
    "numpy": comparisons.numpy_suite,
}
OTHER_PARTS: dict[str, Part] = {
    "costly": costly.costly_submissions,
    "waits": waits.waits,
    "marking": waits.marking,
    "scale": waits.scale,
}
PARTS = COMPARISONS | OTHER_PARTS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    about_parts = f"from: {', '.join(PARTS)}; default: the first {len(COMPARISONS)}"
    parser.add_argument("parts", nargs="*", metavar="PART", help=about_parts)
    parser.add_argument("--size", type=int, default=300, help="number of students; default: 300")
    args = parser.parse_args()
    if unknown := [name for name in args.parts if name not in PARTS]:
        parser.error(f"There is no part {unknown[0]!r}. Choose from: {', '.join(PARTS)}")
    if args.size < 2:
        parser.error("The size must be 2 or more.")

    has_real_data = (ROOT / "data").is_dir()
    print("With the data in data/." if has_real_data else "With the synthetic sample data.")
    wanted = args.parts or list(COMPARISONS)
    if any(name in COMPARISONS for name in wanted):
        comparisons.begin_table()
    for name, part in PARTS.items():
        if name in wanted:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder), args.size)


if __name__ == "__main__":
    main()
