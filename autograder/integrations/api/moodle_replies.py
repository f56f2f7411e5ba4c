"""The parts of Moodle's replies that the kit reads, under Moodle's own names."""

from datetime import UTC, datetime

from msgspec import Struct

from autograder.integrations.api.lms import File


def as_time(seconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


class Setting(Struct):
    plugin: str
    subtype: str
    name: str
    value: str | int | None = None


class Assignment(Struct):
    id: int
    cmid: int
    grade: float  # the maximum; a scale's id with a minus; or 0 for no grade
    name: str = ""
    duedate: int = 0
    teamsubmission: bool = False
    preventsubmissionnotingroup: bool = False
    blindmarking: bool = False
    revealidentities: bool = False
    markingworkflow: bool = False
    gradepenalty: bool = False
    attemptreopenmethod: str = ""
    maxattempts: int = -1
    configs: list[Setting] = []

    def has_feedback(self, plugin: str) -> bool:
        """Return whether a kind of feedback is on. It is assumed to be if Moodle does not say."""
        if not self.configs:
            return True
        for setting in self.configs:
            is_about_plugin = setting.subtype == "assignfeedback" and setting.plugin == plugin
            if is_about_plugin and setting.name == "enabled" and str(setting.value) == "1":
                return True
        return False


class Course(Struct):
    assignments: list[Assignment] = []


class Courses(Struct):
    courses: list[Course]


class Module(Struct):
    course: int


class ModuleReply(Struct):
    cm: Module


class Participant(Struct):
    id: int
    fullname: str = ""
    email: str | None = None
    idnumber: str | None = None
    username: str | None = None
    recordid: int = -1  # their number under blind marking
    groupid: int = 0
    groupname: str = ""


class Deadline(Struct):
    duedate: int | None


class StoredFile(Struct):
    filename: str
    filesize: int
    fileurl: str
    filepath: str = "/"
    timemodified: int = 0

    def as_file(self) -> File:
        path = (self.filepath + self.filename).lstrip("/")
        return File(path, self.filesize, str(self.timemodified), self.fileurl)


class FileArea(Struct):
    files: list[StoredFile] = []


class Text(Struct):
    text: str | None = ""
    format: int = 1


class Plugin(Struct):
    type: str
    fileareas: list[FileArea] = []
    editorfields: list[Text] = []


def files_of(plugins: list[Plugin]) -> list[StoredFile]:
    areas = (area for plugin in plugins if plugin.type == "file" for area in plugin.fileareas)
    return [file for area in areas for file in area.files]


def texts_of(plugins: list[Plugin], type: str) -> list[Text]:
    return [each for plugin in plugins if plugin.type == type for each in plugin.editorfields]


class Submission(Struct):
    userid: int
    status: str
    attemptnumber: int = 0
    timemodified: int = 0
    groupid: int = 0
    plugins: list[Plugin] = []

    @property
    def files(self) -> list[File]:
        typed = (each.text for each in texts_of(self.plugins, "onlinetext"))
        files = [file.as_file() for file in files_of(self.plugins)]
        return files + [File.typed(text) for text in typed if text]


class Grade(Struct):
    userid: int
    attemptnumber: int = 0
    timemodified: int = 0
    grader: int | None = None
    grade: float | str | None = None

    @property
    def score(self) -> float | None:
        """The grade as a number, or None. Moodle writes no grade as -1 or as an empty text."""
        if self.grade in (None, ""):
            return None
        return float(self.grade) if float(self.grade) >= 0 else None


class Flags(Struct):
    userid: int
    extensionduedate: int | None = None
    workflowstate: str | None = None


class Lists(Struct):
    submissions: list[Submission] = []
    grades: list[Grade] = []
    userflags: list[Flags] = []


class Remark(Struct):
    warningcode: str | int = ""
    message: str = ""


class ListsReply(Struct):
    assignments: list[Lists]
    warnings: list[Remark] = []


class Feedback(Struct):
    grade: Grade | None = None
    plugins: list[Plugin] = []


class EarlierAttempt(Struct):
    attemptnumber: int
    submission: Submission | None = None
    grade: Grade | None = None
    feedbackplugins: list[Plugin] = []


class LastAttempt(Struct):
    submission: Submission | None = None
    teamsubmission: Submission | None = None


class Status(Struct):
    lastattempt: LastAttempt | None = None
    feedback: Feedback | None = None
    previousattempts: list[EarlierAttempt] = []

    def feedback_on(self, attempt: int) -> Feedback | None:
        """Return the feedback on an attempt. None if there is none, or it is not released."""
        for earlier in self.previousattempts:
            if earlier.attemptnumber == attempt:
                return Feedback(earlier.grade, earlier.feedbackplugins)
        return self.feedback


class Upload(Struct):
    itemid: int
