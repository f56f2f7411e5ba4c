"""Runs classification.py on a few reviews, and reads and judges what it prints.

The negative training reviews mirror the positive ones word for word. Both classes thus have as
many tokens, and every k from 0.001 to 2 predicts alike.
"""

import re
from typing import NamedTuple

from autograder.harness import expect, require, review, same

from .helpers import NUMBER

CLASSES = ("Positive", "Negative")
METRICS = ("Precision", "Recall", "F-1")
LABELS = ["Accuracy", *(f"{name} {metric}" for name in CLASSES for metric in METRICS)]
TOLERANCE = 0.0051  # two decimals
HEADING = r"(?<!true )(?<!false )\b(pos|neg)(?:itive|ative)?\b"
METRIC = r"\b(acc|prec|rec|f)(?:uracy|ision|all|[-_ ]?1|[-_ ]?(?=score|measure))"
TOKEN = re.compile(rf"{HEADING}|{METRIC}[^\d\n.]{{0,25}}?({NUMBER})[ \t]*(%?)")
NAMES = {"pos": "Positive", "neg": "Negative", "prec": "Precision", "rec": "Recall", "f": "F-1"}

# For each rule: the positive and the negative training reviews, then test reviews that naive Bayes
# gets right and a model that breaks the rule does not. {0} to {2} are words of the review's own
# class, and {3} to {5} their opposites.
PLAIN = ["The film was {0}.", "{0}, {0} and {1}! The film was {1} and {3}."]
LEANING = ["The film was {0}.", "{0} " * 3 + "and {3}!", "{1} {2} " * 14 + "{4} {5} " * 5 + "film."]
REPEATED = ["{0} {0} {0} {1} {1} {1} {1} {1} {4}. " + "{2} " * 6, "{3} {5}.", "The {5} film."]
STRONG = "{0} {1} {2} " * 12 + "{3} {4} {5} "
RULES = {
    "plain": (PLAIN, PLAIN, [], []),
    # A prior of 3 to 1 outweighs one word that leans 14 to 5 the other way, but not two.
    "priors": (LEANING, [" ".join(LEANING)], ["The {4} film.", "The {1} film."], ["{1} and {2}."]),
    "repeats": (REPEATED, REPEATED, ["{0} {0} {0} {4}.", "The {2} film."], []),
    # Three words at 12 to 1 outweigh one that only the other class has, even with k = 0.001.
    "unseen": ([STRONG + "w0."], [STRONG + "w1."], ["{0} {1} {2} w1."], ["{0} {1} {2} w0."]),
    "long": (PLAIN, PLAIN, ["{0} " * 2 + "plot " * 250], ["{0} " * 2 + "plot " * 250]),
}


class Reviews(NamedTuple):
    files: dict[str, str]
    sizes: tuple[int, int]  # positive and negative test reviews
    right: tuple[int, int]  # how many of them naive Bayes gets right


def reviews(rule, praise, blame, right, wrong):
    """`right` and `wrong` say how many more test reviews of each class get each verdict."""
    vocab = ["the", "film", "was", "and", "plot", *praise, *blame, *(f"w{n}" for n in range(20))]
    files = {"imdb.vocab": "\n".join(vocab), "vocab.txt": "the\nwas\nand\n.\n"}
    sizes, hits = [], []
    for side, (label, rating) in enumerate([("pos", 9), ("neg", 2)]):
        words = [*blame, *praise] if side else [*praise, *blame]
        good = RULES[rule][2 + side] + ["Was the film {0}? {0}!"] * right[side]
        test = good + ["And the plot was {3}, {3}."] * wrong[side]
        for split, texts in [("train", RULES[rule][side]), ("test", test)]:
            for number, text in enumerate(texts):
                name = f"sentiment_data/{split}/{label}/{number}_{rating}.txt"
                files[name] = text.format(*words).capitalize()
        sizes.append(len(test))
        hits.append(len(good))
    return Reviews(files, tuple(sizes), tuple(hits))


def metrics(sizes, right):
    values = [sum(right) / sum(sizes)]
    for own, other in [(0, 1), (1, 0)]:
        predicted = right[own] + sizes[other] - right[other]
        precision = right[own] / predicted if predicted else 0
        values += [precision, right[own] / sizes[own], 2 * right[own] / (predicted + sizes[own])]
    return dict(zip(LABELS, values, strict=True))


def parse(printed):
    """The last value printed for each label. A class's name holds until the next one."""
    report, heading = {}, None
    for line in printed.lower().replace("np.float64", "").replace("_", " ").splitlines():
        if re.search(r"\b(macro|micro|average|weighted)\b", line):
            heading = None
        for found in TOKEN.finditer(line[:500]):
            name, metric, number, percent = found.groups()
            if name := name or "".join(re.findall(HEADING, found[0])[:1]):
                heading = NAMES[name]
            if metric and (heading or metric == "acc"):
                label = "Accuracy" if metric == "acc" else f"{heading} {NAMES[metric]}"
                value = float(number)
                report[label] = value / 100 if percent or value > 2 else value
    return report


class Report:
    def __init__(self, work, data):
        self.run = work.run("classification.py", data.files)
        self.values = parse(self.run.printed)
        self.data = data
        self.expected = metrics(data.sizes, data.right)

    def read(self, labels):
        for label in labels:
            if label not in self.values:
                self._missing(label)
        return {label: self.values[label] for label in labels}

    def _missing(self, label):
        numbers = re.findall(r"\d\.\d", self.run.printed)
        # With a number to spare, the value may be there under a name that was not understood.
        could_be_there = len(numbers) > len(self.values) and len(self.values) < 5
        if could_be_there and not self.run.error:
            review("classification.py prints results, but not in the handout's format.")
        require(False, f"The output should give the {label}.", actual=self.run.printed)

    def agrees(self, labels, expected):
        found = [self.values.get(label) for label in labels]
        return same(found, [expected[label] for label in labels], abs=TOLERANCE)

    def expect(self, labels):
        expected = {label: self.expected[label] for label in labels}
        expect(self.read(labels), expected, "the metrics", abs=TOLERANCE)

    def expect_predictions(self):
        """The two recalls vouch for the predictions if the accuracy is miscalculated."""
        if not self.agrees([f"{name} Recall" for name in CLASSES], self.expected):
            self.expect(["Accuracy"])

    def expect_metric(self, metric, is_computed):
        """Wrong predictions cost points elsewhere; here the metric need only follow from them."""
        labels = [f"{name} {metric}" for name in CLASSES]
        sizes = self.data.sizes
        if not self.agrees(["Accuracy"], self.expected):
            for pos in range(sizes[0] + 1):
                for neg in range(sizes[1] + 1):
                    own = metrics(sizes, (pos, neg))
                    if self.agrees(["Accuracy", *labels], own) and is_computed():
                        return
        self.expect(labels)
