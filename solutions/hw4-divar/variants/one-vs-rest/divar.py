# %%
import string

import numpy as np
import pandas as pd
import seaborn as sns
from google.colab import drive
from tqdm.notebook import tqdm

drive.mount("/content/drive")
train = pd.read_csv("/content/drive/MyDrive/nlp/trainset.csv")
valid = pd.read_csv("/content/drive/MyDrive/nlp/validationset.csv")
preview = train.sample(10)
train_len, valid_len = train.shape[0], valid.shape[0]
category_counts = {name: len(group) for name, group in train.groupby("cat1")}
train["cat1"].value_counts().plot(kind="bar")

# %%
with open("stopwords.txt", encoding="utf-8") as file:
    stop = {line.strip() for line in file}


def preprocessing(text):
    for mark in string.punctuation + "،؛؟«»":
        text = text.replace(mark, " ")
    for persian, latin in zip("۰۱۲۳۴۵۶۷۸۹", string.digits, strict=True):
        text = text.replace(persian, latin)
    return [word for word in text.replace("\u200c", "").split() if word not in stop]


# %%
def fit_idf(texts):
    df = {}
    for text in texts:
        for word in set(preprocessing(text)):
            df[word] = df.get(word, 0) + 1
    return {word: 1 + np.log(len(texts) + 1) - np.log(df[word] + 1) for word in df}


train["text"] = train["title"] + " " + train["desc"]
idf = fit_idf(train["text"])


def tf_idf(text, idf=idf):
    counts = dict.fromkeys(sorted(idf), 0)
    for word in preprocessing(text):
        if word in counts:
            counts[word] += 1
    return [count * idf[word] for word, count in counts.items()]


# %%
def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def fit_one(columns, targets, rate, steps):
    w, b = np.zeros(len(columns)), 0.0
    for _ in range(steps):
        error = sigmoid(w @ columns + b) - targets
        w -= rate * (columns @ error) / len(targets)
        b -= rate * error.mean()
    return w, b


class LogisticRegression:
    def __init__(self, rate=0.5, steps=500):
        self.rate, self.steps = rate, steps

    def fit(self, x, y):
        self.names = sorted(set(y))
        self.models = [fit_one(x.T, y == name, self.rate, self.steps) for name in self.names]
        return self

    def predict_proba(self, x):
        p = np.array([sigmoid(w @ x.T + b) for w, b in self.models])
        return (p / p.sum(axis=0)).T

    def predict(self, x):
        return [self.names[np.argmax(row)] for row in self.predict_proba(x)]


# %%
x_train = np.array([tf_idf(text) for text in tqdm(train["text"])])
y_train = train["cat1"].to_numpy()
del train
model = LogisticRegression(steps=20).fit(x_train, y_train)


def predict_category(ads):
    rows = [tf_idf(ad["title"] + " " + ad["desc"]) for _, ad in ads.iterrows()]
    return pd.Series(model.predict(np.array(rows)), index=ads.index)


valid_predictions = predict_category(valid)


# %%
def confusion_matrix(actual, predicted, labels):
    table = pd.DataFrame(0.0, index=labels, columns=labels)
    for truth, guess in zip(actual, predicted, strict=True):
        table.loc[truth, guess] += 1
    return table


def metrics(matrix):
    matrix = np.array(matrix)
    precision = np.nan_to_num(matrix.diagonal() / matrix.sum(axis=0)).mean()
    recall = np.nan_to_num(matrix.diagonal() / matrix.sum(axis=1)).mean()
    f1 = 2 * precision * recall / (precision + recall)
    accuracy = matrix.trace() / matrix.sum()
    return {"accuracy": accuracy, "precision": precision, "recall": recall, "f1_score": f1}


valid_matrix = confusion_matrix(valid["cat1"], valid_predictions, sorted(category_counts))
valid_metrics = metrics(valid_matrix)
sns.heatmap(valid_matrix, annot=True)


# %%
def k_fold(n, k):
    for fold in range(k):
        yield [i for i in range(n) if i % k != fold], range(fold, n, k)


fold_scores = []
for seen, unseen in k_fold(train_len, 4):
    model_k = LogisticRegression(steps=20).fit(x_train[seen], y_train[seen])
    fold_scores.append((model_k.predict(x_train[unseen]) == y_train[unseen]).mean())
