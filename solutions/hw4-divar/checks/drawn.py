"""Chooses the ads on which a notebook is graded, and adds words that the checks look for."""

import math
from collections import Counter

import pandas as pd

# Words for things that are sold. None is a stop word, and no two start alike.
WORDS = "مبل میز فرش کیف کفش کتاب یخچال موتور لباس پراید دوربین گیتار کمد کولر تبلت عینک".split()  # noqa: SIM905
# Each of these words is added to one file only, to show which file the idf was fitted on.
TRAIN_WORD = "زرافه"  # giraffe
VALID_WORD = "کرگدن"  # rhinoceros
PLANTED = 7  # the number of ads that get the word
LETTERS = "بپجچخزژسصضطغفقگل"
NOISY_ADS = 300  # the number of ads that get random labels
# With six kinds of label, this accuracy on those ads is over five standard deviations above chance.
MOST_BY_CHANCE = 0.28


def sample(path, count, rng):
    """Return random ads of a file, without any that have TRAIN_WORD or VALID_WORD already."""
    ads = pd.read_csv(path, usecols=["title", "desc", "cat1"]).dropna()
    ads = ads.iloc[rng.sample(range(len(ads)), min(count, len(ads)))]
    clash = (ads["title"] + ads["desc"]).str.contains(f"{TRAIN_WORD[:4]}|{VALID_WORD[:4]}")
    return ads[~clash].reset_index(drop=True)


def write_slice(source, folder, rng):
    """Write the data files for grading into `folder`."""
    train = sample(source / "trainset.csv", rng.randrange(1180, 1220), rng)
    valid = sample(source / "validationset.csv", rng.randrange(270, 300), rng)
    for ads, word in (train, TRAIN_WORD), (valid, VALID_WORD):
        for column in "title", "desc":
            ads.loc[: PLANTED - 1, column] += f" {word} {word}"
    # Real ads have words that occur only once. The synthetic sample needs some too.
    for row in range(PLANTED):
        for column in "title", "desc":
            train.loc[row, column] += " " + "".join(rng.sample(LETTERS, 6))
    train = train.sample(frac=1, random_state=rng.randrange(2**32))
    train.to_csv(folder / "trainset.csv", index=False)
    valid.to_csv(folder / "validationset.csv", index=False)
    (folder / "stopwords.txt").write_bytes((source / "stopwords.txt").read_bytes())


def noise_files(folder, rng):
    """Return files with random labels. The validation ads are copies of some training ads."""
    ads = pd.read_csv(folder / "trainset.csv")
    categories = sorted(set(ads["cat1"]))
    ads = ads.head(NOISY_ADS).copy()
    ads["cat1"] = rng.sample((categories * NOISY_ADS)[:NOISY_ADS], NOISY_ADS)
    return {
        "trainset.csv": ads.to_csv(index=False),
        "validationset.csv": ads.head(60).to_csv(index=False),
    }


def baseline(train, test, column):
    """Return the accuracy of naive Bayes on one column, split at spaces and not cleaned at all."""
    priors = Counter(train["cat1"])
    counts = {c: Counter(" ".join(train[column][train["cat1"] == c]).split()) for c in priors}
    known = set().union(*counts.values())
    totals = {c: counts[c].total() + len(known) for c in priors}

    def classify(text):
        words = [word for word in text.split() if word in known]
        logs = {c: sum(math.log((counts[c][w] + 1) / totals[c]) for w in words) for c in priors}
        return max(priors, key=lambda c: math.log(priors[c]) + logs[c])

    return (test[column].map(classify) == test["cat1"]).mean()
