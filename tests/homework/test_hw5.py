"""What `autograder verify` cannot show about hw5: that its checks are fair and its prose true."""

import importlib
import itertools
import pickle
import random
import re
import subprocess
import sys
import time
from types import ModuleType, SimpleNamespace

import numpy as np
import py3langid
import pytest
from sklearn.metrics import classification_report
from support import ROOT

from autograder.course import Course
from autograder.harness import expect

HW5 = Course(ROOT).assignment("hw5-documents")


def imported(name):
    """The reference or a module of the checks, of which public and hidden form one package."""
    package = sys.modules.setdefault("hw5", ModuleType("hw5"))
    package.__path__ = [str(HW5.solution), str(HW5.folder / "checks"), str(HW5.solution / "checks")]
    return importlib.import_module(f"hw5.{name}")


documents, drawn, helpers, stand_ins = map(imported, ["documents", "drawn", "helpers", "stand_ins"])


@pytest.mark.parametrize("language", drawn.SENTENCES)
def test_the_plain_detector_is_right_on_every_text_that_can_be_drawn(language):
    for sentences in itertools.permutations(drawn.SENTENCES[language], 3):
        text = " ".join(sentences)
        run_on = helpers.stretched(text.replace(".", ","), 250)
        for form in (text, f"José, Hélène, The Who. {text}", f"{text} Zukik!", run_on):
            assert py3langid.classify(form)[0] == language, form


def test_a_dialect_gets_a_two_letter_code():
    text = "Wetin dey happen for dis kontri, pipo no sabi wia dem go take get moni chop."
    assert len(py3langid.classify(text)[0]) == 3
    assert len(documents.detect_language(text)) == 2


@pytest.mark.parametrize("unit", ["<a ", "{{ ", "{", "&", "http:/"])
def test_unclosed_markup_does_not_make_cleaning_quadratic(unit):
    start = time.process_time()
    documents.clean(unit * 100_000)
    assert time.process_time() - start < 2


def test_the_report_is_that_of_scikit_learn():
    rng = random.Random(0)
    for size in range(1, 30):
        actual, predicted = rng.choices("abc", k=size), rng.choices("bcd", k=size)
        theirs = classification_report(actual, predicted, output_dict=True, zero_division=0)
        expect(documents.report(actual, predicted), theirs)


def test_the_handouts_examples_hold():
    page = (HW5.folder / "README.md").read_text("utf-8")
    [table] = re.findall(r"```python\n(.*?)```", page, re.S)
    expect(documents.report(list("aaab"), list("aabb")), eval(table))
    [(raw, cleaned)] = re.findall(r'`"(.*)"` becomes `"(.*)"`', page)
    assert documents.clean(raw) == cleaned
    splits = {tuple(documents.split(list("abac"), 0.3, seed)) for seed in range(20)}
    assert splits == {(0, 2), (1,), (3,)}
    assert documents.lda_topics([["owl", "cat"], ["owl"]], 1, 2) == [["owl", "cat"]]


def test_a_split_is_the_same_in_every_run_of_python():
    code = "import documents; print(documents.split(list('abcdefghij'), 0.5))"
    command = [sys.executable, "-B", "-c", code]
    printed = subprocess.check_output(command, cwd=HW5.solution, text=True)
    assert printed.strip() == str(documents.split(list("abcdefghij"), 0.5))


def test_two_classes_can_be_learnt_and_saved():
    x, labels, centres = helpers.blobs(["b", "a"])
    model = pickle.loads(pickle.dumps(documents.train_classifier(x, labels)))
    assert model.predict(centres) == ["b", "a"]


def test_xgboost_is_found_wherever_a_model_keeps_it():
    model = documents.train_classifier(*helpers.blobs(list("abc"))[:2])

    class Local:
        def predict(self, x):
            return model.predict(x)

    for holder in (model, {"parts": [model]}, SimpleNamespace(predict=model.predict), Local()):
        assert stand_ins.objectives(holder) == ["multi:softmax"]
    assert stand_ins.objectives(stand_ins.LargestColumn(["a"])) == []


def test_planted_topics_are_recovered_under_many_seeds():
    work = SimpleNamespace(module=lambda name: documents)
    for rng in map(random.Random, range(40)):
        helpers.require_planted(work, drawn.themes(rng, 3, 6), rng)


def test_vectors_are_read_from_the_fasttext_format(tmp_path):
    file = tmp_path / "words.vec"
    file.write_bytes("2 2\r\nforêt 1 -0.5 \r\na\u00a0b 0 2e0 \r\n".encode())
    expect(documents.read_vectors(file), {"forêt": np.array([1, -0.5]), "a\u00a0b": [0, 2]})
