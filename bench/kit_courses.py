"""The workloads that are made from the kit's own assignments."""

import atexit
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

from autograder.authoring.cases import as_handed_in, read_cases
from autograder.course import KIT, Assignment, Course
from bench.editing import Edits, edited, small_mistakes_in
from bench.recording import Trial
from bench.students import Solution, Workload, make_students, write_files

ROOT = KIT.parent

# It makes up its own text, because neither tool has the training data beside the student's code.
NGRAM_EXPERIMENT = """\
import random

chance = random.Random(1)
known_words = open("tiny_vocab.txt").read().split()
made_up = [" ".join(chance.choices(known_words, k=12)) + "." for _ in range(1600)]
trigrams = NGram(3, "tiny_vocab.txt")
trigrams.ngrams = trigrams.mle(" ".join(made_up[:1200]), {})
for k in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3):
    print(k, trigrams.perplexity(" ".join(made_up[1200:]), {"k": k}))
"""

DIVAR_EXPERIMENT = """\
for rate in (0.05, 0.2, 0.5):
    for penalty in (0.1, 1.0):
        trial = LogisticRegression()
        trial.rate, trial.penalty = rate, penalty
        trial.fit(features(train, idf), train["cat1"])
        print(rate, penalty, np.mean(trial.predict(features(valid, idf)) == valid["cat1"]))
"""
# These take about eight seconds, as an experiment in a real submission to hw3 did.
LONG_NGRAM_EXPERIMENT = f"""\
{NGRAM_EXPERIMENT}for fold in range(32):
    chance.shuffle(made_up)
    trigrams.ngrams = trigrams.mle(" ".join(made_up[:1200]), {{}})
    print(fold, trigrams.perplexity(" ".join(made_up[1200:]), {{"k": 0.1}}))
"""
LONG_DIVAR_EXPERIMENT = DIVAR_EXPERIMENT.replace(
    "trial.fit(", "trial.steps = 5000\n        trial.fit("
)
DIVAR_FUNCTIONS = [
    *("preprocessing", "fit_idf", "tf_idf", "fit", "predict_proba", "predict"),
    *("predict_category", "confusion_matrix", "metrics"),
]


def copy_of(id: str, root: Path) -> Assignment:
    """One of the kit's assignments, in a course of its own that may be changed."""
    for half in ("assignments", "solutions"):
        shutil.copytree(ROOT / half / id, root / half / id, symlinks=True)
    for name in ("datasets", "data", "autograder"):
        (root / name).symlink_to((ROOT / name).resolve())
    (root / "course.seed").write_text("benchmark")
    return Course(root).assignment(id)


def nine_functions(root: Path) -> Assignment:
    """hw2 without its two scripts."""
    return _without_items(copy_of("hw2-ngrams", root), "tuning", "tuning_notes", "sentiment")


def ngram_functions(root: Path, size: int, experiment: str = "") -> Workload:
    return hand_in(nine_functions(root), ngram_students(size, experiment))


def ngram_students(size: int, experiment: str = "") -> dict[str, str]:
    """Each student's `ngram.py`."""
    solutions, functions = _ngram_solutions()
    return make_students(solutions, functions, size, experiment)


@cache
def _ngram_solutions() -> tuple[list[Solution], list[str]]:
    """The reference and the independently written solutions, and the graded functions' names.

    It is cached, so that each mistake is tried only once, however many classes are made.
    """
    root = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, root)
    assignment = nine_functions(root)
    functions = [item.id for item in assignment.spec.items]
    trial = Trial(assignment)
    is_usable = cache(trial.fails_without_looping)
    reference = assignment.reference()["ngram.py"]
    solutions = [Solution(reference, known_mistakes(assignment), is_usable)]
    for path in sorted(assignment.solution.glob("variants/*/ngram.py")):
        source = path.read_text("utf-8")
        assert trial.count_failures(source) == 0, f"replay.py takes points from {path}"
        solutions.append(Solution(source, small_mistakes_in(source, functions), is_usable))
    return solutions, functions


def divar(root: Path, size: int, experiment: str = DIVAR_EXPERIMENT) -> Workload:
    """The notebook of hw4 without its bonus, trained for 300 steps."""
    whole = copy_of("hw4-divar", root)
    notebook = whole.solution / "divar.py"
    without_bonus = notebook.read_text("utf-8").partition("# %% [markdown]\n# ## Bonus")[0]
    notebook.write_text(without_bonus, "utf-8")
    for path in (notebook, whole.solution / "mistakes.toml"):
        path.write_text(path.read_text("utf-8").replace("= 50, 0.2,", "= 300, 0.2,"), "utf-8")
    assignment = _without_items(whole, "k_fold")
    solution = Solution(assignment.reference()["divar.ipynb"], known_mistakes(assignment))
    students = make_students([solution], DIVAR_FUNCTIONS, size, experiment)
    return hand_in(assignment, students)


def known_mistakes(assignment: Assignment) -> list[Edits]:
    """The mistakes in `mistakes.toml` that change only the assignment's first file."""
    source = assignment.reference()[assignment.spec.files[0]]
    mistakes = read_cases(assignment).mistakes
    return [mistake.edits for mistake in mistakes if edited(source, mistake.edits)]


def hand_in(assignment: Assignment, students: dict[str, str], folder: str = "class") -> Workload:
    """Write each student's first file. Any other file is the reference's."""
    root, spec = assignment.course.root, assignment.spec
    for student, source in students.items():
        sources = assignment.reference() | {spec.files[0]: source}
        write_files(root / folder / student, as_handed_in(sources, spec))
    return Workload(root, assignment.id, [assignment.id, folder], students)


def _without_items(whole: Assignment, *items: str) -> Assignment:
    """Delete some items, with their checks and mistakes, and every file but the first."""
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
        text = re.sub(r"(?m)^files = .*", f"files = {whole.spec.files[:1]}", text)
        path.write_text(text, "utf-8")
    return whole.course.assignment(whole.id)
