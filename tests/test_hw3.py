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
from support import ROOT

from autograder.authoring.cases import patched, read_cases
from autograder.course import Course

HW3 = Course(ROOT).assignment("hw3-tweets")
REFERENCE = HW3.reference()["tweets.py"]
SAMPLE, REAL = ROOT / "datasets/tweets/sample", ROOT / "data/tweets"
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
        re.sub(r'""".*?"""|@pytest.*?\n', "", path.read_text("utf-8"), flags=re.DOTALL)
        for path in (HW3.folder / "checks").glob("test_*.py")
    )
    used = set(re.findall(r"[a-z]+", " ".join(re.findall(r'"(.*?)"', calls)).lower()))
    used |= set(map(PorterStemmer().stem, used))
    assert used & listed == {"a", "and", "because", "of", "the", "this", "very", "was"}
    assert not listed & set(words("conftest.py", "NOUNS"))
