"""Reads a folder with a subfolder per student."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.harness.spec import Spec, UsageError

MAX_FILE_BYTES = 2**20
MAX_FILES = 100


@dataclass
class Submission:
    student: str
    files: dict[str, bytes] = field(default_factory=dict)
    review: str = ""  # why it cannot be graded as it is
    absent: dict[str, str] = field(default_factory=dict)  # missing files that may be misnamed


def students(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    found = sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")
    if not found:
        raise UsageError(f"{folder} should hold a subfolder per student, but has none.")
    return found


def read_submission(folder: Path, spec: Spec) -> Submission:
    submission = Submission(folder.name)
    try:
        entries = sorted(path for path in folder.iterdir() if path.name[0] != ".")
        # A link could lead to a solution or to a classmate's work.
        paths = [path for path in entries if path.is_file() and not path.is_symlink()]
        paths.sort(key=lambda path: path.name not in spec.files)
        for path in paths[:MAX_FILES]:
            if path.stat().st_size <= MAX_FILE_BYTES and path.name not in spec.data:
                submission.files[path.name] = path.read_bytes()
    except OSError as error:
        return Submission(folder.name, review=f"The folder could not be read: {error}")
    others = [p.name for p in entries if p.name not in submission.files or p.name not in spec.files]
    for name in spec.files:
        if name not in submission.files and others:
            submission.absent[name] = f"There is no usable {name}; found {', '.join(others[:5])}."
    if entries and not submission.files.keys() & set(spec.files):
        submission.review = submission.absent[spec.files[0]]
    return submission
