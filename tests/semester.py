"""Builds downloads, sheets and policies for the tests of a class's records."""

import csv
import io
import zipfile
from datetime import datetime

import openpyxl
from support import grade, rows, run, submission, write, zipped

from autograder.sandbox import can_sandbox

RUBRIC = "assignments/words/assignment.toml"
DUE = '[words]\ndue = 2027-03-01T23:59:00\ntimezone = "Europe/Berlin"\n'
LATE = DUE + "grace_minutes = 15\npercent_per_day = 10\n"
RIGHT = submission(top="# Because.")  # 40 points
WRONG = submission(split="return text.split()")  # 35 points
WORSE = submission(split="pass")  # 30 points
ON_TIME = datetime(2027, 3, 1, 12)
HEADER = (
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments\n"
)
SUBMITTED = "Submitted for grading"


def moodle(folder, students, name="download.zip", date=(2027, 1, 1, 0, 0, 0)):
    """A zip as Moodle makes it. The keys of `students` are like `Student One_7`."""
    files = {
        zipfile.ZipInfo(f"{prefix}_assignsubmission_file/{file}", date): data
        for prefix, work in students.items()
        for file, data in work.items()
    }
    return write(folder, {name: zipped(files)}) / name


def canvas(folder, students, name="submissions.zip"):
    """The keys of `students` are the start of a file name, and the first attachment's id."""
    files = {
        f"{start}_{attachment + number}_{file}": data
        for (start, attachment), work in students.items()
        for number, (file, data) in enumerate(work.items())
    }
    return write(folder, {name: zipped(files)}) / name


def moodle_time(time):
    return f"{time:%A}, {time.day} {time:%B %Y, %I:%M %p}" if time else "-"


def person(number, name="", time=ON_TIME, status=SUBMITTED, **others):
    """A row of a worksheet. `others` may give `group`, `due`, `grade` and `graded`."""
    return {"number": number, "name": name, "time": time, "status": status} | others


def sheet(folder, people, name="sheet.csv", translate=str):
    """Moodle's worksheet, with the columns that it has for these rows."""
    table = []
    for each in people:
        row = {"Identifier": f"Participant {each['number']}"}
        if each["name"]:
            row |= {"Full name": each["name"], "Email address": f"{each['number']}@example.org"}
        row["Status"] = each["status"]
        if "due" in each:
            row["Allow submissions from"] = ""
            row |= {"Due date": moodle_time(each["due"]), "Cut-off date": ""}
        if "group" in each:
            row["Group"] = each["group"]
        row |= {"Grade": each.get("grade", ""), "Maximum Grade": "40.00"}
        row["Grade can be changed"] = "Yes"
        row["Last modified (submission)"] = moodle_time(each["time"])
        row |= {"Last modified (grade)": each.get("graded", "-"), "Feedback comments": ""}
        table.append(row)
    text = io.StringIO()
    csv.writer(text).writerows([map(translate, table[0]), *(row.values() for row in table)])
    return write(folder, {name: "\ufeff" + text.getvalue()}) / name


def unknown_language(header):
    """A header in a language that the kit has no words for."""
    return "".join(chr(ord("ა") + ord(c) % 30) if c.isalpha() else c for c in header)


def workbook(*tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for table in tabs:
        tab = book.create_sheet()
        for row in table:
            tab.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def fill(path, points, comment=""):
    """Fill in a marking sheet as a spreadsheet with semicolons would, and return it as it was."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        before = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, before[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"points": points, "comment": comment} for row in before)
    return before


def totals(grades):
    return {name: row["total"] or row["status"] for name, row in grades.items()}


class Staff:
    """Types the commands for the toy assignment, with the grades in their usual place."""

    def __init__(self, course):
        self.course = course
        self.out = course.root / "out" / "words"

    def run(self, command, *args):
        unsandboxed = ["--no-sandbox"] if command == "grade" and not can_sandbox() else []
        return run(self.course, command, "words", *args, *unsandboxed)

    def grade(self, source=None, *options):
        if source:
            return totals(grade(self.course, source, self.out, *options))
        assert self.run("grade", *options) == 0
        return self.totals()

    def totals(self):
        return totals(rows(self.out / "grades.csv"))

    def reason(self, student):
        return rows(self.out / "grades.csv")[student]["reason"]

    def write(self, name, text):
        return write(self.course.root, {name: text}) / name

    def to_moodle(self, worksheet):
        """The exported grade of each participant, by number."""
        assert self.run("export", "--to", "moodle", "--sheet", worksheet) == 0
        _, *people = table(self.out / "export/moodle-worksheet.csv")
        return {int(row[0].split()[-1]): row[-6] for row in people}

    def feedback_folders(self):
        names = zipfile.ZipFile(self.out / "export/moodle-feedback.zip").namelist()
        return sorted(name.partition("_assignsubmission")[0] for name in names)


def worksheet(*people, maximum="40.00"):
    """The text of a Moodle grading worksheet."""
    lines = (
        f"Participant {number},{name},{number}@example.org,Submitted,{group},,{maximum},"
        f'Yes,"{time}",-,Kept\n'
        for number, name, group, time in people
    )
    return "\ufeff" + HEADER + "".join(lines)
