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
class Wanted:
    """An assignment as the command line gives it."""

    name: str  # an id, or a path
    out: Path | None = None
    solution: Path | None = None
    submissions: Path | None = None  # in an nbgrader course, this is filled in for `grade`
    is_for_grading: bool = False


def find_course(start: Path, name: str) -> Course:
    """The course around `start`. Tests that are named by their path need none."""
    if course := Course.around(start):
        return course
    return Course(start.resolve()) if name and Path(name).exists() else Course.find(start)


def open_assignment(course: Course, wanted: Wanted) -> tuple[Assignment, Store]:
    """An assignment for another tool is read into its output folder, whenever it has changed."""
    id, origin = _identify(course, wanted)
    course = replace(course, named=id)
    store = Store(wanted.out or course.root / "out" / id, id)
    if origin is None:
        return course.assignment(id), store
    store.check_owner()
    if wanted.is_for_grading and origin.course and not wanted.submissions:
        wanted.submissions = _collected(origin, id)
        if not wanted.submissions and not store.has_grades():
            raise UsageError(f"Nobody has handed in {id} yet. Run `nbgrader collect {id}` first.")
    home = store.root / FOLDER
    if Path(origin.path).exists():  # or else the copy serves, as on a marker's machine
        reader = _reader(course, id, origin, wanted, store.root, is_for_verify=False)
        if not (home / READING).exists() or load_reading(home).key != reader.key:
            with tempfile.TemporaryDirectory() as scratch:
                reader.read_into(Path(scratch, FOLDER))
                with store.locked(create=True):
                    _put_in_place(home, Path(scratch, FOLDER))
    return course.assignment(id, home), store


@contextmanager
def open_to_verify(course: Course, wanted: Wanted) -> Iterator[Assignment]:
    """The same, but nothing is left behind."""
    id, origin = _identify(course, wanted)
    course = replace(course, named=id)
    if origin is None:
        yield course.assignment(id)
        return
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, FOLDER)
        _reader(course, id, origin, wanted, home, is_for_verify=True).read_into(home)
        yield course.assignment(id, home)


def nbgrader_writer(
    assignment: Assignment, store: Store, course: Path | None = None
) -> "Autograde | None":
    """What writes the grades of an nbgrader assignment into its course, or into another."""
    if not (isinstance(assignment, ExistingAssignment) and assignment.is_nbgrader):
        return None
    own = Path(assignment.reading.origin.course)
    if not course and not (assignment.reading.origin.course and own.is_dir()):
        return None
    from autograder.integrations.nbgrader_autograde import Autograde

    return Autograde(assignment, store, course or own)


def _collected(origin: Origin, id: str) -> Path | None:
    """Where an nbgrader course has collected the work, if it has any."""
    from autograder.readers.nbgrader_course import NbgraderCourse

    folder = NbgraderCourse(Path(origin.course)).folder("submitted")
    return folder if any(folder.glob(f"*/{id}/")) else None


def _identify(course: Course, wanted: Wanted) -> tuple[str, Origin | None]:
    """The assignment's id, and where it comes from if it is not in the kit's own format."""
    name, path = wanted.name, Path(wanted.name)
    if (path / "assignment.toml").is_file() and path.resolve().name in course.own_ids():
        name = path.resolve().name
    if name in course.own_ids():
        if wanted.solution:
            raise UsageError(f"{name} has its solution in solutions/. Leave out --solution.")
        return name, None
    id, origin = name, _in_nbgrader_course(course.root, name)
    if origin is None and path.exists():
        id, origin = _from_path(path.resolve(), course)
    home = (wanted.out or course.root / "out" / id) / FOLDER
    stored = load_reading(home).origin if (home / READING).exists() else None
    if origin and stored and origin.path != stored.path and Path(stored.path).exists():
        raise UsageError(f"{home.parent} has the grades of {stored.path}. Choose another --out.")
    if origin and stored:
        origin.solution, origin.signs = stored.solution, stored.signs
        origin.not_tests = stored.not_tests
    if not (origin := origin or stored):
        known = ", ".join(sorted({*course.ids(), *_nbgrader_ids(course.root)}))
        choice = f" Choose from: {known}" if known else ""
        raise UsageError(f"There is no assignment {name!r}, and no such folder of tests.{choice}")
    if wanted.solution:
        if origin.kind == "nbgrader":
            raise UsageError(f"The notebooks of {id} hold the solution. Leave out --solution.")
        origin.solution = str(wanted.solution.resolve())
    return id, origin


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
    notebooks = path.glob("*.ipynb") if path.is_dir() else ()
    if any(b'"grade_id"' in notebook.read_bytes() for notebook in notebooks):
        root = path.parent.parent
        is_in_course = is_nbgrader_course(root) and path.name in _nbgrader_ids(root)
        return path.name, Origin("nbgrader", str(path), course=str(root) if is_in_course else "")
    if path.suffix == ".ipynb":
        raise UsageError(f"Name the folder that holds the notebook: {path.parent}")
    folder = path if path.is_dir() else path.parent
    is_one_of_many = folder.name.lower() in COMMON_NAMES and folder.parent != course.root
    id = folder.parent.name if is_one_of_many and folder != course.root else folder.name
    return id if path.is_dir() else path.stem, Origin("tests", str(path))


def _reader(
    course: Course, id: str, origin: Origin, wanted: Wanted, out: Path, is_for_verify: bool
) -> "Reader":
    from autograder.readers.reading import Options, Reader, note_submissions

    if wanted.submissions:
        note_submissions(origin, id, wanted.submissions, out)
    rules = read_policy(course).get(id, Rules())
    options = Options(_shown(course, Store(out, id), rules), rules.seconds_per_test)
    return Reader(origin, id, options, is_for_verify)


def _shown(course: Course, store: Store, rules: Rules) -> set[str]:
    """The visibilities whose tests students may see. None may while work can still come in."""
    if rules.published:
        return {"visible", "after_due_date", "after_published"}
    # An LMS may give any student more time, and its last list may be out of date.
    if not rules.due or any(each.participants or each.pulled for each in store.downloads()):
        return {"visible"}
    roster = read_roster(course, store.assignment_id)
    extensions = [person.extension for person in roster.people] if roster else []
    dates = [rules.local(each) for each in extensions if isinstance(each, datetime)]
    dates += [rules.due + each for each in extensions if isinstance(each, timedelta)]
    late_days = 100 / rules.percent_per_day if rules.percent_per_day else 0
    late_days += rules.slip_day_limit(read_term(course).slip_days)
    late = timedelta(days=late_days, minutes=rules.grace_minutes)
    is_closed = datetime.now(UTC) - late > max([rules.due, *dates])
    return {"visible", "after_due_date"} if is_closed else {"visible"}


def _put_in_place(home: Path, new: Path) -> None:
    """The description comes last, so that a copy that was cut short is made again."""
    (home / READING).unlink(missing_ok=True)
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(new, home, ignore=lambda folder, _: [READING] if folder == str(new) else [])
    shutil.copyfile(new / READING, home / f"{READING}.partial")
    (home / f"{READING}.partial").replace(home / READING)
