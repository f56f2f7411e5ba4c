"""Check your work: `python test.py`, or `python test.py --test NAME` for one item."""

import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    if not (here / "autograder").is_dir():  # inside a course, rather than an unzipped handout
        sys.path.append(str(here.parents[1]))
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("This assignment needs Python 3.11 or later.")
    try:
        from autograder.harness.student import main

        sys.exit(main(here))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Run: {sys.executable} -m pip install -r {here / 'requirements.txt'}")
