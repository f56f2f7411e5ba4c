"""Runs a script, and collects what it reports: printed, on stderr or in a log file."""

import re
from typing import Any, NamedTuple

from autograder.harness import review

LOGS = ["*.log", "*.out", "*result*.txt", "out*.txt"]
OTHER_FILES = ["*.txt", "*.csv", "*.md", "*.json"]
NOT_TEXT = b"\xff\xfa\xff"  # a script that reads this as text fails, or prints other results
FIGURE = re.compile(r"\d[.,]\d|\d *%|\d */ *\d")


class Output(NamedTuple):
    texts: list[str]  # the printed output comes first
    error: Any

    @property
    def text(self):
        return "\n".join(self.texts)


def run_script(work, script, files):
    """Run a script and return its output. If that has no figures, look in more kinds of files."""
    output = _run(work, script, files, LOGS)
    if not output.error and not FIGURE.search(output.text):
        output = _run(work, script, files, LOGS + OTHER_FILES)
    all_output = f"{output.text} {output.error or ''}"
    if re.search(r"(?i)\busage\b", all_output) and not FIGURE.search(output.text):
        review(f"{script} printed a usage message. Run it by hand as that says.")
    return output


def is_reading(work, script, files, names, parse):
    """Return whether the script reads any of the named files, by damaging them and running it."""
    damaged = run_script(work, script, files | dict.fromkeys(names, NOT_TEXT))
    usual = run_script(work, script, files)  # last, so that a failure shows this run
    return bool(damaged.error) or parse(damaged.text) != parse(usual.text)


def _run(work, script, files, patterns):
    run = work.run(script, files, patterns)
    written = [data for name, data in sorted(run.files.items()) if name not in files]
    texts = [run.printed, run.stderr, *(data.decode(errors="replace") for data in written)]
    return Output([text for text in dict.fromkeys(texts) if text.strip()], run.error)
