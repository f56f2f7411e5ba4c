"""Measures how long a marker waits in `autograder serve`, with a real server over HTTP."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
import requests
from msgspec.structs import replace

from autograder.course import Assignment
from autograder.store.folder import Store
from autograder.workflows.gradebook import Records, gradebook, publish
from autograder.workflows.judging import Judging
from bench.measuring import AUTOGRADER, print_row

ROUNDS = 100  # how many marks are saved for each kind of item


class Marker:
    """Acts as one marker, by sending the requests that the app's script sends."""

    def __init__(self, link: str) -> None:
        self.session = requests.Session()
        self.session.trust_env = False
        self.link = link
        self.site = link.partition("/?")[0]
        self.base = ""  # the address of the class's queue
        self.page = ""  # the HTML that was opened last

    def log_in(self) -> None:
        first = self.session.get(self.link)
        self.base, self.page = first.url.partition("?")[0], first.text
        self.session.headers["X-Form-Key"] = self.find('data-form-key="(.*?)"')

    def find(self, pattern: str) -> str:
        return re.findall(pattern, self.page)[0]

    def open(self, address: str) -> None:
        response = self.session.get(address)
        response.raise_for_status()
        self.page = response.text

    def post(self, address: str, **fields: object) -> dict[str, str]:
        response = self.session.post(address, data=fields)
        response.raise_for_status()
        return response.json()

    def mark_and_move_on(self, deduction: str) -> None:
        address = self.site + self.find('id="verdict" method="post" action="(.*?)"')
        seen = self.find('name="seen" value="(.*?)"')
        reply = self.post(address, seen=seen, deduction=deduction, then="next")
        self.open(self.site + reply["go"])


def enlarged(assignment: Assignment, graded: Path, size: int) -> Path:
    """Make a class of any size by copying a graded one under other names. Return its folder."""
    small = Store(graded, assignment.id)
    (download,) = small.downloads()
    with Store(graded.with_name(f"marking-{size}"), assignment.id).locked(create=True) as store:
        attempts, results = [], []
        for number in range(size):
            name = f"s{number:04}"
            attempt = download.attempts[number % len(download.attempts)]
            result = small.latest_result(attempt.student)
            assert result
            contents = small.contents(attempt.contents)
            # The files must differ, or the app's cache of highlighted code would hide its cost.
            contents.files = {path: f"{text}# {name}\n" for path, text in contents.files.items()}
            sender, stored = replace(attempt.sender, name=name), store.save_contents(contents)
            attempts.append(replace(attempt, student=name, sender=sender, contents=stored))
            results.append(replace(result, student=name, sources=contents.files))
        store.save_download(replace(download, attempts=attempts))
        records = Records(assignment, store)
        judging = Judging(records)
        for (history, attempt), result in zip(records.counting(), results, strict=True):
            store.save_result(replace(result, inputs=judging.plan(history, attempt, True)[1]))
        publish(records, gradebook(records, records.works()))  # as every run of `grade` does
    # A third of the class has been marked before, on a sheet.
    item = next(item.id for item in assignment.spec.items if item.manual)
    rows = "".join(f"{attempt.student},{item},1\n" for attempt in attempts[::3])
    store.marking_folder.mkdir()
    (store.marking_folder / "earlier.csv").write_text(f"student,item,points\n{rows}")
    return store.root


def time_the_app(assignment: Assignment, out: Path, size: int) -> None:
    """Print a row for each thing that a marker waits for."""
    command = [*AUTOGRADER, "serve", "--out", str(out), "--port", "0"]
    with subprocess.Popen(command, cwd=assignment.course.root, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            link = server.stdout.readline().decode().split()[-1]
            row = partial(_row, psutil.Process(server.pid), size)
            marker = Marker(link)
            row("Open the queue for the first time", marker.log_in, 1)
            row("Then the groups and pairs", partial(marker.open, f"{marker.base}groups"), 1)
            written = next(item for item in assignment.spec.items if item.manual)
            for kind, item in (("written answer", written), ("code", assignment.spec.items[0])):
                address = f"{marker.base}rubric/{item.id}"
                key = marker.post(address, points=1, comment="Why?")["tick"]
                marker.open(f"{marker.base}mark/{item.id}/")
                step = partial(marker.mark_and_move_on, key)
                row(f"Save a mark and open the next {kind}", step, ROUNDS)
            change = partial(marker.post, address, key=key, seen=key, points=2, comment="How?")
            row(f"Change a deduction that {ROUNDS} have", change, 1)
            row("Open the queue again", partial(marker.open, marker.base), 5)
        finally:
            server.kill()


def _row(
    server: psutil.Process, size: int, name: str, step: Callable[[], object], rounds: int
) -> None:
    """Time one step, and print its row. The CPU time includes the server's background work."""
    cpu_before = _cpu_seconds(server)
    waits = []
    for _ in range(rounds):
        start = time.perf_counter()
        step()
        waits.append(1000 * (time.perf_counter() - start))
    cpu = 1000 * (_cpu_seconds(server) - cpu_before) / rounds
    slow = f"{statistics.quantiles(waits, n=20)[-1]:.0f}" if rounds == ROUNDS else ""
    print_row(f"{size:,}", name, f"{cpu:.0f}", f"{statistics.median(waits):.0f}", slow)


def _cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)
