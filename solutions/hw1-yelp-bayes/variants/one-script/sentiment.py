"""Right, in another style: no main guard, files left open, slow recounting, a chatty report."""

import re
import time
from math import log10

data = {}
for part, source in ("train", "trainingSet.txt"), ("test", "testSet.txt"):
    data[part] = []
    for line in open("data/" + source, encoding="latin-1"):  # noqa: SIM115
        data[part].append((re.findall(r"[A-Za-z']+", line[:-3]), line[-3]))

vocab = []
for tokens, _ in data["train"]:
    vocab += [t for t in dict.fromkeys(tokens) if t not in vocab]
vocab.sort(key=str.lower)

table = {}
for part in data:
    table[part] = [["01"[v in tokens] for v in vocab] + [y] for tokens, y in data[part]]
    out = open(f"preprocessed_{part}.txt", "w", encoding="cp1252", errors="replace")  # noqa: SIM115
    for cells in [vocab + ["classlabel"]] + table[part]:
        out.write(", ".join(cells) + ",\r\n\r\n")

log = open("results.txt", "a")  # noqa: SIM115
for number, part in enumerate(["test", "train"], 1):
    hits = 0
    for row in table[part]:
        odds = 0.0
        for y, sign in ("1", 1), ("0", -1):
            group = [r for r in table["train"] if r[-1] == y]
            odds += sign * log10((len(group) + 1) / (len(table["train"]) + 2))
            for i in range(len(vocab)):
                alike = len([r for r in group if r[i] == row[i]])
                odds += sign * log10((alike + 1) / (len(group) + 2))
        hits += "01"[odds >= 0] == row[-1]
    total = len(table[part])
    log.write(f"==========\nPart {number}, at {time.strftime('%H:%M:%S')}\n")
    log.write(f"Correct: {hits}\nTotal: {total}\nAccuracy: {100 * hits / total} %\n")
    log.write(f"Training data: preprocessed_train.txt\nTesting data: preprocessed_{part}.txt\n")
