"""A Moodle and a Canvas on loopback, with the habits of the real ones that matter to the kit."""

import email
import email.policy
import itertools
import json
import re
import sys
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

TOKEN = "7~f00dfacecafe0123456789abcdef"
DUE = datetime(2020, 3, 1, 22, 59, tzinfo=UTC)
DAY, HOUR = timedelta(days=1), timedelta(hours=1)
numbers = itertools.count(1000)


@dataclass
class Request:
    method: str
    path: str
    fields: dict
    files: dict
    token: str  # from the Authorization header
    raw: bytes  # everything that was sent

    @property
    def name(self):
        return self.fields.get("wsfunction") or f"{self.method} {self.path}"


@dataclass
class Reply:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url, kind, files = urlsplit(self.path), self.headers.get("Content-Type", ""), {}
        is_form = kind == "application/x-www-form-urlencoded"
        pairs = parse_qs(f"{url.query}&{body.decode() if is_form else ''}", keep_blank_values=True)
        fields = {name: each if name.endswith("[]") else each[0] for name, each in pairs.items()}
        if kind.startswith("multipart"):
            message = f"Content-Type: {kind}\r\n\r\n".encode() + body
            for part in email.message_from_bytes(message, policy=email.policy.HTTP).iter_parts():
                data = part.get_payload(decode=True)
                if part.get_filename():
                    files[part.get_filename()] = data
                else:
                    fields[part.get_param("name", header="content-disposition")] = data.decode()
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        raw = f"{self.path}\n{self.headers}".encode() + body
        reply = self.server.site.take(Request(self.command, url.path, fields, files, token, raw))
        if reply is None:  # it hangs up
            self.close_connection = True
            return
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(data)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = handle_any

    def log_message(self, *args):
        pass


class Site:
    """`meddle(request, answer)` may give another reply than `answer()`, or None to hang up."""

    def __init__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.site, self.server.handle_error = self, self.note_error
        self.root = f"http://127.0.0.1:{self.server.server_port}"
        self.requests, self.blobs, self.lock = [], {}, threading.RLock()
        self.behave()
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def note_error(self, *args):
        if not isinstance(sys.exception(), ConnectionError):  # the client was killed or gave up
            ThreadingHTTPServer.handle_error(self.server, *args)

    def behave(self):
        self.meddle = lambda request, answer: answer()

    def fail(self, pattern, reply, times=1, after=0, does_it=False):
        """Give `reply` to some of the requests whose names match. It may carry them out first."""
        seen = itertools.count()

        def meddle(request, answer):
            if not re.search(pattern, request.name) or not after <= next(seen) < after + times:
                return answer()
            if does_it:
                answer()
            return reply

        self.meddle = meddle

    def take(self, request):
        def answer():
            with self.lock:
                reply = self.answer(request)
            return reply if isinstance(reply, Reply) else Reply(reply)

        self.requests.append(request)
        return self.meddle(request, answer)

    def answer(self, request):
        return self.blobs[unquote(request.path)]

    def count(self, pattern):
        return sum(bool(re.search(pattern, request.name)) for request in self.requests)

    def close(self):
        self.server.shutdown()
        self.server.server_close()


@dataclass
class Work:
    files: dict  # for each name, its id and contents
    time: datetime
    status: str = "submitted"


@dataclass
class Student:
    id: int
    name: str
    group: int = 0
    new_group: int = 0  # in Canvas, if they moved after the work was handed in
    override: datetime | None = None
    extension: datetime | None = None
    excused: bool = False
    is_locked: bool = False
    state: str = ""  # Moodle's workflow state, or Canvas's late status
    marks: dict = field(default_factory=dict)  # by attempt in Moodle; Canvas has only number 0
    comments: list = field(default_factory=list)


class Classroom(Site):
    def __init__(self):
        super().__init__()
        self.students, self.work = {}, {}

    def enrol(self, name, files=None, time=DUE - HOUR, status="submitted", **details):
        student = Student(len(self.students) + 3, name, **details)
        self.students[student.id] = student
        if files:
            self.hand_in(student, files, time, status)
        return student

    def attempts(self, student):
        is_shared = student.group or self.settings.get("teamsubmission")
        return self.work.setdefault(("group", student.group) if is_shared else student.id, [])

    def hand_in(self, student, files, time=DUE - HOUR, status="submitted"):
        stored = {name: (next(numbers), data) for name, data in files.items()}
        self.attempts(student).append(Work(stored, time, status))

    def mark(self, student, attempt=0):
        blank = {"score": None, "comment": "", "files": {}, "time": 0}
        return student.marks.setdefault(attempt, blank)

    def set_score(self, student, score):
        self.mark(student).update(score=score, time=next(numbers))


class Moodle(Classroom):
    saves, downloads = "save_grade", "pluginfile"

    def __init__(self):
        super().__init__()
        self.url = f"{self.root}/lms/mod/assign/view.php?id=345"
        self.settings = {"grade": 40, "duedate": int(DUE.timestamp())}
        self.feedback_types, self.drafts, self.file_root = ["comments", "file"], {}, self.root
        self.gradebook = {}

    def scores(self):
        marks = ((s.name, s.marks[max(s.marks)]) for s in self.students.values() if s.marks)
        return {name: mark["score"] for name, mark in marks if mark["score"] is not None}

    def pages(self, student):
        files = (mark["files"] for mark in student.marks.values())
        return [each["feedback.html"][1].decode() for each in files if "feedback.html" in each]

    def answer(self, request):
        fields = request.fields
        if fields.get("wstoken", fields.get("token")) != TOKEN:
            key = "message" if "wsfunction" in fields else "error"
            error = {key: "Invalid token - token not found", "errorcode": "invalidtoken"}
            return error | ({"exception": "moodle_exception"} if key == "message" else {})
        if "pluginfile.php" in request.path:
            return super().answer(request)
        if request.path == "/lms/webservice/upload.php":
            draft = int(fields["itemid"]) or next(numbers)
            for name, data in request.files.items():
                path = (fields["filepath"] + name)[1:]
                self.drafts.setdefault(draft, {})[path] = (next(numbers), data)
            return [{"itemid": draft, "filename": name} for name in request.files]
        assert request.path == "/lms/webservice/rest/server.php"
        student = self.students.get(int(fields.get("userid", 0)))
        return getattr(self, request.name.removeprefix("mod_assign_"))(fields, student)

    def core_course_get_course_module(self, fields, _):
        return {"exception": "dml_missing_record_exception", "errorcode": "invalidrecord"}

    def get_assignments(self, fields, _):
        configs = [
            {"plugin": plugin, "subtype": subtype, "name": "enabled", "value": "1"}
            for subtype, plugins in (
                ("assignsubmission", ["file"]),
                ("assignfeedback", self.feedback_types),
            )
            for plugin in plugins
        ]
        own = {"id": 7, "cmid": 345, "name": "Words", "configs": configs} | self.settings
        return {"courses": [{"assignments": [own | {"id": 345, "cmid": 9}, own]}], "warnings": []}

    def list_participants(self, fields, _):
        assert fields["assignid"] == "7"
        rows = []
        for s in self.students.values():
            row = {"id": s.id, "fullname": s.name, "email": f"{s.id}@example.org", "recordid": -1}
            if self.settings.get("blindmarking") and not self.settings.get("revealidentities"):
                row = {"id": s.id, "fullname": f"Participant {90 - s.id}", "recordid": 90 - s.id}
            if s.group:
                row |= {"groupid": s.group, "groupname": f"R&amp;D {s.group}"}
            rows.append(row)
        return rows

    def listed(self, key, rows):
        if not rows:
            return {"assignments": [], "warnings": [{"warningcode": "3", "message": "None found"}]}
        return {"assignments": [{"assignmentid": 7, key: rows}], "warnings": []}

    def file_plugin(self, files):
        rows = []
        for path, (id, data) in files.items():
            address = f"/lms/webservice/pluginfile.php/{id}/{path.replace('../', '')}"
            self.blobs[address] = data
            folder, _, name = f"/{path}".rpartition("/")
            row = {"filename": name, "filepath": f"{folder}/", "filesize": len(data)}
            rows.append(row | {"fileurl": self.file_root + quote(address), "timemodified": id})
        return {"type": "file", "fileareas": [{"files": rows}]}

    def submission(self, student, number):
        work, is_team = self.attempts(student)[number], self.settings.get("teamsubmission")
        return {
            "userid": 0 if is_team else student.id,
            "groupid": student.group,
            "attemptnumber": number,
            "timemodified": int(work.time.timestamp()),
            "status": work.status,
            "plugins": [self.file_plugin(work.files), {"type": "comments"}],
        }

    def latest(self, student):
        return max(0, len(self.attempts(student)) - 1)

    def get_submissions(self, fields, _):
        rows = {}
        for student in filter(self.attempts, self.students.values()):
            row = self.submission(student, self.latest(student))
            rows[row["userid"], row["groupid"]] = row
            if not row["userid"]:  # each member has an empty row too
                own = {"userid": student.id, "groupid": 0, "status": "draft", "plugins": []}
                rows[student.id, 0] = row | own
        return self.listed("submissions", list(rows.values()))

    def get_user_flags(self, fields, _):
        rows = [
            {
                "userid": s.id,
                "extensionduedate": int(s.extension.timestamp()) if s.extension else 0,
                "workflowstate": s.state,
            }
            for s in self.students.values()
            if s.extension or s.state
        ]
        return self.listed("userflags", rows)

    def grade(self, student, number):
        mark = student.marks[number]
        text = f"{-1 if mark['score'] is None else mark['score']:.5f}"
        row = {"userid": student.id, "attemptnumber": number, "timemodified": mark["time"]}
        return row | {"grader": 2, "grade": text}

    def get_grades(self, fields, _):
        graded = (s for s in self.students.values() if self.latest(s) in s.marks)
        return self.listed("grades", [self.grade(s, self.latest(s)) for s in graded])

    def get_participant(self, fields, student):
        due = int(student.override.timestamp()) if student.override else self.settings["duedate"]
        return {"id": student.id, "duedate": due}

    def get_submission_status(self, fields, student):
        def plugins(number):
            mark = student.marks[number]
            text = {"name": "comments", "text": mark["comment"], "format": 1}
            return [{"type": "comments", "editorfields": [text]}, self.file_plugin(mark["files"])]

        last, status = self.latest(student), {"lastattempt": {}, "warnings": []}
        if self.attempts(student):
            key = "teamsubmission" if self.settings.get("teamsubmission") else "submission"
            status["lastattempt"][key] = self.submission(student, last)
        is_shown = student.state == "released" or not self.settings.get("markingworkflow")
        if last in student.marks and is_shown:
            status["feedback"] = {"grade": self.grade(student, last), "plugins": plugins(last)}
        for number in reversed(range(last)):
            row = {"attemptnumber": number, "submission": self.submission(student, number)}
            if number in student.marks:
                row |= {"grade": self.grade(student, number), "feedbackplugins": plugins(number)}
            status.setdefault("previousattempts", []).append(row)
        return status

    def save_grade(self, fields, student):
        assert (fields["assignmentid"], fields["applytoall"]) == ("7", "0")
        number, score = int(fields["attemptnumber"]), float(fields["grade"])
        mark = self.mark(student, self.latest(student) if number < 0 else number)
        if score <= self.settings["grade"] and not student.is_locked:
            mark["score"] = None if score == -1 else score
        mark["comment"] = fields.get("plugindata[assignfeedbackcomments_editor][text]", "")
        if draft := fields.get("plugindata[files_filemanager]"):
            mark["files"] = dict(self.drafts[int(draft)])
        mark["time"], student.state = next(numbers), fields["workflowstate"]
        if number == self.latest(student):  # only the newest attempt reaches the gradebook
            self.gradebook[student.name] = mark["score"]
            if self.settings.get("attemptreopenmethod") == "automatic":
                self.hand_in(student, {}, status="reopened")


class Canvas(Classroom):
    saves, downloads = "PUT", "GET /files"
    API = "/api/v1/courses/12/assignments/345"

    def __init__(self):
        super().__init__()
        self.url = f"{self.root}/courses/12/assignments/345"
        self.settings = {"points_possible": 40, "due_at": DUE.isoformat()}
        self.page_size, self.percent_per_day, self.uploads = 3, 0, {}
        self.storage = Site()  # files lie on another host
        self.storage.answer = self.answer_as_storage

    def close(self):
        super().close()
        self.storage.close()

    def scores(self):
        rows = ((s.name, self.row(s)["score"]) for s in self.students.values())
        return {name: score for name, score in rows if score is not None}

    def pages(self, student):
        return [self.uploads[id].decode() for each in student.comments for id in each["files"]]

    def answer_as_storage(self, request):
        if request.method == "GET":
            return self.blobs[request.path]
        self.uploads[request.fields["key"]] = request.files["feedback.html"]
        done = f"{self.root}/api/v1/files/{request.fields['key']}/create_success"
        return Reply(b"", 303, {"Location": done})

    def answer(self, request):
        if request.token != TOKEN:
            error = {"errors": [{"message": "Invalid access token."}]}
            return Reply(error, 401, {"WWW-Authenticate": 'Bearer realm="canvas-lms"'})
        if request.path.startswith("/files/"):
            return Reply(b"", 302, {"Location": self.storage.root + request.path})
        if request.path.endswith("/create_success"):
            return {"id": int(request.path.split("/")[-2]), "url": "somewhere"}
        if request.path == "/api/v1/courses/12/groups":
            return [
                {
                    "id": id,
                    "group_category_id": 1,
                    "users": [{"id": s.id} for s in self.members(id)],
                }
                for id in {s.group for s in self.students.values()} - {0}
            ]
        if not request.path.startswith(self.API):
            return Reply({"errors": [{"message": "The specified resource does not exist."}]}, 404)
        match request.path.removeprefix(self.API).split("/")[1:]:
            case []:
                return {"id": 345, "course_id": 12, "name": "Words"} | self.settings
            case ["submissions"]:
                return self.page(request.fields)
            case ["submissions", _, "comments", "files"]:
                key = {"key": str(next(numbers))}
                return {"upload_url": f"{self.storage.root}/upload", "upload_params": key}
            case ["submissions", user] if request.method == "GET":
                return self.row(self.students[int(user)])
            case ["submissions", user]:
                return self.put(self.students[int(user)], request.fields)

    def page(self, fields):
        start, students = int(fields.get("page", 0)), list(self.students.values())
        end, links = start + self.page_size, {}
        if end < len(students):
            include = "".join(f"&include[]={name}" for name in fields["include[]"])
            links["Link"] = f'<{self.root}{self.API}/submissions?page={end}{include}>; rel="next"'
        return Reply(
            [self.row(each, fields["include[]"]) for each in students[start:end]], 200, links
        )

    def row(self, student, include=()):
        attempts, due = self.attempts(student), student.extension or student.override or DUE
        work, entered = attempts[-1] if attempts else None, self.mark(student)["score"]
        late = max(0, (work.time - due).total_seconds()) if work and not student.state else 0
        rate = -(-late // 86400) * self.percent_per_day / 100
        deducted = rate * self.settings["points_possible"] if entered and rate else None
        row = {
            "user_id": student.id,
            "attempt": len(attempts) or None,
            "submitted_at": work and work.time.isoformat(),
            "cached_due_date": due.isoformat(),
            "late": bool(late),
            "seconds_late": late,
            "late_policy_status": student.state or None,
            "excused": student.excused,
            "entered_score": entered - deducted + deducted if deducted else entered,
            "points_deducted": deducted,
            "score": entered and entered - (deducted or 0),
        }
        for name, (id, data) in work.files.items() if work else ():
            self.blobs[f"/files/{id}"] = data
            file = {"id": id, "display_name": name, "size": len(data)}
            row.setdefault("attachments", []).append(file | {"url": f"{self.root}/files/{id}"})
        if "user" in include and not self.settings.get("anonymize_students"):
            row["user"] = {"id": student.id, "name": student.name, "login_id": f"u{student.id}"}
        if "group" in include:
            name = f"R&D {student.group}" if student.group else None
            row["group"] = {"id": student.group or None, "name": name}
        if "submission_comments" in include:
            row["submission_comments"] = student.comments
        return row

    def members(self, group):
        return [s for s in self.students.values() if (s.new_group or s.group) == group]

    def put(self, student, fields):
        if student.is_locked:
            return Reply({"errors": [{"message": "user not authorized"}]}, 401)
        team = [student]
        if student.group and not self.settings.get("grade_group_students_individually"):
            team = self.members(student.new_group or student.group)
        for member in team:
            if "submission[posted_grade]" in fields and not member.excused:
                self.set_score(member, float(fields["submission[posted_grade]"]))
            if status := fields.get("submission[late_policy_status]"):
                member.state, member.excused = status, False
        if fields.get("submission[excuse]") == "true":
            student.excused = True
            self.set_score(student, None)
        if "comment[text_comment]" in fields:
            comment = {"id": next(numbers), "author_id": 2, "files": fields["comment[file_ids][]"]}
            student.comments.append(comment | {"comment": fields["comment[text_comment]"]})
        return self.row(student)
