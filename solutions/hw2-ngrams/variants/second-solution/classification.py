import os

import numpy as np
from ngram import NGram

ROOT = "./sentiment_data"
FOLDERS = ["neg", "pos"]

models, documents = [], []
for folder in FOLDERS:
    print("Training on the", folder, "reviews ...")
    models.append(NGram(ngram_size=1, vocab_file="imdb.vocab"))
    models[-1].train(os.path.join(ROOT, "train", folder))
    documents.append(len(os.listdir(os.path.join(ROOT, "train", folder))))

confusion = np.zeros((2, 2))
for truth, folder in enumerate(FOLDERS):
    for fname in os.listdir(os.path.join(ROOT, "test", folder)):
        with open(os.path.join(ROOT, "test", folder, fname), encoding="utf-8") as file:
            tokens = models[0].get_ngrams(file.read(), 1)
        scores = np.log(np.array(documents) / sum(documents))
        for token in tokens:
            scores += np.log([model.prob(token, {"k": 1}) for model in models])
        print(fname, "negative:", scores[0], "positive:", scores[1])
        confusion[truth, scores.argmax()] += 1

precision = confusion.diagonal() / confusion.sum(axis=0)
recall = confusion.diagonal() / confusion.sum(axis=1)
for index, name in [(1, "POSITIVE"), (0, "NEGATIVE")]:
    print("*" * 30)
    print(name + " reviews:")
    print("  Accuracy:  ", confusion.trace() / confusion.sum())
    print("  Precision: ", precision[index])
    print("  Recall:    ", recall[index])
    print("  F1:        ", 2 / (1 / precision[index] + 1 / recall[index]))
