# %% [markdown]
# # Homework 4: classifying Persian ads
#
# **Can a program tell what an ad is selling?** You will sort ads from Divar, an Iranian
# marketplace, into six categories, with tf-idf and logistic regression that you write yourself.
#
# `README.md` has the set-up for JupyterLab and Colab, the full rules and worked examples. Replace
# each `raise NotImplementedError`, then run the check cell below it. Add cells as you like.
# Sections 1 and 2 may use any library. From section 3 on, write the mathematics yourself, with
# NumPy, and `scipy.sparse` to hold the vectors.

# %%
import math
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import sparse

from autograder.harness.live import check

Matrix = Any  # a NumPy array or a SciPy sparse one

# %% [markdown]
# ## 1. The data (10 points) <!-- item dataset -->
#
# Read all of `trainset.csv` into the data frame `train`, and `validationset.csv` into `valid`. An
# ad has a `title`, a description `desc` and a category `cat1`. Then set:
#
# - `preview`: ten rows of `train`;
# - `train_len` and `valid_len`: the number of ads in each file;
# - `category_counts`: the number of training ads in each category, as a series or a dictionary.

# %%
### BEGIN SOLUTION
train = pd.read_csv("trainset.csv")
valid = pd.read_csv("validationset.csv")
preview = train.head(10)
train_len = len(train)
valid_len = len(valid)
category_counts = train["cat1"].value_counts()
### END SOLUTION

# %%
pd.DataFrame(preview)

# %%
pd.Series(category_counts).sort_values().plot.barh()
plt.gca().set(title="Training ads by category", xlabel="ads", ylabel="")
plt.show()

# %%
check("dataset")

# %% [markdown]
# ## 2. Preprocessing (15 points) <!-- item preprocessing -->
#
# One Persian word can be typed in many ways, and each spelling would get a weight of its own.
# Take **at least four** of these steps, while keeping the words that say what is for sale: stop
# words, punctuation, digits, Arabic letter forms, half-spaces, diacritics, Latin case, stretched
# letters, emoji, stemming. The table in `README.md` explains each; you need not read Persian.

# %%
STOP_WORDS = set(Path("stopwords.txt").read_text(encoding="utf-8").splitlines())


def preprocessing(text: str) -> str | list[str]:
    """The cleaned text: a list of tokens, or a string with spaces between them."""
    ### BEGIN SOLUTION
    text = text.lower().replace("ي", "ی").replace("ك", "ک")
    text = re.sub("[\u064b-\u0652\u0640]", "", text)  # diacritics, and the stretching stroke
    # Runs of letters: punctuation, digits, emoji and half-spaces all end a word.
    words = re.findall(r"[^\W\d_]+", text)
    # Stop words go first, because their stems are not in the list.
    words = [word for word in words if word not in STOP_WORDS]
    return [word.removesuffix("ها") if len(word) > 4 else word for word in words]  # plurals
    ### END SOLUTION


# %%
def tokens(text: str) -> list[str]:
    """The tokens of a raw text, whichever form your `preprocessing` returns."""
    cleaned = preprocessing(text)
    return cleaned.split() if isinstance(cleaned, str) else list(cleaned)


# %%
check("preprocessing")

# %% [markdown]
# ## 3. Tf-idf (20 points) <!-- item tf_idf -->
#
# A word that occurs in $\mathrm{df}$ of $n$ texts has
#
# $$\mathrm{idf} = \ln \frac{1 + n}{1 + \mathrm{df}} + 1$$
#
# A text's vector has a place for each word of `sorted(idf)`, which holds the word's raw count in
# the text times its idf. Both functions take raw text, and preprocess it themselves.


# %%
def fit_idf(texts: list[str]) -> dict[str, float]:
    """The idf of every token of the texts."""
    ### BEGIN SOLUTION
    frequencies = Counter(word for text in texts for word in set(tokens(text)))
    return {word: math.log((1 + len(texts)) / (1 + df)) + 1 for word, df in frequencies.items()}
    ### END SOLUTION


# %% [markdown]
# Choose what to read of an ad: its title, its description or both. Fit `idf` on one such text
# for each **training** ad.


# %%
### BEGIN SOLUTION
def texts_of(ads: pd.DataFrame) -> list[str]:
    """One text for each ad. The title comes twice, because it names the thing for sale."""
    pairs = zip(ads["title"].fillna(""), ads["desc"].fillna(""), strict=True)
    return [f"{title} {title} {desc}" for title, desc in pairs]


idf = fit_idf(texts_of(train))
### END SOLUTION

# %% [markdown]
# Nearly all of a vector is zeros, and sorting the vocabulary for every ad is slow. Section 5 will
# be much quicker with a helper that turns many texts into one sparse matrix.


# %%
### BEGIN SOLUTION
def tf_idf_matrix(texts: list[str], idf: dict[str, float]) -> sparse.csr_array:
    """One row for each text."""
    column = {word: index for index, word in enumerate(sorted(idf))}
    values, columns, row_starts = [], [], [0]
    for text in texts:
        for word, count in Counter(tokens(text)).items():
            if word in idf:
                values.append(count * idf[word])
                columns.append(column[word])
        row_starts.append(len(values))
    return sparse.csr_array((values, columns, row_starts), shape=(len(texts), len(idf)))


### END SOLUTION


# %%
def tf_idf(text: str, idf: dict[str, float] = idf) -> Matrix:
    """Raw count times idf for each word of `sorted(idf)`, dense or sparse."""
    ### BEGIN SOLUTION
    return tf_idf_matrix([text], idf)
    ### END SOLUTION


# %%
check("tf_idf")

# %% [markdown]
# ## 4. Logistic regression (25 points) <!-- item logistic_regression -->
#
# With a row of $X$ for each of $n$ examples, and their labels as the one-hot rows of $Y$:
#
# $$P = \mathrm{softmax}(XW + b) \qquad L = -\frac{1}{n} \sum_i \ln P_{i, y_i} \qquad
# \frac{\partial L}{\partial W} = \frac{1}{n} X^\top (P - Y)$$
#
# The gradient for $b$ is the mean row of $P - Y$. You may use one-vs-rest or softmax, and
# any optimiser. The checks call `LogisticRegression()` with no arguments, so give any parameter
# that you add a default with which small problems converge.


# %%
class LogisticRegression:
    """A linear classifier for two or more classes."""

    def __init__(self) -> None:
        """Choose the settings, such as the learning rate and the number of steps."""
        self.losses: list[float] = []  # for the plot in section 5
        ### BEGIN SOLUTION
        self.steps, self.rate, self.penalty = 50, 0.2, 0.3
        ### END SOLUTION

    def fit(self, x: Matrix, y: Iterable[str]) -> None:
        """Learn new weights. x has a row for each label of y. Put each step's loss in `losses`."""
        ### BEGIN SOLUTION
        self.classes, index = np.unique(list(y), return_inverse=True)
        targets = np.eye(len(self.classes))[index]
        # The last row of weights is the bias.
        self.weights = np.zeros((x.shape[1] + 1, len(self.classes)))
        mean, square = np.zeros_like(self.weights), np.zeros_like(self.weights)
        self.losses = []
        for _ in range(self.steps):
            p = self.predict_proba(x)
            self.losses.append(-np.log(p[targets == 1]).mean())
            error = p - targets
            gradient = np.vstack([x.T @ error + self.penalty * self.weights[:-1], error.sum(0)])
            # As in Adam, each weight steps by its mean gradient over the root of its mean square.
            # Rare words then learn as fast as common ones, and the factor 1 / n cancels.
            mean += 0.2 * (gradient - mean)
            square += 0.05 * (gradient**2 - square)
            self.weights -= self.rate * mean / np.sqrt(square + 1e-12)
        ### END SOLUTION

    def predict_proba(self, x: Matrix) -> np.ndarray:
        """A row of probabilities for each row of x, with the classes in sorted order."""
        ### BEGIN SOLUTION
        scores = x @ self.weights[:-1] + self.weights[-1]
        # Shifting a row leaves its softmax alone, and keeps exp from overflowing.
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)
        ### END SOLUTION

    def predict(self, x: Matrix) -> np.ndarray:
        """The most probable label for each row of x."""
        ### BEGIN SOLUTION
        return self.classes[self.predict_proba(x).argmax(axis=1)]
        ### END SOLUTION


# %%
check("logistic_regression")

# %% [markdown]
# ## 5. Prediction (10 points) <!-- item prediction -->
#
# Train a `LogisticRegression` called `model` on the training ads. It helps to scale each tf-idf
# vector to length 1 first, so that long ads do not count for more than short ones.


# %%
### BEGIN SOLUTION
def features(ads: pd.DataFrame, idf: dict[str, float]) -> sparse.csr_array:
    """Tf-idf rows of length 1. An ad with no known word keeps its row of zeros."""
    x = tf_idf_matrix(texts_of(ads), idf)
    x.data /= np.repeat(np.sqrt(x.power(2).sum(axis=1)), np.diff(x.indptr))
    return x


model = LogisticRegression()
model.fit(features(train, idf), train["cat1"])
### END SOLUTION

# %%
plt.plot(model.losses)
plt.gca().set(title="Training loss", xlabel="step", ylabel="cross-entropy", ylim=(0, None))
plt.show()


# %%
def predict_category(ads: pd.DataFrame) -> list[str]:
    """The category of each ad, in order. The frame may have only `title` and `desc`."""
    ### BEGIN SOLUTION
    return list(model.predict(features(ads, idf)))
    ### END SOLUTION


# %% [markdown]
# Set `valid_predictions` to the predicted categories of the validation ads, in the file's order.

# %%
### BEGIN SOLUTION
valid_predictions = predict_category(valid)
### END SOLUTION

# %%
check("prediction")

# %% [markdown]
# ## 6. Evaluation (20 points) <!-- item evaluation -->
#
# A class's precision is the share of its predictions that are right, its recall is the share of
# its ads that were found, and F1 is $2PR / (P + R)$. A macro average weighs all classes alike.
# Take 0 / 0 as 0.


# %%
def confusion_matrix(actual: Iterable[str], predicted: Iterable[str], labels: list[str]) -> Matrix:
    """Row i, column j counts the examples of class labels[i] that were predicted as labels[j]."""
    ### BEGIN SOLUTION
    counts = Counter(zip(actual, predicted, strict=True))
    return np.array([[counts[truth, guess] for guess in labels] for truth in labels])
    ### END SOLUTION


def metrics(matrix: np.ndarray) -> dict[str, float]:
    """`accuracy` and macro `precision`, `recall` and `f1_score`, each from 0 to 1."""
    ### BEGIN SOLUTION
    right, actual, predicted = np.diag(matrix), np.sum(matrix, axis=1), np.sum(matrix, axis=0)
    # Where a count is 0, so is `right`: dividing by 1 instead makes 0 / 0 come out as 0.
    return {
        "accuracy": right.sum() / actual.sum(),
        "precision": np.mean(right / np.maximum(predicted, 1)),
        "recall": np.mean(right / np.maximum(actual, 1)),
        "f1_score": np.mean(2 * right / np.maximum(actual + predicted, 1)),
    }
    ### END SOLUTION


# %% [markdown]
# Set `valid_matrix` to the confusion matrix of `valid_predictions`, with the categories in sorted
# order, and `valid_metrics` to its metrics. Which two categories are confused most? Why?

# %%
### BEGIN SOLUTION
valid_matrix = confusion_matrix(valid["cat1"], valid_predictions, sorted(set(train["cat1"])))
valid_metrics = metrics(valid_matrix)
### END SOLUTION

# %%
names, cells = sorted(dict(category_counts)), np.asarray(valid_matrix)
plt.imshow(cells, cmap="Blues")
for (row, col), cell in np.ndenumerate(cells):
    colour = "white" if cell > cells.max() / 2 else "black"
    plt.text(col, row, f"{cell:.0f}", ha="center", va="center", color=colour)
plt.xticks(range(len(names)), names, rotation=30, ha="right")
plt.yticks(range(len(names)), names)
plt.gca().set(title="Validation ads", xlabel="predicted", ylabel="actual")
plt.show()
print(pd.Series(valid_metrics).round(3).to_string())

# %%
check("evaluation")

# %% [markdown]
# ## Bonus: cross-validation (5 points) <!-- item k_fold -->
#
# How much of your score is the luck of one split? Cut the training ads into $k$ folds, and hold
# out each in turn.


# %%
def k_fold(n: int, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """k pairs (train indices, test indices). Each of range(n) is tested exactly once."""
    ### BEGIN SOLUTION
    # Shuffled, in case the file is sorted by category.
    order = np.random.default_rng(0).permutation(n)
    return [(np.setdiff1d(order, fold), fold) for fold in np.array_split(order, k)]
    ### END SOLUTION


# %% [markdown]
# Choose a $k$ of 3 or more. Set `fold_scores` to the accuracy on each fold of
# `k_fold(train_len, k)`, unrounded, of a new model that was trained on the other folds.


# %%
### BEGIN SOLUTION
def held_out_accuracy(seen: pd.DataFrame, unseen: pd.DataFrame) -> float:
    """Train on `seen` and test on `unseen`. The idf is also fitted on `seen` alone."""
    fold_idf = fit_idf(texts_of(seen))
    fold_model = LogisticRegression()
    fold_model.fit(features(seen, fold_idf), seen["cat1"])
    return float(np.mean(fold_model.predict(features(unseen, fold_idf)) == unseen["cat1"]))


fold_scores = [held_out_accuracy(train.iloc[a], train.iloc[b]) for a, b in k_fold(train_len, 3)]
### END SOLUTION

# %%
print(f"accuracy {np.mean(fold_scores):.3f}, standard deviation {np.std(fold_scores):.3f}")

# %%
check("k_fold")
