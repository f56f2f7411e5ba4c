"""One assignment in Canvas, through canvasapi."""

import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import unquote_plus

from canvasapi import exceptions
from canvasapi.paginated_list import PaginatedList
from canvasapi.requester import Requester
from canvasapi.upload import Uploader
from canvasapi.util import combine_kwargs

from autograder.files import digest
from autograder.harness.spec import UsageError
from autograder.integrations.api import canvas_replies as replies
from autograder.integrations.api.connection import Connection, Failed, Stop
from autograder.integrations.api.lms import (
    NEW_GRADE,
    NEW_WORK,
    PAGE_NAME,
    Change,
    File,
    Lms,
    Progress,
    Snapshot,
)
from autograder.store.pulled import Enrolled

T = TypeVar("T")

# The kit knows its own comments by these words, even if its records are lost.
PAGE_KEY = re.compile(r"\[autograder ([0-9a-f]{12})\]")
PENALTY_INCLUDED = "Lateness of attempt {attempt} is already counted in this score."
MAX_REPEATS = 100  # of rows in one list; a few are normal when rows move between pages
LATENESS_TOLERANCE_SECONDS = 60
NEW_TOKEN = "The token in CANVAS_TOKEN is wrong or has expired. Get a new one."


class Canvas(Lms):
    """Reads the submissions of one assignment in Canvas, and sends grades and comments."""

    system = "Canvas"

    def __init__(self, connection: Connection, url: str, course: str, assignment: str) -> None:
        self.connection, self.url = connection, url
        self.course_path = f"courses/{course}"
        self.path = f"{self.course_path}/assignments/{assignment}"
        self.requester = Requester(connection.site, connection.token)
        # canvasapi has no setting for timeouts, retries or redirects.
        self.requester._session = connection
        with self._explained("the assignment"):
            reply = self.requester.request("GET", self.path, override_assignment_dates=False)
            settings = connection.convert(reply.json(), replies.Assignment)
        self.settings = settings
        self.title, self.due = settings.name, settings.due_at
        self.maximum = settings.points_possible or None
        if settings.anonymize_students is None:
            self.is_anonymous = bool(settings.anonymous_grading)
        else:
            self.is_anonymous = settings.anonymize_students

    def snapshots(self) -> list[Snapshot]:
        include = ["user", "group", "submission_comments"]
        rows = self._list(self.path, "submissions", include, replies.Submission, "user_id")
        snapshots = [self._snapshot(row) for row in rows]
        if not self.settings.grade_group_students_individually:
            groups = self._current_groups()
            for snapshot in snapshots:
                snapshot.shares_grade = groups.get(snapshot.student.user, snapshot.student.team_id)
        teams = defaultdict(list)
        for snapshot in snapshots:
            teams[snapshot.student.owner].append(snapshot)
        for team in teams.values():
            _share_work(team)
        return snapshots

    def add_deadlines(self, students: list[Enrolled], progress: Progress) -> None:
        """Do nothing, since Canvas's list of submissions has the deadlines already."""

    def download(self, file: File, target: IO[bytes], limit: int) -> None:
        headers = {"Authorization": f"Bearer {self.connection.token}"}  # other hosts get none
        status = self.connection.download(file.url, target, file.size or limit, headers=headers)
        size = target.tell()
        has_wrong_size = size > limit or (file.size is not None and size != file.size)
        if status != 200 or has_wrong_size:
            raise file.did_not_arrive(status)

    def check_can_take(self, grades: bool) -> None:
        if grades and self.settings.moderated_grading and not self.settings.grades_published:
            raise UsageError(
                "This assignment is moderated, so Canvas refuses grades until you release them "
                "there. Do that, or turn moderation off, then push again."
            )
        if grades and self.settings.grading_type in ("pass_fail", "not_graded"):
            raise UsageError('In the assignment in Canvas, set "Display Grade as" to "Points".')

    def has_page(self, change: Change) -> bool | None:
        last_page = change.snapshot.last_page
        return None if last_page is None else last_page == change.key

    def refuse_if_changed(self, change: Change) -> None:
        then = change.snapshot
        with self._explained("the submission"):
            reply = self.requester.request("GET", f"{self.path}/submissions/{then.student.user}")
            now = self._snapshot(self.connection.convert(reply.json(), replies.Submission))
        if now.student.attempt != then.student.attempt:
            raise Failed(NEW_WORK)
        if (now.score, now.student.excused) != (then.score, then.student.excused):
            raise Failed(NEW_GRADE)

    def send(self, change: Change) -> None:
        path = f"{self.path}/submissions/{change.snapshot.student.user}"
        submission: dict[str, Any] = {"excuse": True} if change.excuses else {}
        if change.score is not None:
            submission["posted_grade"] = change.score
        if change.clears_late:
            submission["late_policy_status"] = "none"
        arguments: dict[str, Any] = {"submission": submission}
        if self.settings.grading_type in ("letter_grade", "gpa_scale"):
            arguments["prefer_points_over_scheme"] = True  # 4.0 may be the name of a grade
        if change.page:
            arguments["comment"] = _comment(change) | {
                "file_ids": [self._upload(path, change.page)]
            }
        with self._explained("the grade or comment"):
            reply = self.requester.request("PUT", path, _kwargs=combine_kwargs(**arguments))
            self.connection.convert(reply.json(), replies.Submission)

    def remarks(self, changes: list[Change]) -> list[str]:
        seen = len([change for change in changes if change.snapshot.is_visible])
        if seen == len(changes):
            return ["Students will see this at once."]
        if seen:
            return [f"{seen} of them will see this at once, the others when you post the grades."]
        return ["Students will see nothing until you post the grades in Canvas."]

    def _list(self, path: str, what: str, include: list[str], shape: type[T], id: str) -> list[T]:
        """Read all pages of a list. Of rows that are equal in the field `id`, keep the last."""

        def as_row(requester: Requester, row: object) -> T:
            return self.connection.convert(row, shape)

        rows, arguments = {}, combine_kwargs(include=include)
        with self._explained(f"the list of {what}"):
            pages = PaginatedList(
                as_row, self.requester, "GET", f"{path}/{what}", _kwargs=arguments
            )
            for count, row in enumerate(pages):
                rows[getattr(row, id)] = row
                if count > len(rows) + MAX_REPEATS:
                    raise Failed(f"Canvas's list of {what} never ends. Try again later.")
        return list(rows.values())

    def _current_groups(self) -> dict[str, str]:
        """Return each student's current group. Canvas grades that, not the submission's group."""
        category = self.settings.group_category_id
        if not category:
            return {}
        try:
            groups = self._list(self.course_path, "groups", ["users"], replies.CurrentGroup, "id")
        except Failed:  # a grader may have no permission to see the groups
            return {}
        return {
            str(member.id): str(group.id)
            for group in groups
            if group.group_category_id == category
            for member in group.users
        }

    def _snapshot(self, row: replies.Submission) -> Snapshot:
        """Convert one submission from Canvas's form to the kit's."""
        user, group = row.user or replies.User(), row.group or replies.Group()
        student = Enrolled(
            system="Canvas",
            user=str(row.user_id),
            name=user.name.strip() or f"User {row.user_id}",
            ids=tuple(filter(None, (user.sis_user_id, user.email, user.login_id))),
            state="submitted" if row.submitted_at else "none",
            attempt=row.attempt or 0,
            excused=bool(row.excused),
        )
        if self.is_anonymous:
            student.is_anonymous, student.ids = True, ()
            student.name = f"Student {row.anonymous_id or digest([self.url, student.user])[:6]}"
        if group.id:
            student.team_id = str(group.id)
            student.team = f"Group {group.id}"
            if group.name and not self.is_anonymous:
                student.team = group.name
        if isinstance(row.cached_due_date, datetime):
            student.due = row.cached_due_date
        elif row.cached_due_date is not None or row.late:
            student.due = self.due
        is_held = self.settings.post_manually or self.is_anonymous
        snapshot = Snapshot(student, _files(row), row.submitted_at)
        snapshot.is_visible = bool(row.posted_at) or not is_held
        snapshot.deducted = row.points_deducted or 0
        score = row.entered_score
        if score is None and row.score is not None:
            score = row.score + snapshot.deducted
        # Canvas too adds the penalty back, so the last digits may differ from what was sent.
        snapshot.score = None if score is None else round(score, 4)
        _read_comments_and_lateness(snapshot, row)
        return snapshot

    def _upload(self, path: str, page: Path) -> int:
        with tempfile.TemporaryDirectory() as folder, self._explained("the upload"):
            copy = shutil.copy(page, Path(folder) / PAGE_NAME)  # canvasapi sends the file's name
            uploader = Uploader(self.requester, f"{path}/comments/files", copy)
            return self.connection.convert(uploader.start()[1], replies.Upload).id

    @contextmanager
    def _explained(self, what: str) -> Iterator[None]:
        """Turn canvasapi's errors into messages that say what to do."""
        try:
            yield
        except exceptions.InvalidAccessToken:
            raise Stop(NEW_TOKEN) from None
        except (exceptions.Unauthorized, exceptions.Forbidden) as error:
            said = self.connection.quoted(error)
            if "access token" in said.lower():
                raise Stop(NEW_TOKEN) from None
            raise Failed(
                f"Canvas refused {what}: {said}. The token's owner needs permission to grade "
                "this, and the grading period must be open."
            ) from None
        except exceptions.ResourceDoesNotExist:
            raise Failed(f"Canvas did not find {what} (status 404). Check {self.url}.") from None
        except exceptions.CanvasException as error:
            raise Failed(f"Canvas refused {what}: {self.connection.quoted(error)}.") from None
        except (ValueError, AttributeError, TypeError):
            # canvasapi raises these when a reply does not have the shape that it expects.
            raise Failed(
                f"Canvas's reply about {what} is an error, or leads to another host. Check that "
                f"your browser shows the assignment at {self.url}, and try again."
            ) from None


def _files(row: replies.Submission) -> list[File]:
    files = []
    for each in row.attachments or []:
        name = each.display_name or unquote_plus(each.filename)
        # A locked or deleted file has no address. Its download fails, and that is reported.
        files.append(File(name, each.size, str(each.id), each.url or "none"))
    if row.body:
        files.append(File.typed(row.body))
    return files


def _share_work(team: list[Snapshot]) -> None:
    """Give all members the group's latest work. One who changed groups may have an old copy."""
    latest = max(team, key=lambda each: each.time.timestamp() if each.time else 0)
    for snapshot in team:
        snapshot.files, snapshot.time = latest.files, latest.time


def _read_comments_and_lateness(snapshot: Snapshot, row: replies.Submission) -> None:
    """Fill in the kit's last page, whether the work is late, and whether staff waived that."""
    comments = sorted(row.submission_comments or [], key=lambda comment: comment.id)
    text = "\n".join(each.comment or "" for each in comments if each.author_id != row.user_id)
    if row.submission_comments is not None:
        keys = PAGE_KEY.findall(text)
        snapshot.last_page = keys[-1] if keys else ""
    student, status = snapshot.student, row.late_policy_status or ""
    seconds = 0.0
    if row.submitted_at and student.due:
        seconds = max(0, (row.submitted_at - student.due).total_seconds())
    snapshot.late_status = status
    if status:  # a person or the kit has set it
        snapshot.is_late = status == "late"
    else:
        snapshot.is_late = bool(row.late) or seconds > 0
    difference = abs((row.seconds_late or 0) - seconds)
    snapshot.is_lateness_edited = status == "late" and difference > LATENESS_TOLERANCE_SECONDS
    was_set_by_kit = PENALTY_INCLUDED.format(attempt=student.attempt) in text
    is_waived = status == "extended" or (status == "none" and not was_set_by_kit)
    student.is_lateness_waived = is_waived and seconds > 0


def _comment(change: Change) -> dict[str, Any]:
    attempt = change.snapshot.student.attempt
    if change.score is None:
        words = ["Feedback from the public checks is attached. It is not a grade."]
    else:
        words = ["Your feedback is attached."]
    words.append("Download it, and open it in a browser.")
    if change.clears_late:
        words.append(PENALTY_INCLUDED.format(attempt=attempt))
    comment: dict[str, Any] = {"text_comment": f"{' '.join(words)} [autograder {change.key}]"}
    if attempt:
        comment["attempt"] = attempt  # or else Canvas shows it with the first attempt
    return comment
