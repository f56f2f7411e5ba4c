"""What `autograder verify` cannot show about hw3: real figures, the experiment, data design."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
from nltk.stem import PorterStemmer
from support import ROOT, grade, write_class

from autograder.authoring.cases import patched, read_cases
from autograder.course import Course

HW3 = Course(ROOT).assignment("hw3-tweets")
REFERENCE = HW3.reference()["tweets.py"]
SAMPLE, REAL = ROOT / "datasets/tweets/sample", ROOT / "data/tweets"
# Docstrings, marks, titles of rules and messages, none of which is given to student code.
WORDING = r'""".*?"""|@pytest[^\n]*|rule\(".*?"|, "[A-Za-z][^"\n]* [^"\n]*\."\n'
needs_real_data = pytest.mark.skipif(not REAL.is_dir(), reason="run `autograder data` first")


def words(file, name):
    source = (HW3.solution / "checks" / file).read_text("utf-8")
    return re.search(f'{name} = """(.*?)"""', source, re.DOTALL)[1].split()


def experiment(folder, data, source=REFERENCE):
    """As in an unzipped release: the data beside the code, and no NLTK_DATA."""
    shutil.copytree(data / "nltk_data", folder / "nltk_data")
    for path in folder.rglob("*"):
        path.chmod(0o755)  # NLTK refuses data that others can write to
    (folder / "tweets.py").write_text(source, "utf-8")
    env = {name: value for name, value in os.environ.items() if name != "NLTK_DATA"}
    command = [sys.executable, "-W", "error::RuntimeWarning", "tweets.py"]
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


def figures(printed):
    rows = re.findall(r"cost (\S+), accuracy (\S+)", printed)
    return [float(cost) for cost, _ in rows], [float(accuracy) for _, accuracy in rows]


@pytest.mark.parametrize("mode", ["NLTK_EXTENSIONS", "MARTIN_EXTENSIONS", "ORIGINAL_ALGORITHM"])
def test_any_draw_of_words_suits_any_porter_stemmer(mode):
    stem = PorterStemmer(mode).stem
    nouns, inflected = words("conftest.py", "NOUNS"), words("test_drawn_text.py", "INFLECTED")
    assert [stem(noun) for noun in nouns] == [stem(f"{noun}s") for noun in nouns] == nouns
    assert list(map(stem, inflected)) == list(map(PorterStemmer().stem, inflected))


SERIES = """
import pandas as pd

def as_series(function):
    def changed(*args):
        result = function(*args)
        is_for_the_check = sys._getframe(1).f_globals is not globals()
        return pd.Series(result) if is_for_the_check and np.ndim(result) < 2 else result
    return changed

process_tweet, build_freqs, extract_features, build_vocabulary, sparse_features = map(
    as_series, [process_tweet, build_freqs, extract_features, build_vocabulary, sparse_features]
)
"""


def test_series_are_accepted_and_a_failure_shows_the_call_and_both_values(tmp_path):
    pytest.importorskip("pandas")
    series = REFERENCE.replace("import re\n", "import re, sys\n") + SERIES
    students = {
        "series": {"tweets.py": series},
        "wrong": {
            "tweets.py": series.replace("[1, positive, negative]", "[1, negative, positive]")
        },
    }
    rows = grade(HW3.course, write_class(tmp_path / "in", students), tmp_path / "out", id=HW3.id)
    assert rows["series"]["auto"] == "95"
    result = json.loads((tmp_path / "out/results/wrong.json").read_text("utf-8"))
    outcomes = result["items"]["extract_features"]["outcomes"]
    problem = next(outcome["problem"] for outcome in outcomes if "problem" in outcome)
    assert problem["calls"][-1].startswith("tweets.extract_features('sun rain', {")
    assert (problem["expected"], problem["compared"]) == ("[10, 13]", "[13.0, 10.0]")
    assert problem["actual"].startswith("0     1.0\n1    13.0")  # the series, with its bias


def test_a_solution_with_columns_gets_both_of_its_hints(tmp_path):
    """It differs from the reference throughout, and changes the given line that sets COLUMNS."""
    source = (HW3.solution / "variants/columns/tweets.py").read_text("utf-8")
    source = source.replace("> 0.5", ">= 0.5").replace("return (guesses", "return 100 * (guesses")
    students = write_class(tmp_path / "in", {"columns": {"tweets.py": source}})
    grade(HW3.course, students, tmp_path / "out", id=HW3.id)
    result = json.loads((tmp_path / "out/results/columns.json").read_text("utf-8"))
    assert result["items"]["evaluate"]["mistake"].split() == ["percentage", "tie-is-positive"]


def test_a_retry_keeps_the_students_choice_of_columns(tmp_path):
    source = (HW3.solution / "variants/columns/tweets.py").read_text("utf-8")
    source += "\ndef cost(x, y, theta):\n    return float(y.ndim + COLUMNS)\n"
    source += "\ndef evaluate(tweets, labels, freqs, theta):\n    return labels.ndim / 7\n"
    students = write_class(tmp_path / "in", {"columns": {"tweets.py": source}})
    grade(HW3.course, students, tmp_path / "out", id=HW3.id)
    items = json.loads((tmp_path / "out/results/columns.json").read_text("utf-8"))["items"]
    for id in "cost", "evaluate":
        assert any("problem" in outcome for outcome in items[id]["outcomes"])
        assert not items[id].get("tainted") and not items[id].get("review")


def test_preparing_keeps_only_the_text_of_a_tweet(tmp_path):
    tweet = {"id": 7, "text": "tea \u2615\n:)", "user": {"location": "somewhere"}}
    (tmp_path / "english").write_text("the\n")
    for name in "positive", "negative":
        (tmp_path / f"{name}_tweets.json").write_bytes(json.dumps(tweet).encode() + b"\r\n")
    runpy.run_path(str(ROOT / "datasets/tweets/prepare.py"))["prepare"](tmp_path, tmp_path / "out")
    kept = tmp_path / "out/nltk_data/corpora/twitter_samples/negative_tweets.json"
    assert kept.read_bytes() == b'{"text": "tea \\u2615\\n:)"}\n'


def test_the_sample_shows_the_leak_to_flat_and_column_solutions_alike(tmp_path):
    printed = experiment(tmp_path / "flat", SAMPLE)
    leaky, _, honest = figures(printed)[1]
    assert leaky > 0.85 and 0.55 < honest < 0.8
    variant = next(v for v in read_cases(HW3).variants if v.id == "needs-column-labels")
    source = patched(HW3, variant)["tweets.py"].replace("COLUMNS = False", "COLUMNS = True")
    assert experiment(tmp_path / "columns", SAMPLE, source) == printed


@pytest.mark.full
@needs_real_data
def test_figures_on_the_real_tweets(tmp_path):
    printed = experiment(tmp_path, REAL)
    costs, accuracies = figures(printed)
    assert costs[0] == pytest.approx(0.2252, abs=2e-4)
    assert accuracies == pytest.approx([0.997, 0.61, 0.69], abs=0.005)
    assert printed.splitlines()[0] in (HW3.folder / "README.md").read_text("utf-8")
    assert "Sparse features: 9362," in printed


@pytest.mark.full
@needs_real_data
def test_the_usual_extra_cleaning_gives_the_usual_figures(tmp_path):
    """Dropping RT, tickers and hash signs, which the handout leaves free, costs one test tweet."""
    cleaned = r're.sub(r"^RT\s+|\$\w*|#", "", tweet)'
    source = REFERENCE.replace('URL.sub(" ", tweet)', f'URL.sub(" ", {cleaned})')
    costs, accuracies = figures(experiment(tmp_path, REAL, source))
    assert (costs[0], accuracies[0]) == (0.2252, 0.9965)


@pytest.mark.parametrize(
    "data", [SAMPLE, pytest.param(REAL, marks=[pytest.mark.full, needs_real_data])]
)
def test_public_answers_and_hints_hold_under_either_stop_word_list(data):
    listed = set((data / "nltk_data/corpora/stopwords/english").read_text("utf-8").split())
    calls = "".join(
        re.sub(WORDING, "", path.read_text("utf-8"), flags=re.DOTALL)
        for path in (HW3.folder / "checks").glob("*test*.py")
    )
    used = set(re.findall(r"[a-z]+", " ".join(re.findall(r'"(.*?)"', calls)).lower()))
    used |= set(map(PorterStemmer().stem, used))
    assert used & listed == {"a", "and", "the", "this", "very", "was"}
    assert not listed & set(words("conftest.py", "NOUNS"))
