"""`autograder grade`: intake, judge, stored results, policy, reports."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from tqdm import tqdm

from autograder.authoring.cases import as_submission
from autograder.course import Assignment
from autograder.data import manifest
from autograder.harness.spec import UsageError, dataset_folder
from autograder.intake.attempts import histories, take_in
from autograder.intake.matching import Matcher
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Fault, Job, Pool
from autograder.policy.grades import grade_of
from autograder.reports.pages import Pages
from autograder.reports.tables import write_grades
from autograder.results import Result, results
from autograder.sandbox import require_sandbox
from autograder.storage import digest


def grade(assignment: Assignment, source: Path, out: Path, jobs: int | None, sandbox: bool) -> int:
    if sandbox:
        require_sandbox()
    if not source.exists():
        raise UsageError(f"{source} does not exist.")
    course = assignment.course
    secrets = (source.resolve(), out.resolve())
    settings = Settings(course.root, assignment.id, course.seed(), sandbox, secrets)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", blocking=False):
            take_in(source, assignment, out)
            names = sorted((history.student for history in histories(out)), key=str.casefold)
            with Pool(jobs) as pool:
                _judge(assignment, names, settings, pool, out)
            return _report(assignment, names, out)
    except Timeout:
        raise UsageError(f"Another run is writing to {out}. Wait for it to end.") from None


def _judge(
    assignment: Assignment, names: list[str], settings: Settings, pool: Pool, out: Path
) -> None:
    rubric, matcher, shelf = _rubric_key(assignment, settings), Matcher(assignment), results(out)
    progress = tqdm(
        total=len(names),
        desc="Grading",
        unit=" students",
        leave=False,
        mininterval=0.1 if sys.stderr.isatty() else 10,
    )

    def jobs() -> Iterator[Job]:
        for history in filter(None, map(histories(out).load, names)):
            attempt = history.attempts[-1]
            submission = matcher.match(attempt)
            result = Result(
                student=history.student,
                key=digest([rubric, msgspec.json.encode([submission.files, submission.absent])]),
                sender=attempt.sender,
                sources=submission.files,
                assumed=submission.assumed,
                review=submission.review,
            )
            if submission.files and not submission.review:
                stored = shelf.load(history.student)
                if not stored or stored.key != result.key or not stored.items:
                    files = {name: text.encode() for name, text in submission.files.items()}
                    yield Job((result, submission.absent), settings, Judge.grade_student, (files,))
                    continue
                result.items, result.skipped = stored.items, stored.skipped
                if result == stored:
                    progress.update()
                    continue
            shelf.save(result)
            progress.update()

    with progress:
        for (result, absent), answer in pool.run(jobs()):
            if isinstance(answer, Fault):
                result.error = answer.reason
            else:
                result.items, result.skipped = answer
                for item in assignment.spec.automatic:
                    graded = result.items[item.id]
                    graded.review = absent.get(item.file) or graded.review
            shelf.save(result)
            progress.update()


def _rubric_key(assignment: Assignment, settings: Settings) -> str:
    """All that can change a verdict. Points and titles cannot, so changing them regrades nobody."""
    spec = msgspec.to_builtins(assignment.spec)
    spec["item"] = [
        item | {"points": 0, "title": ""} for item in spec["item"] if not item["manual"]
    ]
    parts = [repr(spec | {"points": 0, "title": ""}), settings.seed, str(settings.sandbox)]
    kit = Path(__file__).parent
    folders = [kit / "harness", kit / "judge", assignment.folder / "checks"]
    folders.append(assignment.solution / "checks")
    for name, real in assignment.datasets().items():
        if real:  # too large to read each time; preparing it again makes a new folder
            made = dataset_folder(settings.course, name).stat().st_mtime_ns
            parts.append(f"{manifest(assignment.course, name).digest} {made}")
        else:
            folders.append(dataset_folder(settings.course, name))
    paths = [path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file()]
    contents = [path.read_bytes() for path in paths if "__pycache__" not in path.parts]
    reference = as_submission(assignment.reference()) | assignment.given
    return digest([*parts, sys.version, *contents, *reference.values()])


def _report(assignment: Assignment, names: list[str], out: Path) -> int:
    store, pages, grades = results(out), Pages(assignment, out), []
    for name in names:
        result = store.load(name) or Result(student=name, error="The stored result is unreadable.")
        grades.append(grade_of(result, assignment.spec))
        pages.write_feedback(result, grades[-1])
    pages.write_index(grades)
    write_grades(out / "grades.csv", grades, assignment.spec)
    counts = Counter(grade.status for grade in grades)
    print(f"{len(grades)} students: {', '.join(f'{n} {status}' for status, n in counts.items())}.")
    print(f"Open {(out / 'index.html').resolve()}")
    return 1 if counts["error"] else 0
