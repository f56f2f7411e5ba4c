"""`python -m bench [PART ...]` prints the tables of the benchmark page. PARTS names the parts."""

import csv
import re
import shutil
import sys
import tempfile
from pathlib import Path

from autograder.course import KIT, Assignment, Course
from bench import peers
from bench.classes import make_class, write_class
from bench.marking import enlarged, time_the_app
from bench.peers import Cost, measure

ROOT = KIT.parent
SIZE, PEER_SIZE, NBGRADER_SIZE = 300, 45, 9
MARKED_SIZE = 30  # those who are really graded for the marking app
ENVIRONMENTS = ROOT / "out" / "bench"


def copy_of(id: str, top: Path) -> Assignment:
    for half in ("assignments", "solutions"):
        shutil.copytree(ROOT / half / id, top / half / id, symlinks=True)
    for name in ("datasets", "data", "autograder"):
        (top / name).symlink_to(ROOT / name)
    (top / "course.seed").write_text("benchmark")
    return Course(top).assignment(id)


def leave_out(whole: Assignment, items: list[str]) -> Assignment:
    ids = "|".join(items)
    for path in whole.course.root.glob("*/*/checks/test_*.py"):
        parts = re.split(r"\n\n\n(?=@|def )", path.read_text("utf-8"))
        kept = [part for part in parts if not re.search(rf'item\("({ids})"\)', part)]
        has_checks = parts[0] in kept and any("def test_" in part for part in kept)
        path.write_text("\n\n\n".join(kept) if has_checks else "", "utf-8")
    rubric, mistakes = whole.folder / "assignment.toml", whole.solution / "mistakes.toml"
    for path, key in ((rubric, "id"), (mistakes, "item")):
        tables = re.split(r"(?m)^(?=\[\[\w+\]\])", path.read_text("utf-8"))
        text = "".join(t for t in tables if not re.search(rf'(?m)^{key} = "({ids})"', t))
        path.write_text(
            re.sub(r"(?m)^files = .*", f"files = {whole.spec.files[:1]}", text), "utf-8"
        )
    return whole.course.assignment(whole.id)


def nine_functions(top: Path) -> Assignment:
    return leave_out(copy_of("hw2-ngrams", top), ["tuning", "tuning_notes", "sentiment"])


def divar(top: Path) -> Assignment:
    """hw4 without its bonus, and trained for 300 steps."""
    whole = copy_of("hw4-divar", top)
    source = whole.solution / "divar.py"
    text = source.read_text("utf-8").partition("# %% [markdown]\n# ## Bonus")[0]
    source.write_text(text, "utf-8")
    for path in (source, whole.solution / "mistakes.toml"):
        path.write_text(path.read_text("utf-8").replace("= 50, 0.2,", "= 300, 0.2,"), "utf-8")
    return leave_out(whole, ["k_fold"])


def grade(assignment: Assignment, size: int) -> tuple[Cost, set[str]]:
    top = assignment.course.root
    if not (source := top / f"class-{size}").exists():
        write_class(assignment, make_class(assignment, size), source)
    out = top / f"out-{size}"
    cost = measure(
        sys.executable, "-m", "autograder", "grade", assignment.id, source, "--out", out, cwd=top
    )
    everything = sum(item.points for item in assignment.spec.automatic)
    with (out / "grades.csv").open() as file:
        return cost, {r["student"] for r in csv.DictReader(file) if float(r["auto"]) == everything}


def compare(assignment: Assignment, libraries: list[str]) -> None:
    top, files = assignment.course.root, peers.record(assignment)
    cost, full = grade(assignment, SIZE)
    ours, rows = cost.per(SIZE), {}
    # NLTK imports NumPy if it is installed, so the peer is quicker without the handout's pin.
    leaner = {"gradescope-utils": libraries, "gradescope-utils, no NumPy": libraries[:1]}
    for name, wanted in leaner.items() if "nltk" in libraries else []:
        bin = peers.environment(
            ENVIRONMENTS / f"gs{len(wanted)}", "gradescope-utils==0.5.0", *wanted
        )
        students = make_class(assignment, PEER_SIZE)
        rows[name] = students, *peers.gradescope_utils(bin, assignment, students, files, top / name)
    bin = peers.environment(ENVIRONMENTS / f"nb-{assignment.id}", "nbgrader", *libraries)
    students = make_class(assignment, NBGRADER_SIZE)
    outcome = peers.nbgrader(bin, assignment, students, files, top / "nb", SIZE)
    rows["nbgrader autograde"] = students, *outcome
    print(f"\n{assignment.id}, {assignment.datasets()}\n")
    print("| Tool | CPU ms | Wall ms | Peak MB | CPU ratio | Same verdict |\n|---|" + "--:|" * 5)
    print(
        f"| This kit | {ours.cpu * 1000:.0f} | {ours.wall * 1000:.0f} | {ours.megabytes:.0f} | | |"
    )
    for name, (students, cost, theirs) in rows.items():
        right = {student for student in students if student.endswith("right")}
        if not right <= full & theirs:
            sys.exit(
                f"The kit and {name} disagree on right work: {sorted(right - (full & theirs))}"
            )
        same = sum((student in full) == (student in theirs) for student in students)
        times = f"{cost.cpu * 1000:.0f} | {cost.wall * 1000:.0f} | {cost.megabytes:.0f}"
        print(
            f"| {name} | {times} | {cost.cpu / ours.cpu:.1f}x | {same} of {len(students)} |",
            flush=True,
        )


def waits(top: Path) -> None:
    hw2 = copy_of("hw2-ngrams", top)
    print("\n| Wait | Wall seconds |\n|---|--:|")
    print(f"| All of hw2, {SIZE} students | {grade(hw2, SIZE)[0].wall:.1f} |")
    print(f"| The same again | {grade(hw2, SIZE)[0].wall:.1f} |")
    rubric = hw2.folder / "assignment.toml"
    rubric.write_text(rubric.read_text().replace("points = 25", "points = 30"))
    print(f"| After a change of points | {grade(hw2, SIZE)[0].wall:.1f} |")
    shutil.copy(hw2.solution / "ngram.py", hw2.folder)
    student = peers.environment(
        ENVIRONMENTS / "student", "-r", str(hw2.folder / "requirements.txt")
    )
    commands: dict[str, list[object]] = {
        "`python test.py --test ngrams`": [
            student / "python",
            hw2.folder / "test.py",
            "--test",
            "ngrams",
        ],
        "`python -c 'import nltk'`": [student / "python", "-c", "import nltk"],
        "`autograder --help`": [sys.executable, "-m", "autograder", "--help"],
    }
    for name, command in commands.items():
        print(f"| {name} | {min(measure(*command).wall for _ in range(5)):.2f} |", flush=True)


def scale(assignment: Assignment) -> None:
    print("\n| Students | CPU ms each | Rerun ms each | Peak MB |\n|--:|--:|--:|--:|")
    for size in (SIZE, 10 * SIZE):
        cost, again = (grade(assignment, size)[0].per(size) for _ in range(2))
        print(
            f"| {size} | {cost.cpu * 1000:.0f} | {again.cpu * 1000:.1f} | {cost.megabytes:.0f} |",
            flush=True,
        )


def marking(top: Path) -> None:
    hw2 = copy_of("hw2-ngrams", top)
    grade(hw2, MARKED_SIZE)
    print("\n| Students | Wait | CPU ms | Wall ms | 95% within |\n|--:|---|--:|--:|--:|")
    for size in (SIZE, 10 * SIZE):
        time_the_app(hw2, enlarged(hw2, top / f"out-{MARKED_SIZE}", size), size)


PARTS = {
    "peers": lambda top: compare(nine_functions(top), ["nltk", "numpy"]),
    "notebook": lambda top: compare(divar(top), ["pandas", "scipy", "matplotlib"]),
    "waits": waits,
    "marking": marking,
    "scale": lambda top: scale(nine_functions(top)),
}

for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as folder:
        PARTS[part](Path(folder))
