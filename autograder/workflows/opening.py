"""Finds the assignment that a command names: the kit's own, a folder of tests, or nbgrader's."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Assignment, Course, is_nbgrader_course
from autograder.course.existing import (
    COMMON_NAMES,
    FOLDER,
    READING,
    ExistingAssignment,
    Origin,
    load_reading,
)
from autograder.course.roster import read_roster
from autograder.course.rules import Rules, read_policy, read_term
from autograder.harness.spec import UsageError
from autograder.store.folder import Store

if TYPE_CHECKING:
    from autograder.integrations.nbgrader_autograde import Autograde
    from autograder.readers.reading import Reader


@dataclass
class AssignmentArguments:
    """What the command line says about an assignment."""

    name: str  # an id, or a path
    out: Path | None = None
    solution: Path | None = None
    submissions: Path | None = None  # in an nbgrader course, this is filled in for `grade`
    is_for_grading: bool = False
    is_for_verify: bool = False


def find_course(start: Path, name: str) -> Course:
    """Return the course that `start` lies in. Tests that are named by their path need none."""
    if course := Course.around(start):
        return course
    if name and Path(name).exists():
        return Course(start.resolve())
    return Course.find(start)


def open_assignment(course: Course, arguments: AssignmentArguments) -> tuple[Assignment, Store]:
    """Return an assignment and the store for its grades.

    An assignment that was written for another tool is copied into its output folder, and copied
    again whenever it has changed.
    """
    id, origin = _identify(course, arguments)
    course = replace(course, named=id)
    store = Store(arguments.out or course.root / "out" / id, id)
    if origin is None:
        return course.assignment(id), store
    store.check_owner()
    if arguments.is_for_grading and origin.course and not arguments.submissions:
        arguments.submissions = _collected_folder(origin, id)
        if not arguments.submissions and not store.has_grades():
            raise UsageError(f"Nobody has handed in {id} yet. Run `nbgrader collect {id}` first.")
    home = store.root / FOLDER
    # Without the original, as on a marker's machine, the copy is used as it is.
    if Path(origin.path).exists():
        reader = _reader(course, id, origin, arguments, store.root)
        if not (home / READING).exists() or load_reading(home).key != reader.key:
            with tempfile.TemporaryDirectory() as scratch:
                reader.read_into(Path(scratch, FOLDER))
                with store.locked(create=True):
                    _replace_copy(home, Path(scratch, FOLDER))
    return course.assignment(id, home), store


@contextmanager
def open_to_verify(course: Course, arguments: AssignmentArguments) -> Iterator[Assignment]:
    """Open an assignment for `verify`. Any copy of it is temporary."""
    arguments = replace(arguments, is_for_verify=True)
    id, origin = _identify(course, arguments)
    course = replace(course, named=id)
    if origin is None:
        yield course.assignment(id)
        return
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, FOLDER)
        _reader(course, id, origin, arguments, home).read_into(home)
        yield course.assignment(id, home)


def nbgrader_writer(
    assignment: Assignment, store: Store, course: Path | None = None
) -> "Autograde | None":
    """Return the writer of grades into an nbgrader course: `course`, or else the assignment's own.

    Returns None if the assignment is not from nbgrader, or there is no such course.
    """
    if not (isinstance(assignment, ExistingAssignment) and assignment.is_nbgrader):
        return None
    if course is None:
        own_course = assignment.reading.origin.course
        if not own_course or not Path(own_course).is_dir():
            return None
        course = Path(own_course)
    from autograder.integrations.nbgrader_autograde import Autograde

    return Autograde(assignment, store, course)


def _collected_folder(origin: Origin, id: str) -> Path | None:
    """Return the folder of the work that nbgrader has collected, or None if there is none."""
    from autograder.readers.nbgrader_course import NbgraderCourse

    folder = NbgraderCourse(Path(origin.course)).folder("submitted")
    return folder if any(folder.glob(f"*/{id}/")) else None


def _identify(course: Course, arguments: AssignmentArguments) -> tuple[str, Origin | None]:
    """Return the assignment's id and origin. The origin is None for the kit's own format."""
    name, path = arguments.name, Path(arguments.name)
    if (path / "assignment.toml").is_file() and path.resolve().name in course.own_ids():
        name = path.resolve().name
    if name in course.own_ids():
        if arguments.solution:
            raise UsageError(f"{name} has its solution in solutions/. Leave out --solution.")
        return name, None
    id, origin = name, _in_nbgrader_course(course.root, name)
    if origin is None and path.exists():
        id, origin = _from_path(path.resolve(), course)
    home = (arguments.out or course.root / "out" / id) / FOLDER
    stored = load_reading(home).origin if (home / READING).exists() else None
    if origin and stored and name == id:
        origin = _origin_of_id(origin, stored, arguments)
    if origin and stored and origin.path != stored.path and Path(stored.path).exists():
        raise UsageError(f"{home.parent} has the grades of {stored.path}. Choose another --out.")
    if origin and stored:
        origin.solution, origin.signs = stored.solution, stored.signs
        origin.not_tests = stored.not_tests
    origin = origin or stored
    if origin is None:
        known = ", ".join(sorted({*course.ids(), *_nbgrader_ids(course.root)}))
        choice = f" Choose from: {known}" if known else ""
        raise UsageError(f"There is no assignment {name!r}, and no such folder of tests.{choice}")
    if arguments.solution:
        if origin.kind == "nbgrader":
            raise UsageError(f"The notebooks of {id} hold the solution. Leave out --solution.")
        origin.solution = str(arguments.solution.resolve())
    return id, origin


def _origin_of_id(folder: Origin, stored: Origin, arguments: AssignmentArguments) -> Origin:
    """Return what a name means that is both a folder and the id of graded tests."""
    earlier = Path(stored.path)
    # `week3` is the id of `week3/tests`. The course may have moved since they were graded.
    inner = Path(folder.path, earlier.name)
    if earlier.parent.name == arguments.name and inner.exists():
        return Origin(stored.kind, str(inner))
    reads_folder = arguments.submissions or arguments.is_for_verify
    return stored if earlier.exists() and not reads_folder else folder


def _nbgrader_ids(root: Path) -> list[str]:
    if not is_nbgrader_course(root):
        return []
    from autograder.readers.nbgrader_course import NbgraderCourse

    return NbgraderCourse(root).ids()


def _in_nbgrader_course(root: Path, id: str) -> Origin | None:
    if id not in _nbgrader_ids(root):
        return None
    from autograder.readers.nbgrader_course import NbgraderCourse

    return Origin("nbgrader", str(NbgraderCourse(root).folder("source") / id), course=str(root))


def _from_path(path: Path, course: Course) -> tuple[str, Origin]:
    """Return the id and origin of the tests or nbgrader notebooks at a path."""
    notebooks = path.glob("*.ipynb") if path.is_dir() else ()
    if any(b'"grade_id"' in notebook.read_bytes() for notebook in notebooks):
        root = path.parent.parent
        is_in_course = path.name in _nbgrader_ids(root)
        return path.name, Origin("nbgrader", str(path), course=str(root) if is_in_course else "")
    if path.suffix == ".ipynb":
        raise UsageError(f"Name the folder that holds the notebook: {path.parent}")
    return _id_of_tests(path, course), Origin("tests", str(path))


def _id_of_tests(path: Path, course: Course) -> str:
    """Name a file or folder of tests. For `hw1/tests`, the name is `hw1`."""
    if not path.is_dir():
        return path.stem
    if path.name.lower() in COMMON_NAMES and course.root not in (path, path.parent):
        return path.parent.name
    return path.name


def _reader(
    course: Course, id: str, origin: Origin, arguments: AssignmentArguments, out: Path
) -> "Reader":
    from autograder.readers.reading import Options, Reader, note_submissions

    if arguments.submissions:
        note_submissions(origin, id, arguments.submissions, out)
    rules = read_policy(course).get(id, Rules())
    options = Options(_visibilities_to_show(course, Store(out, id), rules), rules.seconds_per_test)
    return Reader(origin, id, options, arguments.is_for_verify)


def _visibilities_to_show(course: Course, store: Store, rules: Rules) -> set[str]:
    """Return the Gradescope visibilities whose tests students may see now."""
    if rules.published:
        return {"visible", "after_due_date", "after_published"}
    if _can_work_still_come(course, store, rules):
        return {"visible"}
    return {"visible", "after_due_date"}


def _can_work_still_come(course: Course, store: Store, rules: Rules) -> bool:
    """Return whether any student may still hand in work that earns points."""
    # An LMS may give any student more time, and its last list may be out of date.
    if not rules.due or any(each.participants or each.pulled for each in store.downloads()):
        return True
    deadlines = [rules.due]
    roster = read_roster(course, store.assignment_id)
    for person in roster.people if roster else []:
        if isinstance(person.extension, datetime):
            deadlines.append(rules.local(person.extension))
        elif isinstance(person.extension, timedelta):
            deadlines.append(rules.due + person.extension)
    days_until_zero = 100 / rules.percent_per_day if rules.percent_per_day else 0
    slip_days = rules.slip_day_limit(read_term(course).slip_days)
    longest_delay = timedelta(days=days_until_zero + slip_days, minutes=rules.grace_minutes)
    return datetime.now(UTC) - longest_delay <= max(deadlines)


def _replace_copy(home: Path, new: Path) -> None:
    """Replace the stored copy of an assignment.

    Its description is written last, so that a copy which was interrupted is made again.
    """
    (home / READING).unlink(missing_ok=True)
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(new, home, ignore=lambda folder, _: [READING] if folder == str(new) else [])
    shutil.copyfile(new / READING, home / f"{READING}.partial")
    (home / f"{READING}.partial").replace(home / READING)
