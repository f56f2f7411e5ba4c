"""What runs in Gradescope's container: one submission, graded as `autograder grade` would."""

import json
import os
import sys
import tempfile
from pathlib import Path

from autograder.course import Course
from autograder.intake.download import one_submission
from autograder.integrations import gradescope
from autograder.judge.pool import Pool
from autograder.store.folder import Store
from autograder.workflows.downloads import take_in
from autograder.workflows.gradebook import Records, gradebook
from autograder.workflows.judging import Judging

NOBODY = 65534  # the id of the user who owns no files


def run(id: str, top: Path) -> None:
    """Grade `top/submission`, and write the result where Gradescope looks for it.

    The container may lack Landlock, so student code runs as a user who cannot read the solutions.
    """
    target = top / "results" / "results.json"
    target.parent.mkdir(exist_ok=True)
    target.write_text(json.dumps(gradescope.failure_report()))  # in case this run is killed
    for folder in ("source", "results"):
        (top / folder).chmod(0o700)
    assignment = Course(top / "source").assignment(id)
    user = NOBODY if os.geteuid() == 0 else None
    with (
        tempfile.TemporaryDirectory(dir=target.parent) as folder,
        Store(Path(folder), id).locked(create=True) as store,
        Pool(1) as pool,
    ):
        records = Records(assignment, store)
        take_in(records, one_submission(top / "submission", assignment.spec), None)
        (work,) = Judging(records, user=user).run(pool, sandbox=True, progress=iter)
        (grade,) = gradebook(records, [work]).grades
        result = store.result(work.student, work.attempt.id)
    assert result
    target.write_text(json.dumps(gradescope.report(assignment.spec, grade, result)))


if __name__ == "__main__":
    run(sys.argv[1], Path.cwd().parent)
