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
from autograder.harness.statements import source_text
from autograder.intake.submissions import Submission, read_submission, students
from autograder.judge.judge import Graded, Settings
from autograder.judge.pool import Fault, Job, Pool
from autograder.policy.grades import grade_of
from autograder.reports.pages import Pages
from autograder.reports.tables import write_grades
from autograder.results import Result, Store, digest
from autograder.sandbox import require_sandbox


def grade(assignment: Assignment, source: Path, out: Path, jobs: int | None, sandbox: bool) -> int:
    if sandbox:
        require_sandbox()
    folders = [folder for folder in students(source) if folder.resolve() != out.resolve()]
    course = assignment.course
    secrets = (source.resolve(), out.resolve())
    settings = Settings(course.root, assignment.id, course.seed(), sandbox, secrets)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", blocking=False), Pool(jobs) as pool:
            _judge(assignment, folders, settings, pool, Store(out))
            return _report(assignment, [folder.name for folder in folders], out)
    except Timeout:
        raise UsageError(f"Another run is writing to {out}. Wait for it to end.") from None


def _judge(
    assignment: Assignment, folders: list[Path], settings: Settings, pool: Pool, store: Store
) -> None:
    rubric = _rubric_key(assignment, settings)
    progress = tqdm(total=len(folders), desc="Grading", unit=" students", leave=False)

    def jobs() -> Iterator[Job]:
        for folder in folders:
            submission = read_submission(folder, assignment.spec)
            key = digest([rubric, msgspec.msgpack.encode(submission)])
            stored = store.load(submission.student)
            if stored and stored.key == key and not stored.error:
                progress.update()
            elif submission.review or not submission.files:
                store.save(Result(student=submission.student, key=key, review=submission.review))
                progress.update()
            else:
                yield Job((submission, key), settings, "grade_student", (submission.files,))

    with progress:
        for (submission, key), answer in pool.run(jobs()):
            store.save(_result(assignment, submission, key, answer))
            progress.update()


def _result(
    assignment: Assignment, submission: Submission, key: str, answer: Graded | Fault
) -> Result:
    if isinstance(answer, Fault):
        return Result(student=submission.student, error=answer.reason)
    items, skipped = answer
    for item in assignment.spec.automatic:
        items[item.id].review = submission.absent.get(item.file) or items[item.id].review
    sources = {n: source_text(data) for n, data in submission.files.items() if n.endswith(".py")}
    return Result(
        student=submission.student, key=key, items=items, skipped=skipped, sources=sources
    )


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
    store, pages, grades = Store(out), Pages(assignment, out), []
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
