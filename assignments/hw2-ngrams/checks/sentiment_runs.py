"""Runs classification.py on a few reviews, and reads and judges what it prints.

The negative training reviews are the positive ones with opposite words. So both classes have the
same number of tokens, and every k from 0.001 to 2 gives the same predictions.
"""

import re
from typing import NamedTuple

from autograder.harness import require, review, same

from .helpers import NUMBER
from .script_runs import FIGURE, is_reading, run_script

SCRIPT = "classification.py"
CLASSES = ("Positive", "Negative")
METRICS = ("Precision", "Recall", "F-1")
LABELS = ["Accuracy", *(f"{name} {metric}" for name in CLASSES for metric in METRICS)]
TOLERANCE = 0.0051  # two decimals
HEADING = r"(?<!true )(?<!false )\b(pos|neg)(?:itive|ative)?\b"
METRIC = r"\b(acc|prec|rec|f)(?:uracy|ision|all|[-_ ]?1|[-_ ]?(?=score|measure))"
TOKEN = re.compile(rf"{HEADING}|{METRIC}[^\d\n.]{{0,25}}?({NUMBER})[ \t]*(%?)")
NAMES = {"pos": "Positive", "neg": "Negative", "prec": "Precision", "rec": "Recall", "f": "F-1"}


class Design(NamedTuple):
    """The reviews that test one rule.

    Naive Bayes gets the test reviews right, and a model that breaks the rule does not. {0} to {2}
    are words of the review's own class, and {3} to {5} are their opposites.
    """

    positive_training: list[str]
    negative_training: list[str]
    positive_tests: list[str]
    negative_tests: list[str]


PLAIN = ["The film was {0}.", "{0}, {0} and {1}! The film was {1} and {3}."]
LEANING = ["The film was {0}.", "{0} " * 3 + "and {3}!", "{1} {2} " * 14 + "{4} {5} " * 5 + "film."]
REPEATED = ["{0} {0} {0} {1} {1} {1} {1} {1} {4}. " + "{2} " * 6, "{3} {5}.", "The {5} film."]
ORDERED = 6 * ["{0} {1}."] + ["The {4} {3} film.", "The film was {2}."]
STRONG = "{0} {1} {2} " * 12 + "{3} {4} {5} "
RULES = {
    "plain": Design(PLAIN, PLAIN, [], []),
    "vocabulary": Design(PLAIN, PLAIN, [], []),  # only here, vocab.txt lacks the words that matter
    # The words belong to one class, but only the other has them in this order.
    "unigrams": Design(ORDERED, ORDERED, ["The {1} {0} film."], ["The {1} {0} film."]),
    # A prior of 3 to 1 outweighs one word that leans 14 to 5 the other way, but not two.
    "priors": Design(LEANING, [" ".join(LEANING)], ["The {4} film."], 2 * ["{1} and {2}."]),
    "repeats": Design(REPEATED, REPEATED, ["{0} {0} {0} {4}.", "The {2} film."], []),
    # Three words at 12 to 1 outweigh one that only the other class has, even with k = 0.001.
    "unseen": Design([STRONG + "w0."], [STRONG + "w1."], ["{0} {1} {2} w1."], ["{0} {1} {2} w0."]),
    "long": Design(PLAIN, PLAIN, ["{0} " * 2 + "plot " * 250], ["{0} " * 2 + "plot " * 250]),
}


class Reviews(NamedTuple):
    """The files for one run of the script, and the results of naive Bayes on them."""

    files: dict[str, str]
    sizes: tuple[int, int]  # positive and negative test reviews
    right: tuple[int, int]  # how many of them naive Bayes gets right

    def opposite(self):
        """Return the same test reviews, with the two training folders swapped."""
        files = {}
        for name, text in self.files.items():
            own, other = ("pos", "neg") if "/pos/" in name else ("neg", "pos")
            files[name.replace(f"train/{own}/", f"train/{other}/")] = text
        return Reviews(files, self.sizes, missed(self.sizes, self.right))


def missed(sizes, right):
    """Return how many reviews of each class are not among the `right` ones."""
    return sizes[0] - right[0], sizes[1] - right[1]


def reviews(rule, praise, blame, right, wrong):
    """Make the reviews for a rule, from three positive and three negative words.

    `right` says for each class how many easy test reviews to add. `wrong` says how many misleading
    ones to add, which naive Bayes gets wrong.
    """
    vocab = ["the", "film", "was", "and", "plot", *praise, *blame, *(f"w{n}" for n in range(20))]
    other_vocab = vocab[:5] if rule == "vocabulary" else vocab
    files = {"imdb.vocab": "\n".join(vocab), "vocab.txt": "\n".join(other_vocab)}
    sizes, hits = [], []
    easy, misleading = "Was the film {0}? {0}!", "And the plot was {3}, {3}."
    if rule in ("plain", "vocabulary"):  # training sentences, which models of any order get right
        easy, misleading = "The film was {0}.", "The film was {3}."
    design = RULES[rule]
    classes = [
        ("pos", 9, [*praise, *blame], design.positive_training, design.positive_tests),
        ("neg", 2, [*blame, *praise], design.negative_training, design.negative_tests),
    ]
    for side, (label, rating, words, training, rule_tests) in enumerate(classes):
        good = rule_tests + [easy] * right[side]
        test = good + [misleading] * wrong[side]
        for split, texts in [("train", training), ("test", test)]:
            for number, text in enumerate(texts):
                name = f"sentiment_data/{split}/{label}/{number}_{rating}.txt"
                files[name] = text.format(*words).capitalize()
        sizes.append(len(test))
        hits.append(len(good))
    return Reviews(files, tuple(sizes), tuple(hits))


def metrics(sizes, right):
    """Return all metrics, given each class's number of test reviews and of right predictions."""
    values = [sum(right) / sum(sizes)]
    for own, other in [(0, 1), (1, 0)]:
        predicted = right[own] + sizes[other] - right[other]
        precision = right[own] / predicted if predicted else 0
        recall = right[own] / sizes[own]
        f1 = 2 * right[own] / (predicted + sizes[own])
        values += [precision, recall, f1]
    return dict(zip(LABELS, values, strict=True))


def parse(printed):
    """Return the last value printed for each label. A metric belongs to the class named last."""
    report, heading = {}, None
    for line in printed.lower().replace("np.float64", "").replace("_", " ").splitlines():
        if re.search(r"\b(macro|micro|average|weighted)\b", line):
            heading = None
        for found in TOKEN.finditer(line[:500]):
            name, metric, number, percent = found.groups()
            name_after_metric = re.search(HEADING, found[0])  # as in "precision (positive): 0.5"
            if name:
                heading = NAMES[name]
            elif name_after_metric:
                heading = NAMES[name_after_metric[1]]
            if metric and (heading or metric == "acc"):
                label = "Accuracy" if metric == "acc" else f"{heading} {NAMES[metric]}"
                value = float(number)
                report[label] = value / 100 if percent or value > 2 else value
    return report


class Report:
    """What the script reports on some reviews."""

    def __init__(self, work, data):
        self.data, self.output = data, run_script(work, SCRIPT, data.files)
        self.values = {}
        for text in reversed(self.output.texts):
            self.values |= parse(text)

    def agrees(self, labels, right):
        """Return whether these metrics fit `right` right predictions in each class."""
        expected = metrics(self.data.sizes, right)
        found = [self.values.get(label) for label in labels]
        return same(found, [expected[label] for label in labels], abs=TOLERANCE)

    def predicts(self, right):
        """Return whether the accuracy, or else the two recalls, show the expected predictions."""
        recalls = [f"{name} Recall" for name in CLASSES]
        return self.agrees(["Accuracy"], right) or self.agrees(recalls, right)

    def require_printed(self, labels):
        for label in labels:
            if label not in self.values:
                self._review_if_unread()
                require(False, f"The output should give the {label}.", actual=self.output.text)

    def _review_if_unread(self):
        """Ask a person if some figures were not understood. The missing value may be among them."""
        text = re.sub(r"\d+:\d\d:\d\d[.,]\d+", "", self.output.text)  # the time in a log
        if len(FIGURE.findall(text)) > len(self.values) and not self.output.error:
            review(
                f"{SCRIPT} prints figures that could not all be read. Compare them with the code. "
                "If they are right, take off at most a tenth for the format."
            )


class Classifier:
    """Checks classification.py against the rules of naive Bayes.

    The constructor first tests that the script learns from the training reviews. If it does not,
    no check of this task passes.
    """

    def __init__(self, work, films):
        self.work, self.films = work, films
        opposite = Report(work, films["opposite"])
        plain = Report(work, films["plain"])
        # Choosing the class with the lower score is one mistake. It must not fail every check.
        for is_inverted in (False, True):
            self.is_inverted = is_inverted
            if all(report.predicts(self._right(report.data)) for report in (plain, opposite)):
                return
        self._refuse(plain, opposite)

    def expect_accuracy(self):
        require(not self.is_inverted, "Each review is given the class with the lower score.")
        self._expect(["Accuracy"])

    def expect_metric(self, metric):
        self._expect([f"{name} {metric}" for name in CLASSES])

    def expect_rule(self, rule, message, excused=(0, 0)):
        """Require the right predictions on the reviews of one rule.

        `excused` says how many reviews of each class may be wrong, since another check tests them.
        """
        if rule not in ("vocabulary", "unigrams"):
            require(self._follows("unigrams"), "This can be checked only for unigram models.")
        is_right = self._follows(rule) or self._follows(rule, excused)
        require(is_right, message, actual=Report(self.work, self.films[rule]).values)

    def expect_whole_model(self):
        is_right = all(self._follows(rule) for rule in RULES) and not self.is_inverted
        require(is_right, "Fix the failed checks above first.")

    def _follows(self, rule, excused=(0, 0)):
        data = self.films[rule]
        expected = data._replace(right=missed(data.right, excused))
        return Report(self.work, data).predicts(self._right(expected))

    def _right(self, data):
        return missed(data.sizes, data.right) if self.is_inverted else data.right

    def _expect(self, labels):
        report = Report(self.work, self.films["plain"])
        report.require_printed(labels)
        right = self._right(report.data)
        expected = metrics(report.data.sizes, right)
        wanted = " and ".join(f"{label} {expected[label]:.4f}" for label in labels)
        found = {label: report.values[label] for label in labels}
        require(report.agrees(labels, right), f"It should print {wanted}.", actual=found)

    def _refuse(self, plain, opposite):
        """Fail a script that is wrong on the easiest reviews, or ask a person if it reads them."""
        plain.require_printed(["Accuracy"])
        files = plain.data.files
        needed = [name for name in files if "/test/" not in name]
        is_perfect = plain.values["Accuracy"] == opposite.values.get("Accuracy") == 1
        if not is_perfect and is_reading(self.work, SCRIPT, files, needed, parse):
            review(
                f"{SCRIPT} misclassifies even the easiest reviews, so the rules of the model "
                "cannot be checked. Read the code: give nothing if there is no model, and about "
                "half if the model is right except for one mistake."
            )
        message = "The results do not come from a model of the training reviews."
        require(False, message, actual=plain.output.text)
