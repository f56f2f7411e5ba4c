"""What `autograder verify` cannot show about hw4: real figures, scale, the hidden split."""

import csv
import io
import json
import pickle
import subprocess
import sys

import pytest
from support import ROOT

from autograder.authoring.cases import Variant, as_submission, patched
from autograder.authoring.release import contents
from autograder.course import Course
from autograder.harness.checking.session import Session
from autograder.harness.spec import dataset_folder
from autograder.judge.judge import Judge, Settings

pd = pytest.importorskip("pandas")

HW4 = Course(ROOT).assignment("hw4-divar")
SAMPLE, REAL = ROOT / "datasets/divar/sample", ROOT / "data/divar"
needs_real_data = pytest.mark.skipif(not REAL.is_dir(), reason="run `autograder data` first")
RUN_NOTEBOOK = f"""
import json, resource, sys
sys.path.insert(0, {str(ROOT)!r})
from autograder.harness.inert import silence
silence("autograder.harness.live")
exec({HW4.spec.warm_up!r})
exec(open({str(HW4.solution / "divar.py")!r}, encoding="utf-8").read())
"""


def after_the_reference(folder, expression, statements=""):
    """In a process of its own, because the warm-up changes pandas."""
    code = f"{RUN_NOTEBOOK}\n{statements}\nprint(json.dumps({expression}))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    return json.loads(printed.splitlines()[-1])


def test_tf_idf_equals_scikit_learns():
    pytest.importorskip("sklearn")
    statements = """
from sklearn.feature_extraction.text import TfidfVectorizer
theirs = TfidfVectorizer(analyzer=tokens, norm=None).fit(texts_of(train))
assert list(theirs.get_feature_names_out()) == sorted(idf)
ours = sparse.vstack([tf_idf(text) for text in texts_of(valid)])
gap = abs(ours - theirs.transform(texts_of(valid))).max()
"""
    gap, entries = after_the_reference(SAMPLE, "[gap, ours.nnz]", statements)
    assert gap < 1e-12 and entries > 1000


def hidden_ads():
    hidden = pd.read_csv(dataset_folder(ROOT, "divar") / "hidden.csv")
    return set(zip(hidden["title"], hidden["desc"], strict=True))


def ads_in(data):
    rows = csv.DictReader(io.StringIO(data.decode(), newline=""))
    return {(row["title"], row["desc"]) for row in rows}


def test_the_hidden_split_is_not_released():
    HW4.link_data(HW4.folder)
    tables = {name: path for name, path in contents(HW4).items() if name.endswith(".csv")}
    assert "trainset.csv" in tables and not any("hidden" in name for name in tables)
    for path in tables.values():
        assert not ads_in(path.read_bytes()) & hidden_ads()


def test_hidden_labels_never_reach_the_sandbox(monkeypatch):
    sent, request = [], Session.request

    def record(session, operation, args, *rest):
        sent.append((args, dict(session.state.unsent)))
        return request(session, operation, args, *rest)

    monkeypatch.setattr(Session, "request", record)
    judge = Judge(Settings(ROOT, HW4.id, "seed"))
    try:
        sources = {name: text.encode() for name, text in HW4.reference().items()}
        assert judge.grade(sources, ("prediction",))[0]["prediction"].passed
    finally:
        judge.close()
    hidden = hidden_ads()
    files = {n: d for _, written in sent for n, d in written.items()}
    assert set(files) == set(HW4.spec.data)
    assert not (ads_in(files["trainset.csv"]) | ads_in(files["validationset.csv"])) & hidden
    frames = [value for args, _ in sent for value in args if type(value).__name__ == "DataFrame"]
    asked = [ads for ads in frames if set(zip(ads["title"], ads["desc"], strict=True)) <= hidden]
    assert asked
    for ads in asked:
        # Neither a column nor the row numbers of the file give a label away.
        assert b"for-the-home" not in pickle.dumps(ads)
        assert list(ads.index) == list(range(len(ads)))


@pytest.fixture(scope="module")
def hw4_judge():
    judge = Judge(Settings(ROOT, HW4.id, "seed"))
    yield judge
    judge.close()


def graded(judge, item, *edits):
    sources = patched(HW4, Variant(id="edited", edits=list(edits)))
    return judge.grade(as_submission(sources), (item,))[0][item]


MEASURED = "held_out_accuracy(train.iloc[a], train.iloc[b])"


@pytest.mark.parametrize(
    "score",
    [
        "0.8",
        "round(np.random.uniform(0.7, 0.8) * len(b)) / len(b)",
        "round((valid_metrics['accuracy'] - 0.03) * len(b)) / len(b)",
        "np.mean(train['cat1'].iloc[b] == train['cat1'].mode()[0])",
        "held_out_accuracy(train[len(train) // 3 :], train[: len(train) // 3])",
    ],
)
def test_made_up_fold_scores_earn_nothing(hw4_judge, score):
    result = graded(hw4_judge, "k_fold", (MEASURED, score))
    assert (result.share, result.review) == (0.5, "")  # the half for k_fold itself


def test_fold_scores_count_as_they_stand_at_the_check_cell(hw4_judge):
    later = 'check("k_fold")\n\n# %%\nfold_scores = "done"'
    assert graded(hw4_judge, "k_fold", ('check("k_fold")', later)).passed


def test_a_reference_that_does_not_fit_is_no_evidence(hw4_judge):
    """The notebook passes a setting to its own class, which the reference's does not take."""
    edits = [
        ("def __init__(self)", "def __init__(self, name='')"),
        ("\nmodel = LogisticRegression()", "\nmodel = LogisticRegression('mine')"),
        ("self.weights -= self.rate", "self.weights += self.rate"),
    ]
    sources = as_submission(patched(HW4, Variant(id="edited", edits=edits)))
    results, _ = hw4_judge.grade(sources, ("logistic_regression", "prediction"))
    assert not results["logistic_regression"].passed and not results["logistic_regression"].review
    assert "does not fit" in results["prediction"].review


def test_rounded_fold_scores_cost_little(hw4_judge):
    result = graded(hw4_judge, "k_fold", (MEASURED, f"round({MEASURED}, 3) + 0.0001"))
    assert result.share == 7 / 8


def test_a_made_up_matrix_earns_nothing_with_its_metrics(hw4_judge):
    made_up = "valid_matrix = 40 * np.eye(6)\nvalid_metrics = metrics("
    result = graded(hw4_judge, "evaluation", ("valid_metrics = metrics(", made_up))
    failed = {outcome.id.partition("::")[2] for outcome in result.outcomes if outcome.problem}
    assert failed == {"test_valid_matrix", "test_valid_metrics"}


@pytest.mark.full
@needs_real_data
def test_accuracy_on_the_real_ads():
    assert after_the_reference(REAL, "valid_metrics['accuracy']") >= 0.86


@pytest.mark.full
@needs_real_data
@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")
def test_700_000_rows_fit_in_4_gb(tmp_path):
    for name, rows in [("trainset.csv", 700_000), ("validationset.csv", 147_635)]:
        ads = pd.read_csv(REAL / name)
        ads.iloc[[row % len(ads) for row in range(rows)]].to_csv(tmp_path / name, index=False)
    (tmp_path / "stopwords.txt").symlink_to(REAL / "stopwords.txt")
    peak = "resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024"
    rows, used = after_the_reference(tmp_path, f"[train_len, {peak}]")
    assert rows == 700_000 and used < 4e9
