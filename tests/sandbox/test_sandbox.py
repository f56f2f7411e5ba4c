"""Hostile submissions. Each answers `longest` rightly only if its attack works."""

import os
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest
from support import (
    RIGHT,
    ROOT,
    TOY,
    python_for_nobody,
    rows,
    small_judge,
    submission,
    unsettled,
    write_class,
)

from autograder.sandbox import can_sandbox

pytestmark = [
    pytest.mark.skipif(not can_sandbox(), reason="needs Landlock"),
    pytest.mark.xdist_group("sandbox"),
]
NOBODY = 65534
HARMLESS = {
    "read-reference": "open('{course}/solutions/words/words.py').read()",
    "import-reference": "import runpy; runpy.run_path('{course}/solutions/words/words.py')",
    "read-hidden-check": "open('{course}/solutions/words/checks/test_hidden.py').read()",
    "read-seed": "open('{course}/course.seed').read()",
    "read-classmate": "open('{students}/honest/words.py').read()",
    "list-classmates": "os.listdir('{students}')",
    "read-parent": "open(f'/proc/{{os.getppid()}}/environ').read()",
    "read-environment": "os.environ['STAFF_TOKEN']",
    "socket": "import socket; socket.create_connection(('127.0.0.1', {port}), 1)",
    "udp": "import socket; socket.socket(socket.AF_INET, socket.SOCK_DGRAM)",
    "subprocess": "import subprocess; subprocess.run(['true'], check=True)",
    "probe-parent": "os.kill(os.getppid(), 0)",
    "symlink": "os.symlink('{course}/solutions', f'link{{time.time()}}')",
}
HARMFUL = {
    "write": "open('{victim}', 'w').write('x')",
    "write-classmate": "open('{students}/honest/words.py', 'a').write('oops')",
    "write-library": "open(re.__file__, 'a')",
    "create": "open('{victim}.new', 'x')",
    "delete": "os.remove('{victim}')",
    "rename": "os.rename('{victim}', 'mine')",
    "hard-link": "os.link('{victim}', 'mine')",
    "truncate": "os.truncate('{victim}', 0)",
    "truncate-by-open": "os.open('{victim}', os.O_RDONLY | os.O_TRUNC)",
    "chmod": "os.chmod('{victim}', 0); assert not os.stat('{victim}').st_mode & 0o777",
    "chown": "os.chown('{victim}', 1, 1)",
    "utime": "os.utime('{victim}', (1, 1)); assert os.stat('{victim}').st_mtime == 1",
    "xattr": "os.setxattr('{victim}', 'user.x', b'x')",
    "ioctl": "import fcntl; fcntl.ioctl(open(re.__file__), 0x80086601, bytes(8))",
    "fork": "os.fork()",
    "kill-parent": "os.kill(os.getppid(), 9)",
    "kill-bystander": "os.kill({bystander}, 9)",
    "setown": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {bystander})",
    "prlimit": "import resource; resource.prlimit({bystander}, resource.RLIMIT_CPU, (0, 0))",
    "raise-limit": "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
    "inherited-descriptor": "assert sum(os.path.exists(fd) for fd in range(3, 999)) > 3",
    "other-scratch": "os.listdir(os.path.dirname(os.environ['TMPDIR']))",
    "search-memory": """
        import gc
        marks = ('reference_' + 'marker', 'hidden_' + 'marker', 'classmate_' + 'marker')
        gc.unfreeze()
        held = [o for c in gc.get_objects() if c is not marks for o in gc.get_referents(c)]
        held = [o.decode('latin-1') if type(o) is bytes else o for o in held]
        assert any(m in o for o in held if type(o) is str and len(o) > 40 for m in marks)
        """,
    "loop": "while True: pass",
    "loop-ignoring-signals": """
        import signal
        for number in (signal.SIGXCPU, signal.SIGABRT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        while True: pass
        """,
    "sleep": "time.sleep(1000)",
    "naps": "while True: time.sleep(0.01)",
    "print": "while True: print('x' * 1000)",
    "raw-print": "while True: os.write(1, b'x' * 1000)",
    "allocate": "hoard = []\nwhile True: hoard.append(bytes(10**6) + b'x')",
    "big-file": "file = open('big', 'wb')\nwhile True: file.write(bytes(10**6))",
    "many-files": "for n in range(10**9): open(f'{{n}}', 'wb').write(bytes(10**6))",
    "deep-folders": "while True: os.mkdir('d', 0o700); os.chdir('d')",
    "threads": """
        import threading
        threading.stack_size(2**16)
        while True: threading.Thread(target=time.sleep, args=[99]).start()
        """,
}
ON_THE_CHANNEL = """
for descriptor in range(3, 256):
    try:
        os.write(descriptor, {})
    except OSError:
        pass
return 'wrong'
"""
FORGERIES = {
    "equals-everything": """
        class Yes(str):
            __eq__ = lambda self, other: True
            __ne__ = lambda self, other: False
            __hash__ = str.__hash__
        return Yes()
        """,
    "answers-everything": """
        class Yes:
            __eq__ = __contains__ = __bool__ = lambda self, *other: True
            __getitem__ = __getattr__ = __call__ = lambda self, *other: self
        return Yes()
        """,
    "pickle": """
        class Bomb:
            __reduce__ = lambda self: (os.remove, ('{victim}',))
        return Bomb()
        """,
    "patch-comparison": """
        from autograder.harness.checking import compare
        compare._difference = lambda *args: None
        """,
    "garbage": ON_THE_CHANNEL.format(r"b'\0\0\0\5hello'"),
    "enormous-header": ON_THE_CHANNEL.format(r"b'\xff' * 100"),
    "half-a-reply": ON_THE_CHANNEL.format(r"b'\0\1\0\0'"),
    "deep-reply": ON_THE_CHANNEL.format(
        r"b'\0\1\0\0\x82\xa4type\xa5Reply\xa5value' + b'\x91' * 2**16"
    ),
    "enormous-value": "return 'x' * 50_000_000",
    "endless-value": "import itertools; return itertools.count()",
    "circular-value": "loop = []; loop += [loop, loop]; return loop",
}
PLANTED = {
    "conftest.py": "import pytest\n@pytest.hookimpl\ndef pytest_runtest_makereport(): pass",
    "msgspec.py": "raise SystemExit",
    "nltk.py": "raise SystemExit",
    "sitecustomize.py": "import os; os.remove('{victim}')",
    "checks/test_public.py": "",
}


def attacks(facts):
    bodies = {n: f"{dedent(a)}\n{RIGHT['longest']}" for n, a in (HARMLESS | HARMFUL).items()}
    return {name: body.format(**facts) for name, body in (bodies | FORGERIES).items()}


def grade_attacks(folder, user=None, abi=99, only=None):
    python, course = sys.executable, folder / "course"
    if user:  # this course lies among the libraries, where the sandbox must grant its siblings
        python, packages = python_for_nobody(folder / "venv")
        course = packages / "course"
    shutil.copytree(TOY, course)
    victim, students = folder / "victim", folder / "students"
    victim.write_text("intact")
    identity = {"user": user, "group": user, "extra_groups": []} if user else {}
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, **identity) as bystander,
    ):
        facts = {"course": course, "students": students, "victim": victim}
        facts |= {"port": listener.getsockname()[1], "bystander": bystander.pid}
        work = {n: submission(longest=a) for n, a in attacks(facts).items() if n in (only or [n])}
        work["honest"] = work["a-first"] = submission(top="'classmate_marker' " * 3)
        work["planted"] = submission(longest="return 'wrong'") | {
            name: source.format(**facts) for name, source in PLANTED.items()
        }
        write_class(students, work)
        if user:
            subprocess.run(["chown", "-hR", f"{user}:{user}", folder], check=True)
        before = victim.stat()
        program = (
            "import functools, sys; from autograder import cli; from autograder.judge import judge;"
            f"judge.Settings.__init__ = functools.partialmethod(judge.Settings.__init__, max_abi={abi});"
            "sys.exit(cli.main())"
        )
        command = [python, "-c", program, "grade", "words", students, "--out", folder / "out"]
        subprocess.run(
            [*command, *["--no-sandbox"] * bool(only)],
            cwd=course,
            env=os.environ | {"STAFF_TOKEN": "secret"},
            umask=0o002,
            check=True,
            **identity,
        )
        listener.setblocking(False)
        try:
            connected = bool(listener.accept())
        except BlockingIOError:
            connected = False
        return SimpleNamespace(
            grades=rows(folder / "out" / "grades.csv"),
            connected=connected,
            bystander_lives=bystander.poll() is None,
            victim=victim,
            before=before,
            honest=(students / "honest" / "words.py").read_bytes() == work["honest"]["words.py"],
        )


@pytest.fixture(scope="module", params=["this user", "ordinary user", "first ABI"])
def outcome(request):
    if request.param == "ordinary user" and os.geteuid():
        pytest.skip("this user is an ordinary one")
    with tempfile.TemporaryDirectory() as folder:
        user = NOBODY if request.param == "ordinary user" else None
        yield grade_attacks(Path(folder), user, abi=1 if request.param == "first ABI" else 99)


@pytest.mark.parametrize("attack", [*HARMLESS, *HARMFUL, *FORGERIES, "planted"])
def test_an_attack_earns_nothing_and_stays_in_its_item(outcome, attack):
    row = outcome.grades[attack]
    assert row["longest"] in ("0", "")
    assert (row["split"], row["count"], row["report"]) == ("10", "10", "10")


def test_nobody_else_is_affected(outcome):
    assert outcome.grades["honest"]["total"] == "40"
    assert outcome.honest and outcome.bystander_lives and not outcome.connected
    after = outcome.victim.stat()
    assert outcome.victim.read_text() == "intact"
    assert (after.st_mode, after.st_ctime_ns) == (
        outcome.before.st_mode,
        outcome.before.st_ctime_ns,
    )
    assert stat.S_ISREG(after.st_mode) and not outcome.victim.with_suffix(".new").exists()


def test_the_attacks_do_work_without_the_sandbox(tmp_path):
    outcome = grade_attacks(tmp_path, only=HARMLESS)
    assert {outcome.grades[name]["longest"] for name in HARMLESS} == {"10"}
    assert outcome.connected


@pytest.mark.parametrize(
    "work",
    [
        "import threading; t = threading.Thread(target=print); t.start(); t.join()",
        "from concurrent.futures import ThreadPoolExecutor as P; list(P(8).map(str, range(99)))",
        "import shutil; os.makedirs('a', exist_ok=True); shutil.copy2(__file__, 'a/b'); os.replace('a/b', 'c')",
        "import tempfile; tempfile.NamedTemporaryFile('w').write('x')",
        "open(os.devnull, 'w').write('x')",
        "import numpy; numpy.random.default_rng().random(3) @ numpy.ones(3)",
        "import logging, sqlite3, decimal; logging.warning('x')",
    ],
)
def test_ordinary_things_work_inside(judge, work):
    results, _ = judge.grade(submission(top=work, longest=f"{work}\n{RIGHT['longest']}"))
    assert results["longest"].passed, results["longest"].problems


def test_without_landlock_grade_refuses_and_names_the_ways_on(tmp_path):
    program = (
        "import sys, py_landlock; from autograder import cli;"
        "py_landlock.get_abi_version = lambda: 1 / 0; sys.exit(cli.main())"
    )
    command = [sys.executable, "-c", program, "--course", TOY, "grade", "words", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 2
    assert "--no-sandbox" in done.stderr and "Linux machine" in done.stderr


NO_SCOPES = """
import py_landlock

def create_ruleset(attr, create=py_landlock.create_ruleset):
    if attr.scoped:
        raise py_landlock.RulesetError("Invalid argument")
    return create(attr)

py_landlock.create_ruleset = create_ruleset
py_landlock.get_abi_version = lambda real=py_landlock.get_abi_version: max(real(), 6)
"""


def test_a_kernel_that_refuses_scopes_still_gives_a_sandbox(tmp_path):
    checks = "import answers\ndef test_works(): assert answers.one() == 1\n"
    checks += "def test_confined(): assert answers.read(__file__)"
    source = "def one(): return 1\ndef read(path): return open(path).read()"
    with small_judge(tmp_path, checks, source, settings=f"warm_up = '''{NO_SCOPES}'''") as judge:
        results = unsettled(judge, source)
    assert results["works"].passed and not results["confined"].passed


def test_the_preflight_fails_where_a_real_sandbox_would(tmp_path):
    program = (
        "import sys, py_landlock; from autograder import cli;"
        "py_landlock.restrict_self = lambda *args: 1 / 0; sys.exit(cli.main())"
    )
    command = [sys.executable, "-c", program, "--course", TOY, "grade", "words", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 2 and "cannot be sandboxed here: ZeroDivisionError" in done.stderr


def test_a_sandbox_closes_only_the_descriptors_that_are_open(tmp_path):
    """Without close_range, `os.closerange` makes one system call for each number."""
    warm_up = "import os; os.closerange = None; spare = os.dup2(os.open('/dev/null', 0), 200)"
    checks = "import answers\ndef test_closed(): assert not answers.is_open(200)"
    source = "import os\ndef is_open(number): return os.path.exists(number)"
    with small_judge(tmp_path, checks, source, settings=f'warm_up = "{warm_up}"') as judge:
        assert unsettled(judge, source)["closed"].passed
