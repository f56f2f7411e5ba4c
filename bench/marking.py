"""How long a marker waits in `autograder serve`, measured over HTTP against a real server."""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
import requests
from msgspec.structs import replace

from autograder.course import Assignment
from autograder.store.folder import Store
from autograder.workflows.gradebook import Records
from autograder.workflows.judging import Judging

ROUNDS = 100


class Marker:
    """Sends what the app's own script sends."""

    def __init__(self, link: str) -> None:
        self.session = requests.Session()
        self.session.trust_env = False
        self.link, self.top = link, link.partition("/?")[0]
        self.base = self.page = ""

    def arrive(self) -> None:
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
        address = self.top + self.find('id="verdict" method="post" action="(.*?)"')
        seen = self.find('name="seen" value="(.*?)"')
        self.open(self.top + self.post(address, seen=seen, deduction=deduction, then="next")["go"])


def enlarged(assignment: Assignment, graded: Path, size: int) -> Path:
    """A class of any size, made by storing a graded one again under other names."""
    small = Store(graded, assignment.id)
    (download,) = small.downloads()
    with Store(graded.with_name(f"marking-{size}"), assignment.id).locked(create=True) as store:
        attempts, results = [], []
        for number in range(size):
            attempt, name = download.attempts[number % len(download.attempts)], f"s{number:04}"
            result, contents = (
                small.latest_result(attempt.student),
                small.contents(attempt.contents),
            )
            assert result
            # Each one's files differ, so that no highlighted file can be used twice.
            contents.files = {path: f"{text}# {name}\n" for path, text in contents.files.items()}
            sender, stored = replace(attempt.sender, name=name), store.save_contents(contents)
            attempts.append(replace(attempt, student=name, sender=sender, contents=stored))
            results.append(replace(result, student=name, sources=contents.files))
        store.save_download(replace(download, attempts=attempts))
        records = Records(assignment, store)
        judging = Judging(records)
        for (history, attempt), result in zip(records.counting(), results, strict=True):
            store.save_result(replace(result, inputs=judging.plan(history, attempt, True)[1]))
    # A third of the class has been marked before, on a sheet.
    item = next(item.id for item in assignment.spec.items if item.manual)
    rows = "".join(f"{attempt.student},{item},1\n" for attempt in attempts[::3])
    store.marking_folder.mkdir()
    (store.marking_folder / "earlier.csv").write_text(f"student,item,points\n{rows}")
    return store.root


def time_the_app(assignment: Assignment, out: Path, size: int) -> None:
    """Prints a row for each thing that a marker waits for."""
    command = [sys.executable, "-m", "autograder", "serve", "--out", str(out), "--port", "0"]
    with subprocess.Popen(command, cwd=assignment.course.root, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            link = server.stdout.readline().decode().split()[-1]
            row = partial(_row, psutil.Process(server.pid), size)
            marker = Marker(link)
            row("Open the queue for the first time", marker.arrive, 1)
            row("Then the groups and pairs", partial(marker.open, f"{marker.base}groups"), 1)
            written = next(item for item in assignment.spec.items if item.manual)
            for kind, item in (("written answer", written), ("code", assignment.spec.items[0])):
                key = marker.post(f"{marker.base}rubric/{item.id}", points=1, comment="Why?")[
                    "tick"
                ]
                marker.open(f"{marker.base}mark/{item.id}/")
                step = partial(marker.mark_and_move_on, key)
                row(f"Save a mark and open the next {kind}", step, ROUNDS)
            address = f"{marker.base}rubric/{item.id}"
            change = partial(marker.post, address, key=key, seen=key, points=2, comment="How?")
            row(f"Change a deduction that {ROUNDS} have", change, 1)
            row("Open the queue again", partial(marker.open, marker.base), 5)
        finally:
            server.kill()


def _row(
    server: psutil.Process, size: int, name: str, step: Callable[[], object], rounds: int
) -> None:
    """The CPU time is all that the server used meanwhile, with the pages that it rewrote."""
    cpu, waits = sum(server.cpu_times()[:2]), []
    for _ in range(rounds):
        start = time.perf_counter()
        step()
        waits.append(1000 * (time.perf_counter() - start))
    cpu = 1000 * (sum(server.cpu_times()[:2]) - cpu) / rounds
    slow = f"{statistics.quantiles(waits, n=20)[-1]:.0f}" if rounds == ROUNDS else ""
    print(
        f"| {size:,} | {name} | {cpu:.0f} | {statistics.median(waits):.0f} | {slow} |", flush=True
    )
