"""The work is chosen by what is written in a file, on the real assignments and the toy ones."""

import io
import json
import pickle
from functools import cache, partial

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, TOY, grade, submission, under, write_class, zipped

from autograder.authoring.cases import as_handed_in, patched, read_cases
from autograder.course import Course
from autograder.intake import contents as contents_module
from autograder.intake.archives import Entry
from autograder.intake.clutter import is_clutter
from autograder.intake.contents import Contents, read_contents
from autograder.intake.matching import Matcher
from autograder.intake.programs import Program

HW1, HW2, HW3, HW4, HW5, HW6 = REAL = Course(ROOT).ids()


@cache
def assignment(id):
    return Course(ROOT if id in REAL else TOY).assignment(id)


@cache
def matcher(id):
    return Matcher(assignment(id))


def done(id):
    files = as_handed_in(assignment(id).reference(), assignment(id).spec)
    return {name: data.decode() for name, data in files.items()}


def stubs(id):
    folder = assignment(id).folder
    return {name: (folder / name).read_text("utf-8") for name in assignment(id).spec.files}


def read(id, files):
    spec, entries = assignment(id).spec, []
    for path, data in files.items():
        data = data.encode() if isinstance(data, str) else data
        entries.append(Entry(tuple(path.split("/")), len(data), partial(io.BytesIO, data)))
    return read_contents([entry for entry in entries if not is_clutter(entry.parts, spec)], spec)


def match(id, files, chosen=()):
    return matcher(id).match(read(id, files), chosen)


def notebook(*sources, outputs=()):
    cells = [{"cell_type": "code", "source": source, "outputs": outputs} for source in sources]
    return json.dumps({"nbformat": 4, "cells": cells})


def with_cell(text, source):
    whole = json.loads(text)
    whole["cells"].append({"cell_type": "code", "source": source})
    return json.dumps(whole)


def split_off(source, first, after):
    """A source without its functions from `first` to just before `after`, and those functions."""
    start, end = source.index(f"def {first}("), source.index(f"def {after}(")
    return source[:start] + source[end:], source[:end]


BAYES, BAYES_STUB = done(HW1)["sentiment.py"], stubs(HW1)["sentiment.py"]
ONE_SCRIPT = (assignment(HW1).solution / "variants/one-script/sentiment.py").read_text()
NGRAMS = done(HW2)
TWEETS, TWEETS_STUB = done(HW3)["tweets.py"], stubs(HW3)["tweets.py"]
TWEETS_BEGUN = TWEETS_STUB.replace("raise NotImplementedError", "return tweet.split()", 1)
MODEL, UTILS = split_off(TWEETS, "process_tweet", "extract_features")
DIVAR, DIVAR_STUB = done(HW4)["divar.ipynb"], stubs(HW4)["divar.ipynb"]
LIBRARY = BAYES.partition("if __name__")[0]
WORDS = {name: data.decode() for name, data in submission().items()}

# The assignment, the files, and the one that is the work on the assignment's first file.
CHOICES = {
    "blank line": (HW1, {"sentiment.py": BAYES_STUB + "\n", "sentiment_final.py": BAYES}, "sentiment_final.py"),
    "name in a comment": (HW1, {"sentiment.py": "# Me\nimport os\n" + BAYES_STUB, "nb.py": ONE_SCRIPT}, "nb.py"),
    "a first line": (HW1, {"sentiment.py": BAYES_STUB + "x = 1\nprint(x)\n", "nb.py": BAYES}, "nb.py"),
    "a begun script": (HW1, {"sentiment.py": BAYES_STUB.replace("raise NotImplementedError", "return text.split()", 1), "v2.py": BAYES}, "v2.py"),
    "pass for raise": (HW1, {"sentiment.py": BAYES_STUB.replace("raise NotImplementedError", "pass"), "v2.py": BAYES}, "v2.py"),
    "a side script": (HW1, {"sentiment.py": BAYES, "count.py": "print(len(open('trainingSet.txt').read() + open('testSet.txt').read()))"}, "sentiment.py"),
    "a long script of like name": (HW1, {"nb.py": BAYES, "sentiment_plots.py": TWEETS * 2}, "nb.py"),
    "a runner": (HW1, {"sentiment.py": BAYES, "run.py": "import sentiment\nsentiment.main()"}, "sentiment.py"),
    "a thin script": (HW1, {"sentiment.py": "from bayes import main\nmain()", "bayes.py": BAYES}, "sentiment.py"),
    "a main and a library": (HW1, {"main.py": "import bayes\nbayes.main(quiet=True)", "bayes.py": LIBRARY}, "main.py"),
    "a library of the right name": (HW1, {"main.py": "import sentiment\nsentiment.main()", "sentiment.py": LIBRARY}, "main.py"),
    "a script in a notebook": (HW1, {"hw1.ipynb": notebook(BAYES), "sentiment.py": BAYES_STUB}, "hw1.ipynb"),
    "work in test.py": (HW1, {"test.py": BAYES}, "test.py"),
    "a begun module": (HW3, {"tweets.py": TWEETS_BEGUN, "tweets (1).py": TWEETS}, "tweets (1).py"),
    "code above the raise": (HW3, {"tweets.py": TWEETS_STUB.replace("raise NotI", "x = 1\n    raise NotI"), "b.py": TWEETS}, "b.py"),
    "a stub reformatted": (HW3, {"tweets.py": TWEETS_STUB.replace("    ", "\t").replace(", ", ","), "b.py": TWEETS}, "b.py"),
    "a trial of one function": (HW3, {"tweets.py": TWEETS, "try.py": "def sigmoid(z):\n    return z"}, "tweets.py"),
    "an experiment": (HW3, {"tweets.py": TWEETS, "x.py": "from tweets import *\ndef sigmoid(z):\n    return z"}, "tweets.py"),
    "a notebook that only tries it": (HW3, {"mine.py": TWEETS, "x.ipynb": notebook("from mine import *\nprint(sigmoid(0))")}, "mine.py"),
    "a notebook and its helper": (HW3, {"C1_W1.ipynb": notebook("from utils import process_tweet, build_freqs", MODEL), "utils.py": UTILS}, "C1_W1.ipynb"),
    "a helper that is run": (HW3, {"C1_W1.ipynb": notebook("%run utils.py", MODEL), "utils.py": UTILS}, "C1_W1.ipynb"),
    "a notebook and its export": (HW3, {"a.ipynb": notebook("%matplotlib inline", TWEETS), "a.py": TWEETS}, "a.py"),
    "the same work with trials": (HW3, {"tweets.py": TWEETS, "a.ipynb": notebook(TWEETS.partition("if __name__")[0], "print(sigmoid(0))")}, "tweets.py"),
    "a syntax error": (HW3, {"tweets.py": TWEETS_STUB, "b.py": TWEETS.replace("(tweet)", "(tweet", 1)}, "b.py"),
    "saved as text": (HW3, {"tweets.py": TWEETS_STUB, "tweets.txt": TWEETS}, "tweets.txt"),
    "written in the update": (HW3, {"tweets.py": TWEETS_STUB, "tweets.py.new": TWEETS}, "tweets.py.new"),
    "a script named as a notebook": (HW3, {"tweets.ipynb": TWEETS}, "tweets.ipynb"),
    "an empty file": (HW3, {"tweets.py": "", "b.py": TWEETS}, "b.py"),
    "empty cell": (HW4, {"divar.ipynb": with_cell(DIVAR_STUB, ""), "divar-Copy1.ipynb": DIVAR}, "divar-Copy1.ipynb"),
    "set-up cell": (HW4, {"divar.ipynb": with_cell(DIVAR_STUB, "!ls\ndrive.mount('/x')"), "Untitled.ipynb": DIVAR}, "Untitled.ipynb"),
    "the export beside the stub": (HW4, {"divar.ipynb": DIVAR_STUB, "divar.py": assignment(HW4).reference()["divar.ipynb"]}, "divar.py"),
    "a notebook named as a script": (HW4, {"divar.py": DIVAR}, "divar.py"),
    "a large notebook named as a script": (HW3, {"tweets.py": notebook(TWEETS, outputs=["x" * 2**21])}, "tweets.py"),
    "a notebook without a suffix": (HW4, {"divar": DIVAR}, "divar"),
    "in an environment": (HW3, {"hw/pyvenv.cfg": "", "hw/bin/activate_this.py": "", "hw/tweets.py": TWEETS}, "hw/tweets.py"),
    "zipped in an environment": (HW3, {"a.zip": zipped({"pyvenv.cfg": "", "Scripts/tweets.py": TWEETS})}, "a.zip/Scripts/tweets.py"),
    "only a checkpoint": (HW4, {"a.zip": zipped({".ipynb_checkpoints/divar-checkpoint.ipynb": DIVAR, "__MACOSX/._divar.ipynb": "x"})}, "a.zip/.ipynb_checkpoints/divar-checkpoint.ipynb"),
    "beside conda": (HW3, {"tweets.py": TWEETS} | {f"e/lib/python3.12/m{n}.py": "" for n in range(200)}, "tweets.py"),
} | {
    f"in {folder}": (HW5, under(f"{folder}/", done(HW5)), f"{folder}/documents.py")
    for folder in ("autograder", "checks", "venv", "corpus", "models", "hw/autograder/src")
}  # fmt: skip


@pytest.mark.parametrize("case", CHOICES)
def test_the_file_with_the_work_in_it_is_taken(case):
    id, files, expected = CHOICES[case]
    found = match(id, files)
    assert not found.review and not found.absent
    assert found.paths[assignment(id).spec.files[0]] == expected


OTHER_TWEETS = [TWEETS.replace("COLUMNS = False", f"COLUMNS = {n}") for n in range(8)]
# The assignment, the files, and all the files that the question must list.
QUESTIONS = {
    "eight versions": (HW3, {f"v{n}.py": text for n, text in enumerate(OTHER_TWEETS)}, [f"v{n}.py" for n in range(8)]),
    "two finished": (HW3, {"tweets.py": TWEETS, "tweets_final.py": OTHER_TWEETS[0]}, ["tweets.py", "tweets_final.py"]),
    "two finished scripts": (HW1, {"sentiment.py": BAYES, "final.py": BAYES.replace("+ 2", "+ 3")}, ["sentiment.py", "final.py"]),
    "two halves": (HW3, {"one.py": UTILS, "two.py": MODEL}, ["one.py", "two.py"]),
    "only the helper differs": (HW3, under("a/", {"tweets.py": "from u import *", "u.py": TWEETS}) | under("b/", {"tweets.py": "from u import *", "u.py": OTHER_TWEETS[0]}), ["a/tweets.py", "b/tweets.py"]),
    "a stub and another language": (HW1, {"sentiment.py": BAYES_STUB + "\n", "main.cpp": "int main() {}"}, ["main.cpp"]),
    "a stub and a broken notebook": (HW4, {"divar.ipynb": with_cell(DIVAR_STUB, ""), "final.ipynb": DIVAR[:999]}, ["final.ipynb"]),
    "a stub and other names": (HW3, {"tweets.py": TWEETS_STUB, "lr.py": TWEETS.replace("def ", "def my_")}, ["lr.py"]),
    "another assignment": (HW1, {"tweets.py": TWEETS}, ["tweets.py"]),
    "a document named as code": (HW3, {"tweets.py": b"%PDF-1.7 ..."}, ["tweets.py"]),
    "many other files": (HW3, {f"{n}.png": "x" for n in range(12)}, [f"{n}.png" for n in range(12)]),
}  # fmt: skip


@pytest.mark.parametrize("case", QUESTIONS)
def test_a_person_is_asked_with_every_candidate(case):
    id, files, listed = QUESTIONS[case]
    review = match(id, files).review
    assert [path for path in listed if path in review] == listed


def test_staff_may_choose_any_file_even_the_stub():
    files = {"tweets.py": TWEETS_STUB, "a.py": TWEETS, "b.py": OTHER_TWEETS[0], "c.py": "x = 1"}
    for path in files:
        found = match(HW3, files, chosen=[path])
        assert found.paths == {"tweets.py": path} and not found.review and not found.absent
    assert match(HW3, files, chosen=["b.py", "a.py"]).paths == {"tweets.py": "b.py"}


def test_scripts_are_told_apart_by_the_data_that_they_read():
    names = {"ngram.py": "part1.py", "tuning.py": "part3.py", "classification.py": "part2.py"}
    found = match(HW2, stubs(HW2) | {names[name]: text for name, text in NGRAMS.items()})
    assert found.paths == names and sorted(found.unused) == sorted(names)


def test_an_unwritten_script_is_a_zero_only_if_it_can_be_nowhere_else():
    begun = NGRAMS | {"tuning.py": stubs(HW2)["tuning.py"], "notes.pdf": "%PDF"}
    assert not match(HW2, begun).absent
    other_paths = NGRAMS["tuning.py"].replace("_data", "").replace("vocab", "words")
    assert "part3.py" in match(HW2, begun | {"part3.py": other_paths}).absent["tuning.py"]
    merged = match(HW2, {"ngram.py": NGRAMS["ngram.py"] + NGRAMS["tuning.py"]})
    assert merged.absent.keys() == {"tuning.py"} and not merged.review


@pytest.mark.parametrize("path", ["answers_final.md", "report/answers.md", "leak.txt", "README.md"])
def test_written_answers_are_found_beside_the_blank_form(path):
    answers = done(HW3)["answers.md"]
    found = match(HW3, {"tweets.py": TWEETS, "answers.md": stubs(HW3)["answers.md"] + "\n", path: answers})  # fmt: skip
    assert found.files["answers.md"] == answers and found.unused == ["answers.md"]


def whole_handout(id):
    folder = assignment(id).folder
    paths = (p for p in folder.rglob("*") if p.is_file() and not p.is_symlink())
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    return files | done(id) | {"VERSION": "1", "autograder/harness/spec.py": "x = 1"}


@pytest.mark.parametrize("id", REAL)
def test_the_rest_of_the_handout_may_be_sent_back(id):
    found = match(id, whole_handout(id))
    assert list(found.paths) == list(found.paths.values()) == list(found.files) == list(done(id))
    assert not (found.unused or found.assumed or found.doubt)


def test_what_is_not_used_is_listed():
    files = whole_handout(HW5)
    extra = {"notes.pdf": "%PDF", "try.py": "x = 1", "models/word_vectors.py": "# mine"}
    extra |= {"documents_old.py": stubs(HW5)["documents.py"], "todo.txt": "sleep"}
    found = match(HW5, files | extra | {f"clouds/{n}.png": "x" for n in range(30)})
    assert sorted(found.unused) == sorted([*extra, "clouds/ (30 files)"])


def test_an_empty_file_prints_nothing(caplog):
    match(HW3, {"tweets.py": TWEETS, "__init__.py": "", "notes.txt": b"\xef\xbb\xbf"})
    assert not caplog.records


def test_a_failure_is_doubted_if_something_that_it_may_need_was_not_read():
    needs_it = WORDS | {"words.py": WORDS["words.py"] + "BIG = open('big.txt').read()"}
    found = match("words", needs_it | {"big.txt": "x" * 2**21})
    assert "big.txt" in found.review_of("words.py", passed=False)
    assert not found.review_of("words.py", passed=True)
    assert "RAR" in match("words", WORDS | {"final.rar": b"Rar!"}).doubt
    assert not match("words", WORDS | {"big.txt": "x" * 2**21}).doubt


def test_a_copy_of_the_courses_data_never_hides_the_data_of_a_check():
    files = {"sentiment.py": ONE_SCRIPT, "data/trainingSet.txt": "a", "results.txt": "1.0"}
    found = match(HW1, files)
    assert found.to_run().keys() == {"sentiment.py"} and not found.doubt


def test_attempts_that_the_first_version_stored_still_match():
    stored = {"files": {"divar.py": DIVAR}, "others": ["a.pdf"], "problems": []}
    found = matcher(HW4).match(msgspec.convert(stored, Contents))
    assert found.files == match(HW4, done(HW4)).files and found.unused == ["a.pdf"]


def test_a_notebook_is_kept_as_it_came_or_without_its_largest_outputs(monkeypatch):
    assert read(HW4, {"a/divar.py": DIVAR}).notebooks == {"a/divar.py": DIVAR}
    monkeypatch.setattr(contents_module, "MAX_KEPT_BYTES", 5000)
    whole = json.loads(notebook("a", "b", outputs=[{"text": "x" * 999}]))
    whole["cells"][0]["outputs"] = [{"text": "x" * 9999}]
    kept = json.loads(read(HW4, {"divar.ipynb": json.dumps(whole)}).notebooks["divar.ipynb"])
    assert "too large" in kept["cells"][0]["outputs"][0]["text"]
    assert kept["cells"][1] == whole["cells"][1] and kept["nbformat"] == 4


@pytest.mark.parametrize("id", REAL)
def test_work_resembles_its_own_assignment_and_no_other(id):
    variants = [v for v in read_cases(assignment(id)).variants if v.folder]
    spec = assignment(id).spec
    versions = [as_handed_in(patched(assignment(id), v), spec) for v in variants]
    for files in (done(id), stubs(id), *versions):
        renamed = {f"part{n}.{name.split('.')[1]}": files[name] for n, name in enumerate(files)}
        for other in REAL:
            disguised = renamed | {assignment(other).spec.files[0]: files[spec.files[0]]}
            for each in (files, renamed, disguised):
                assert matcher(other).resembles(read(other, each)) == (other == id), other


IDLE_LINES = ["", "# mine", "import os", "print('hello')", '"""Notes."""', "pass", "x = None"]


@settings(max_examples=30)
@given(
    st.sampled_from([HW1, HW2, HW3, HW5, HW6]),
    st.lists(st.sampled_from(IDLE_LINES), max_size=4),
    st.from_regex(r"([a-z]{1,5}/)?[A-Za-z][\w ()-]{0,9}\.py", fullmatch=True),
)
def test_no_idle_change_makes_the_stub_win(id, lines, path):
    name = assignment(id).spec.files[0]
    found = match(id, {name: "\n".join([stubs(id)[name], *lines]), path: done(id)[name]})
    assert found.paths[name] == path


@given(st.lists(st.sampled_from(["def f(", "class A", ")", ":", "\n", " ", "\t", '"', "'", '"""', "\\", "#", "1", "x", "=", "from ", "import ", ".", "[", "\0"])))  # fmt: skip
def test_any_text_can_be_read_as_a_program(pieces):
    text = "".join(pieces)
    assert Program(text).new_lines(Program(text)) == []
    assert match("words", WORDS | {"b.py": text, "c.txt": text}).paths["words.py"] == "words.py"


def reading(expression, top=""):
    """Right work, if the expression gives the pattern that the student keeps in a file."""
    return submission(top=top, split=f"return re.findall(({expression}).strip(), text.lower())")


PATTERN = r"\w+"
SETTINGS = "import configparser\nconfig = configparser.ConfigParser()\nconfig.read('config.ini')"
TOOLS = f"PATTERN = {PATTERN!r}"
SPLIT = "import re\ndef split(text):\n    return re.findall(r'\\w+', text.lower())\n"
TALLY = WORDS["words.py"][WORDS["words.py"].index("class Tally") :]
RIGHT_WORK = {
    "subfolder": reading("open('lists/punct.txt').read()") | {"lists/punct.txt": PATTERN},
    "joined": reading("open(os.path.join('lists', 'pun' + 'ct.txt')).read()") | {"lists/punct.txt": PATTERN},
    "flattened": reading("Path('lists/punct.txt').read_text()", "from pathlib import Path") | {"punct-1.txt": PATTERN},
    "above": under("src/", reading("open('../data/p.txt').read()")) | {"data/p.txt": PATTERN},
    "settings": reading("config['a']['b']", SETTINGS) | {"config.ini": f"[a]\nb = {PATTERN}"},
    "named in settings": reading("open(config['a']['b']).read()", SETTINGS) | {"config.ini": "[a]\nb = x/y.dat", "x/y.dat": PATTERN},
    "binary": reading("pickle.load(open('p.pkl', 'rb'))", "import pickle") | {"p.pkl": pickle.dumps(PATTERN)},
    "utf-16": reading("open('p.txt', encoding='utf-16').read()") | {"p.txt": PATTERN.encode("utf-16")},
    "package": reading("PATTERN", "from lib import PATTERN") | {"lib/__init__.py": "from .tools import PATTERN", "lib/tools.py": TOOLS, "pyvenv.cfg": ""},
    "on the path": reading("PATTERN", "sys.path.append('src')\nfrom tools import PATTERN") | {"src/tools.py": TOOLS},
    "helper in a notebook": reading("PATTERN", "from tools import PATTERN") | {"tools.ipynb": notebook(TOOLS)},
    "helper named setup": reading("PATTERN", "from setup import PATTERN") | {"setup.py": TOOLS},
    "helper by attribute": {"hw.ipynb": notebook("import utils", TALLY.replace("split(", "utils.split(")), "utils.py": SPLIT, "report.py": WORDS["report.py"]},
    "two parts": {"words.py": SPLIT, "part2.py": f"from words import *\n{TALLY}", "report.py": WORDS["report.py"]},
}  # fmt: skip


def test_own_modules_and_data_are_there_when_the_code_runs(course, tmp_path):
    rows = grade(course, write_class(tmp_path / "in", RIGHT_WORK), tmp_path / "out")
    assert {name: row["total"] for name, row in rows.items()} == dict.fromkeys(RIGHT_WORK, "40")
    assert [name for name, files in RIGHT_WORK.items() if match("words", files).unused] == []


def test_the_page_lists_what_was_not_used_and_a_doubt_is_reviewed(course, tmp_path):
    students = {
        "right": submission() | {"notes.pdf": "%PDF", "final.rar": b"Rar!"},
        "wrong": submission(longest="return ''") | {"final.rar": b"Rar!"},
    }
    rows = grade(course, write_class(tmp_path / "in", students), tmp_path / "out")
    assert rows["right"]["total"] == "40"
    assert [rows["wrong"][key] for key in ("status", "split", "longest")] == ["review", "10", ""]
    assert "notes.pdf" in (tmp_path / "out/feedback/right.html").read_text("utf-8")
