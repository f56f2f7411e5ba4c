"""The commands given in hw5, run as a student would run them once documents.py is finished."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import time

import pytest
from support import ROOT, run, write

from autograder.course import Course

ID = "hw5-documents"
REAL = ROOT / "data" / "documents"
CLASSIFIER = "models.document_classifier"
TRANSLATIONS = "translation.make_translations"
OFFLINE = ("--vectors", "corpus/vectors.vec")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """From a copy of the course, which has the sample even where real data is prepared."""
    root = tmp_path_factory.mktemp("course")
    for part in f"assignments/{ID}", f"solutions/{ID}", "datasets/documents":
        shutil.copytree(ROOT / part, root / part, symlinks=True)
    course = Course(root)
    assert run(course, "release", ID, "--sample", "--out", root / "dist") == 0
    return write(root / "dist" / ID, course.assignment(ID).reference())


@pytest.fixture
def folder(released, tmp_path):
    return shutil.copytree(released, tmp_path / ID)


def python(folder, *args, status=0):
    done = subprocess.run(
        [sys.executable, *args],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def command(folder, *args, status=0):
    return python(folder, "-m", *args, status=status)


def scores(folder):
    print(command(folder, CLASSIFIER, "evaluate"))
    return json.loads((folder / "output/classifier_report.json").read_bytes())


def sides(folder):
    """The names trained and tested on. Unpickling the model may need documents.py."""
    code = (
        "import json, pickle; saved = pickle.load(open('output/classifier.pickle', 'rb'));"
        "print(json.dumps([saved['training'], saved['testing']]))"
    )
    return json.loads(python(folder, "-c", code))


def texts(folder):
    return {p.relative_to(folder).as_posix(): p.read_text("utf-8") for p in folder.rglob("*.txt")}


def test_the_sample_is_what_its_generator_writes(tmp_path):
    source = ROOT / "datasets/documents"
    shutil.copy(source / "make_sample.py", tmp_path)
    python(tmp_path, "make_sample.py")
    assert texts(tmp_path / "sample") == texts(source / "sample")
    vectors = "sample/documents/vectors.vec"
    assert (tmp_path / vectors).read_bytes() == (source / vectors).read_bytes()


def test_the_classifier_trains_evaluates_and_predicts(folder):
    assert "`train` first" in command(folder, CLASSIFIER, "evaluate", status=1)
    command(folder, CLASSIFIER, "train", *OFFLINE, "--test-size", "0.3")
    assert scores(folder)["weighted avg"]["f1-score"] > 0.85
    # The sample has no review in Spanish.
    write(folder, {"new.txt": "Adoro el disco y el cantante. ¡Recomiendo este piano por el ritmo!"})
    write(folder, {"blank.txt": ""})
    lines = command(folder, CLASSIFIER, "predict", "new.txt", "blank.txt").splitlines()
    assert (lines[0], len(lines)) == ("APR\tnew.txt", 2)
    assert "Could not read no.txt" in command(folder, CLASSIFIER, "predict", "no.txt", status=1)


def test_a_held_out_language_is_not_seen_even_in_translation(folder):
    command(folder, CLASSIFIER, "train", *OFFLINE, "--test-size=0.4", "--hold-out-language=fr")
    training, testing = sides(folder)
    assert {name.split("/")[1] for name in training} == {"en", "es"}
    assert {name.split("/")[1] for name in testing} == {"fr"}
    papers = [set(re.findall(r"article-\d+", " ".join(side))) for side in (training, testing)]
    assert all(papers) and not papers[0] & papers[1]
    english = {name.replace("/fr/", "/en/").replace("-fr.", "-en.") for name in testing}
    assert english & set(texts(folder / "corpus")) and not english & set(training)


def test_the_cache_lasts_until_the_code_or_the_corpus_changes(folder):
    def tokens():
        code = "from models.corpus_steps import *; Corpus(Path('corpus')).tokens()"
        python(folder, "-c", code)
        (file,) = (folder / "output/cache").glob("tokens-*")
        return file.stat().st_mtime_ns, pickle.loads(file.read_bytes())

    assert tokens() == tokens()
    write(folder, {"corpus/APR/en/apr-book-0-en.txt": "The zebra is in the garden."})
    assert tokens()[1][0] == ["zebra", "garden"]
    with (folder / "documents.py").open("a") as file:
        file.write("\ndef normalize(text, language): return ['edited']\n")
    assert tokens()[1][0] == ["edited"]


@pytest.mark.parametrize(("method", "options"), [("kmeans", OFFLINE), ("lda", ())])
def test_topics_are_saved_scored_and_drawn(folder, method, options):
    module = f"models.{method}_topic_modelling"
    command(folder, module, "train", *options, "--topics=4", "--words=12", "--languages", "en")
    topics = json.loads((folder / f"output/{method}_topics.json").read_bytes())["topics"]
    assert [len(words) for words in topics] == [12] * 4
    assert any(len({"knight", "horse", "castle", "king", "ship"} & set(t)) > 2 for t in topics)
    printed = re.findall(r"coherence +(\S+)\): (.*)", command(folder, module, "evaluate"))
    assert [words.split() for _, words in printed] == [words[:10] for words in topics]
    assert max(float(score) for score, _ in printed) > 0.3
    assert (folder / f"output/{method}_topics.png").stat().st_size > 50_000


def test_k_means_sees_neither_the_language_nor_the_length_of_a_vector(released):
    code = """
from models.kmeans_topic_modelling import directions, np
x = np.array([[9, 1], [9, -1], [-4, 8], [-4, 2], [7, 7]], float)
print(directions(x, np.array(["en", "en", "fr", "fr", "es"])).tolist())
"""
    assert json.loads(python(released, "-c", code)) == [[0, 1], [0, -1], [0, 1], [0, -1], [0, 0]]


def test_topics_leave_out_the_codes_of_links_between_wikipedias(released):
    code = "from models.topic_commands import *; print(*common_words([['nl', 'pl', 'rey']]))"
    assert python(released, "-c", code).split() == ["rey"]


def test_coherence_runs_from_never_to_always_together(released):
    code = """
from models.topic_commands import coherence
bags = [set("abce"), set("abe"), set("cde"), set("de")]
print(*(coherence(list(words), bags) for words in ["ab", "ac", "ad", "a"]))
"""
    assert [float(each) for each in python(released, "-c", code).split()] == [1, 0, -1, 0]


WITH_A_DICTIONARY = """
from translation import make_translations

calls = []

def translator(texts, source, target):
    calls.append(source)
    if len(calls) == {stop_at}:
        raise KeyboardInterrupt
    words = dict.fromkeys(["the", "le"], {article!r})
    return [" ".join(words.get(word, word) for word in text.split()) for text in texts]

make_translations.ModelTranslator = lambda *args: translator
make_translations.main()
"""


def test_translation_carries_on_where_it_was_stopped(folder):
    out, originals = folder / "output/translated-es", texts(folder / "corpus")
    stopped = python(folder, "-c", WITH_A_DICTIONARY.format(stop_at=4, article="EL"), status=1)
    assert "again to continue" in stopped
    first = texts(out)
    assert 0 < len(first) < len(originals)
    printed = python(folder, "-c", WITH_A_DICTIONARY.format(stop_at=0, article="LO"))
    assert f"Wrote {len(originals) - len(first)} documents" in printed
    both = texts(out)
    assert both.keys() == originals.keys() and first.items() <= both.items()
    for name, text in both.items():
        if name.startswith("PAN11/es"):
            assert text == originals[name].strip()
        elif name.startswith("PAN11/en"):
            assert " LO " in text and " the " not in text
    command(folder, CLASSIFIER, "train", *OFFLINE, "--corpus", out)
    assert scores(folder)["accuracy"] > 0.8


@pytest.mark.translation
def test_translation_through_a_real_model(folder):
    """T5 stands in for MarianMT, whose opus-mt models cannot be had everywhere."""
    pytest.importorskip("transformers", reason="install requirements-translation.txt")
    english = "The house is small. The king has a black horse. " * 30 + "I like this book."
    french = "Le roi habite dans une petite maison près de la rivière."
    write(folder / "few", {"A/en/1-en.txt": english, "A/en/2-en.txt": "", "A/fr/3-fr.txt": french})
    options = [TRANSLATIONS, "--corpus=few", "--model=google-t5/t5-small"]
    assert "only English to French" in command(folder, *options, status=1)
    options += ["--pivot=fr", "--languages", "en", "fr"]
    assert "2 remain" in command(folder, *options, "--limit=1")
    assert "Wrote 2 documents" in command(folder, *options)
    done = texts(folder / "output/translated-fr")
    long = done.pop("A/en/1-en.txt")
    assert long.count("maison") >= 29 and long.count("cheval") >= 29 and "livre" in long[-30:]
    assert done == {"A/en/2-en.txt": "", "A/fr/3-fr.txt": french}


@pytest.mark.full
@pytest.mark.skipif(not REAL.is_dir(), reason="run `autograder data documents` first")
def test_the_whole_corpus_with_the_multilingual_model(folder):
    """Run with -s to see the figures. Time depends on the machine, so it is only reported."""
    resource = pytest.importorskip("resource")
    for name, source in ("corpus", "documents"), ("stopwords", "stopwords"):
        shutil.rmtree(folder / name)
        (folder / name).symlink_to(REAL / source)
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command(folder, CLASSIFIER, "train")
    grouped = scores(folder)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    peak = after.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{seconds:.0f} s, {cpu:.0f} CPU s, {peak / 1e9:.2f} GB")
    assert sum(map(len, sides(folder))) == 23_128
    assert grouped["weighted avg"]["f1-score"] >= 0.97
    assert grouped["macro avg"]["f1-score"] >= 0.93
    assert peak < 4e9
    command(folder, CLASSIFIER, "train", "--hold-out-language=fr")
    print("Trained on English and Spanish, tested on French:")
    assert scores(folder)["weighted avg"]["f1-score"] > 0.75
