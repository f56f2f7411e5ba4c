"""Builds submissions to the toy assignment in tests/course."""

import csv
from pathlib import Path
from textwrap import dedent, indent

from autograder.cli import main
from autograder.sandbox import can_sandbox

ROOT = Path(__file__).resolve().parents[1]
TOY = ROOT / "tests" / "course"
ITEMS = ("split", "count", "longest", "report")
RIGHT = {
    "split": "return re.findall(r'\\w+', text.lower())",
    "count": "for word in split(text):\n"
    "    self.counts[word] = self.counts.get(word, 0) + 1\n"
    "return self.counts",
    "longest": "return sorted(words, key=len, reverse=True)[0]",
}
MODULE = """\
import os, re, sys, time
{top}
def split(text):
{split}

class Tally:
    def __init__(self):
        self.counts = {{}}

    def count(self, text):
{count}

    def longest(self, words):
{longest}
{bottom}
"""
REPORT = (
    "from words import Tally\nprint('different', len(Tally().count(open('input.txt').read())))\n"
)


def submission(top="", bottom="", report=REPORT, **bodies):
    bodies = {
        name: indent(dedent(body).strip("\n"), "    " if name == "split" else " " * 8)
        for name, body in (RIGHT | bodies).items()
    }
    source = MODULE.format(top=dedent(top), bottom=dedent(bottom), **bodies)
    return {"words.py": source.encode(), "report.py": report.encode()}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def write_class(folder, students):
    for student, files in students.items():
        write(folder / student, files).mkdir(parents=True, exist_ok=True)
    return folder


def run(course, *args):
    return main(["--course", str(course.root), *map(str, args)])


def grade(course, source, out, *options, id="words"):
    unsandboxed = [] if can_sandbox() else ["--no-sandbox"]
    assert run(course, "grade", id, source, "--out", out, *options, *unsandboxed) == 0
    return rows(out / "grades.csv")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def shares(results):
    return {id: None if result.review else result.share for id, result in results.items()}


def all_right(**exceptions):
    return dict.fromkeys(ITEMS, 1) | exceptions
