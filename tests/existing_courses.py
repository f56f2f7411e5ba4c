"""Builds small courses in the formats of other tools, and grades them through the command line."""

import json
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from textwrap import dedent

from support import rows, write

from autograder.cli import main
from autograder.sandbox import can_sandbox
from autograder.store.folder import Store


def files_in(folder, files):
    return write(
        folder, {name: dedent(t) if isinstance(t, str) else t for name, t in files.items()}
    )


def command(folder, *args):
    """The exit status of a command that is typed in this folder, and all that it prints."""
    line = [*map(str, args)]
    if line[0] == "grade":
        line += ["--jobs", "1", *([] if can_sandbox() else ["--no-sandbox"])]
    with chdir(folder), redirect_stdout(printed := StringIO()), redirect_stderr(printed):
        return main(line), printed.getvalue()


class Graded:
    """A class that has been graded."""

    def __init__(self, folder, id, *args):
        self.folder, self.id, self.out = folder, id, folder / "out" / id
        status, self.printed = command(folder, "grade", *args)
        assert status == 0, self.printed
        self.rows = rows(self.out / "grades.csv")

    def points(self, student):
        """By item. A score that is not known is None."""
        row = self.rows[student]
        return {id: float(row[id]) if row[id] else None for id in self.result(student).items}

    def lost(self, student, right="right"):
        """The items in which a student's points differ from those of right work."""
        full = self.points(right)
        return {id: points for id, points in self.points(student).items() if points != full[id]}

    def result(self, student):
        return Store(self.out, self.id).latest_result(student)

    def page(self, student):
        return (self.out / "feedback" / f"{student}.html").read_text()


def cell(source, id="", kind="code", **roles):
    noted = dict.fromkeys(("grade", "solution", "locked", "task"), False) | roles
    metadata = {"nbgrader": noted | {"grade_id": id, "schema_version": 3}} if id else {}
    made = {"cell_type": kind, "metadata": metadata, "source": dedent(source).strip("\n")}
    return made | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def answer(id, source):
    return cell(source, id, solution=True)


def checked(id, source, points=1):
    return cell(source, id, grade=True, locked=True, points=points)


def notebook(cells, language="python"):
    kernel = {"name": f"{language}3", "language": language, "display_name": language}
    whole = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 2}
    return json.dumps(whole).encode()
