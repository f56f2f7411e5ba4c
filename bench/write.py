"""`python -m bench.write PART FOLDER SIZE` writes one course with its class, for profiling."""

import argparse
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import kit_courses, other_courses
from bench.students import Workload

WORKLOADS: dict[str, Callable[[Path, int], Workload]] = {
    "functions": kit_courses.ngram_functions,
    "experiments": partial(kit_courses.ngram_functions, experiment=kit_courses.NGRAM_EXPERIMENT),
    "notebook": kit_courses.divar,
    "pandas": other_courses.pandas_course,
    "numpy": other_courses.numpy_suite,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.write", description=__doc__)
    parser.add_argument("part", choices=WORKLOADS)
    parser.add_argument("folder", type=Path, help="a new folder for the course")
    parser.add_argument("size", type=int, help="the number of students")
    args = parser.parse_args()
    if args.folder.exists():
        parser.error(f"{args.folder} exists already. Name a new folder.")
    args.folder.mkdir(parents=True)
    workload = WORKLOADS[args.part](args.folder.resolve(), args.size)
    command = [sys.executable, "-m", "autograder", "grade", *workload.arguments]
    print(f"cd {shlex.quote(str(workload.root))} && {shlex.join(command)}")


if __name__ == "__main__":
    main()
