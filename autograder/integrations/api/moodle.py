"""One assignment in Moodle, through its web services."""

import html
import io
from contextlib import suppress
from copy import copy
from typing import IO, Any

from autograder.harness.spec import UsageError
from autograder.integrations.api import moodle_replies as replies
from autograder.integrations.api.connection import Connection, Failed, Stop, in_parallel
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
from autograder.integrations.api.moodle_replies import Submission, as_time, files_of, texts_of
from autograder.integrations.api.moodle_service import NO_PERMISSION, Service
from autograder.store.pulled import Enrolled

NOTHING_FOUND = "3"  # the code of the one warning that is no error
NO_GRADE = -1
RELEASED = "released"
REOPEN_MANUALLY = (
    'In the assignment\'s settings, set "Grant attempts" (or "Additional attempts") to "Manually".'
)


class Moodle(Lms):
    """Reads the submissions of one assignment in Moodle, and sends grades and feedback."""

    system = "Moodle"
    drops_bonus = True

    def __init__(self, connection: Connection, url: str, module_id: str) -> None:
        self.connection, self.url, self.service = connection, url, Service(connection)
        settings = self._find(module_id)
        self.settings = settings
        self.title, self.due = html.unescape(settings.name), as_time(settings.duedate)
        self.maximum = settings.grade if settings.grade > 0 else None
        self.takes_penalty, self.has_workflow = settings.gradepenalty, settings.markingworkflow
        self.is_blind = settings.blindmarking and not settings.revealidentities
        self.may_reopen = (  # saving a grade may open a new attempt
            settings.attemptreopenmethod in ("automatic", "untilpass") and settings.maxattempts != 1
        )
        self.extended: set[str] = set()  # the students who have an extension
        self.present_feedback: dict[Change, replies.Feedback] = {}

    def snapshots(self) -> list[Snapshot]:
        arguments = {"assignid": self.settings.id, "groupid": 0, "filter": ""}
        people = self.service.call(
            "mod_assign_list_participants",
            list[replies.Participant],
            arguments | {"includeenrolments": 0},
        )
        rows = self._lists("mod_assign_get_submissions").submissions
        flags = {each.userid: each for each in self._lists("mod_assign_get_user_flags").userflags}
        grades = self._lists("mod_assign_get_grades").grades
        by_attempt = {(grade.userid, grade.attemptnumber): grade for grade in grades}
        own_rows = {row.userid: row for row in rows if row.userid}
        team_rows = {row.groupid: row for row in rows if not row.userid}
        self.extended = {str(user) for user, each in flags.items() if each.extensionduedate}

        snapshots = []
        incomplete: dict[Snapshot, Submission] = {}
        for person in people:
            snapshot = self._snapshot(person, flags.get(person.id) or replies.Flags(person.id))
            own = own_rows.get(person.id)
            latest = own
            if self.settings.teamsubmission:
                latest = team_rows.get(person.groupid) if snapshot.student.team_id else None
            latest = latest or Submission(person.id, "new")
            grade = by_attempt.get((person.id, latest.attemptnumber))
            _take_work(snapshot, latest, [])
            _take_grade(snapshot, grade)
            snapshots.append(snapshot)
            # The lists hold only the latest attempt, and only the grades of those members of a
            # team who have a row of their own for it.
            is_finished = latest.status == "submitted" and snapshot.score is not None
            needs_earlier = latest.attemptnumber > 0 and not is_finished
            has_own_row = own is not None and own.attemptnumber == latest.attemptnumber
            may_lack_grade = self.settings.teamsubmission and not grade and not has_own_row
            if needs_earlier or may_lack_grade:
                incomplete[snapshot] = latest

        for snapshot, status in in_parallel(lambda s: self._status(s.student), list(incomplete)):
            if isinstance(status, Failed):
                snapshot.student.problem = str(status)
            else:
                _take_status(snapshot, incomplete[snapshot], status)
        return snapshots

    def add_deadlines(self, students: list[Enrolled], progress: Progress) -> None:
        def ask(student: Enrolled) -> replies.Deadline:
            arguments = {"assignid": self.settings.id, "userid": student.user, "embeduser": 0}
            return self.service.call("mod_assign_get_participant", replies.Deadline, arguments)

        students = [student for student in students if student.user not in self.extended]
        for student, answer in progress("Deadlines", in_parallel(ask, students), len(students)):
            if isinstance(answer, Failed):
                student.unread = str(answer)
            else:
                student.due = as_time(answer.duedate)

    def download(self, file: File, target: IO[bytes], limit: int) -> None:
        self.service.download(file, target)

    def check_can_take(self, grades: bool) -> None:
        if not self.settings.has_feedback("file"):
            raise UsageError(
                "This assignment takes no feedback files. In its settings in Moodle, tick "
                '"Feedback files" under "Feedback types", then push again.'
            )
        if grades and not self.maximum:
            raise UsageError('In the assignment\'s settings in Moodle, set "Grade" to "Point".')
        if grades and self.may_reopen and self.settings.teamsubmission:
            raise UsageError(
                "Moodle may reopen a group's work as soon as one member has a grade, and the "
                f"other members' grades would then not reach the gradebook. {REOPEN_MANUALLY}"
            )
        if not grades and self.may_reopen and self.settings.attemptreopenmethod == "automatic":
            raise UsageError(
                "Moodle would start a new attempt for each student who gets feedback. "
                + REOPEN_MANUALLY
            )

    def has_page(self, change: Change) -> bool | None:
        student = change.snapshot.student
        if not change.snapshot.graded_at or change.snapshot.score != change.score:
            return False  # it must be saved anyway, and that replaces the page
        feedback = self._status(student).feedback_on(student.attempt)
        if not feedback or not change.page:
            return None
        files = [each.as_file() for each in files_of(feedback.plugins)]
        pages = (self._contents(file) for file in files if file.path == PAGE_NAME)
        return change.page.read_bytes() in pages

    def refuse_if_changed(self, change: Change) -> None:
        snapshot, status = change.snapshot, self._status(change.snapshot.student)
        last = status.lastattempt or replies.LastAttempt()
        latest = last.teamsubmission if self.settings.teamsubmission else last.submission
        if latest:
            now = Snapshot(copy(snapshot.student))
            _take_work(now, latest, status.previousattempts)
            if now.stamp != snapshot.stamp:
                raise Failed(NEW_WORK)
        feedback = status.feedback_on(snapshot.student.attempt) or replies.Feedback()
        if feedback.grade and feedback.grade.score != snapshot.score:
            raise Failed(NEW_GRADE)
        self.present_feedback[change] = feedback

    def send(self, change: Change) -> None:
        snapshot, student = change.snapshot, change.snapshot.student
        feedback = self.present_feedback.pop(change)
        state = RELEASED if change.releases else snapshot.workflow_state
        if not state and change.score is not None:
            state = "readyforreview"  # Moodle shows it as "Marking completed"
        arguments: dict[str, Any] = {
            "assignmentid": self.settings.id,
            "userid": student.user,
            "grade": NO_GRADE if change.score is None else change.score,
            "attemptnumber": student.attempt,  # -1 would be a reopened student's empty attempt
            "addattempt": 0,
            "workflowstate": state if self.has_workflow else "",
            "applytoall": 0,  # 1 would also replace the feedback of the partners
        }
        # Saving replaces the comment and all files, so what staff put there is sent again.
        if self.settings.has_feedback("comments"):
            comments = texts_of(feedback.plugins, "comments")
            comment = comments[0] if comments else replies.Text()
            arguments["plugindata[assignfeedbackcomments_editor][text]"] = comment.text or ""
            arguments["plugindata[assignfeedbackcomments_editor][format]"] = comment.format
        if change.page:
            draft = self.service.upload(PAGE_NAME, change.page.read_bytes(), 0)
            for file in (each.as_file() for each in files_of(feedback.plugins)):
                if file.path != PAGE_NAME:
                    self.service.upload(file.path, self._contents(file), draft)
            arguments["plugindata[files_filemanager]"] = draft
        self.service.call("mod_assign_save_grade", object, arguments)

    def remarks(self, changes: list[Change]) -> list[str]:
        seen = len([each for each in changes if each.snapshot.is_visible or each.releases])
        if not seen:
            lines = ["Students will see nothing until it is released in Moodle, or by --release."]
        elif seen < len(changes):
            lines = [f"{seen} of them will see this at once, the others when it is released."]
        elif self.is_blind:
            lines = ["Students will see their feedback at once."]
        else:
            lines = ["Students will see this at once, unless you have hidden it in the gradebook."]
        if self.is_blind:
            lines.append("Marking is blind: Moodle shows grades once you reveal the identities.")
        if self.may_reopen and any(change.score is not None for change in changes):
            lines.append("With this assignment's settings, Moodle may open a new attempt for each.")
        return lines

    def _find(self, module_id: str) -> replies.Assignment:
        """Return the assignment's settings. Its address has a module's id, not its own."""

        def among(arguments: dict[str, int]) -> replies.Assignment | None:
            reply = self.service.call("mod_assign_get_assignments", replies.Courses, arguments)
            assignments = (each for course in reply.courses for each in course.assignments)
            return next((each for each in assignments if str(each.cmid) == module_id), None)

        if found := among({}):
            return found
        with suppress(Failed, Stop):  # an admin need not be enrolled in the course
            function = "core_course_get_course_module"
            course = self.service.call(function, replies.ModuleReply, {"cmid": module_id}).cm.course
            found = among({"courseids[0]": course, "includenotenrolledcourses": 1})
        if found is None:
            raise UsageError(
                f"Moodle shows no assignment at {self.url} to the token's owner. "
                "Check the address, and that the token is that of a teacher in this course."
            )
        return found

    def _lists(self, function: str) -> replies.Lists:
        arguments = {"assignmentids[0]": self.settings.id}
        reply = self.service.call(function, replies.ListsReply, arguments)
        for warning in reply.warnings:
            if str(warning.warningcode) != NOTHING_FOUND:
                said = self.connection.quoted(warning.message)
                raise Stop(f"Moodle refused {function}: {said}. {NO_PERMISSION}")
        return reply.assignments[0] if reply.assignments else replies.Lists()

    def _snapshot(self, person: replies.Participant, flags: replies.Flags) -> Snapshot:
        """Convert one participant from Moodle's form to the kit's, without work or grade."""
        student = Enrolled(
            system="Moodle",
            user=str(person.id),
            name=person.fullname.strip() or f"User {person.id}",
            ids=tuple(filter(None, (person.idnumber, person.email, person.username))),
            due=as_time(flags.extensionduedate) or self.due,
        )
        if self.is_blind:
            student.is_anonymous, student.ids = True, ()
            # For those who may see it, Moodle adds the real name in brackets.
            label = student.name.partition(" (")[0]
            student.name = f"Participant {person.recordid}" if person.recordid > 0 else label
        may_hand_in = person.groupid or not self.settings.preventsubmissionnotingroup
        if self.settings.teamsubmission and may_hand_in:
            unnamed = f"Group {person.groupid}" if person.groupid else "Default group"
            student.team = html.unescape(person.groupname) or unnamed
            student.team_id = str(person.groupid)
        state = flags.workflowstate or ""
        is_visible = not self.has_workflow or state == RELEASED
        return Snapshot(student, workflow_state=state, is_visible=is_visible)

    def _status(self, student: Enrolled) -> replies.Status:
        arguments = {"assignid": self.settings.id, "userid": student.user}
        as_stored = {"moodlewssettingraw": 1, "moodlewssettingfileurl": 0}  # for the comment
        function = "mod_assign_get_submission_status"
        return self.service.call(function, replies.Status, arguments | as_stored)

    def _contents(self, file: File) -> bytes:
        target = io.BytesIO()
        self.service.download(file, target)
        return target.getvalue()


def _take_status(snapshot: Snapshot, latest: Submission, status: replies.Status) -> None:
    """Add what only a student's own status shows: earlier attempts, and some grades."""
    _take_work(snapshot, latest, status.previousattempts)
    earlier_grades = (each.grade for each in status.previousattempts if each.grade)
    snapshot.has_earlier_grade = any(grade.score is not None for grade in earlier_grades)
    feedback = status.feedback_on(snapshot.student.attempt)
    if feedback or snapshot.is_earlier_attempt:
        _take_grade(snapshot, feedback.grade if feedback else None)


def _take_work(
    snapshot: Snapshot, latest: Submission, earlier: list[replies.EarlierAttempt]
) -> None:
    """Choose the work to grade: the last attempt that was handed in, or else the last draft."""
    work = latest
    if latest.status != "submitted":
        attempts = [latest, *(each.submission for each in earlier if each.submission)]
        work = max(
            attempts, key=lambda a: (bool(a.files), a.status == "submitted", a.attemptnumber)
        )
    student = snapshot.student
    snapshot.files, snapshot.is_earlier_attempt = work.files, work is not latest
    snapshot.time = as_time(work.timemodified) if work.files else None
    student.attempt = work.attemptnumber
    if work.status == "submitted":
        student.state = "reopened" if work is not latest and work.files else "submitted"
    else:
        student.state = "draft" if work.files else "none"


def _take_grade(snapshot: Snapshot, grade: replies.Grade | None) -> None:
    snapshot.score = grade.score if grade else None
    # Opening the page for grading makes a record too, but one without a grader.
    snapshot.graded_at = grade.timemodified if grade and (grade.grader or 0) > 0 else 0
