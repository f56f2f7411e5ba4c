"""The two scripts, on drawn words in the layout of the real data."""

from functools import cache

import pytest

from . import test_sentiment as public_sentiment
from . import test_tuning as public_tuning
from .drawn import WORDS
from .sentiment_runs import METRICS, Report, reviews
from .tuning_runs import Search, corpus, parse

both_kinds = public_tuning.both_kinds


@pytest.fixture(scope="module")
def novels(seeded, reference, scratch):
    """The public texts favour heavy smoothing and these light, so no fixed winner suits both."""
    rng = seeded("tuning")
    files = corpus(rng.sample(WORDS, rng.randint(40, len(WORDS))), familiar="eval")
    for name, text in files.items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(text)
    model = reference("ngram").NGram(3, str(scratch / "vocab.txt"))
    model.train(scratch / "train_data")
    model.get_ngrams = cache(
        model.get_ngrams
    )  # each student's grid is scored on the same two texts
    texts = {split: files[f"{split}_data/{split}.txt"] for split in ("eval", "test")}
    return files, lambda split, params: model.perplexity(texts[split], params)


@pytest.fixture
def search(work, novels, kind):
    files, perplexity = novels
    return Search(work, files, kind, perplexity)


@pytest.mark.item("tuning")
@both_kinds
def test_eval_numbers(search):
    """On other texts, the eval lines are right."""
    search.expect_numbers("eval")


@pytest.mark.item("tuning")
@both_kinds
def test_winner(work, novels, kind):
    """On other texts, the setting is chosen on eval_data."""
    before, _ = parse(work.run("tuning.py", public_tuning.FILES).printed)
    search = Search(work, novels[0], kind, novels[1])
    search.expect_winner()
    search.require(search.trials != before, "The output should depend on the texts.")


@pytest.mark.item("tuning")
@both_kinds
def test_test_number(search):
    """On other texts, the test line is right."""
    search.expect_numbers("test")


@pytest.fixture(scope="module")
def films(seeded):
    """Each set has an accuracy that no other has, public or hidden, to defeat pasted reports."""
    rng = seeded("sentiment")
    words = rng.sample(WORDS, 6)
    shapes = {
        "plain": rng.choice([((4, 1), (1, 2)), ((1, 4), (2, 1)), ((2, 3), (2, 1))]),
        "priors": ((0, 4), (0, 1)),
        "repeats": ((1, 2), (1, 0)),
        "unseen": ((0, 1), (1, 1)),
        "long": ((0, 0), (2, 1)),
    }
    return {rule: reviews(rule, words[:3], words[3:], *shape) for rule, shape in shapes.items()}


@pytest.mark.item("sentiment")
def test_accuracy(work, films):
    """On other reviews, the accuracy is right."""
    Report(work, films["plain"]).expect(["Accuracy"])


@pytest.mark.item("sentiment")
@pytest.mark.parametrize("metric", METRICS, ids=METRICS)
def test_metric(work, films, metric):
    """On other reviews, the metric is right for each class."""
    public = Report(work, public_sentiment.PLAIN)
    report = Report(work, films["plain"])
    report.expect_metric(metric, is_computed=lambda: report.values != public.values)


@pytest.mark.item("sentiment")
@pytest.mark.parametrize(
    "rule",
    ["priors", "repeats", "unseen", "long"],
    ids=["unequal classes", "repeated words", "unseen words", "long reviews"],
)
def test_predictions(work, films, rule):
    """On other reviews, the predictions are those of naive Bayes."""
    Report(work, films[rule]).expect_predictions()
