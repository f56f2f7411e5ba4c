from ngram import NGram

"""
An earlier attempt, which chose on the wrong file:
for k in [0.1, 0.5, 1]:
    print(lm.test('./test_data/test.txt', 'ppl', {'k': k}))
"""

# Counts come from the training novel, choices from the evaluation novel, and the last two lines
# from the test novel, which nothing else reads.
lm = NGram()
lm.train("./train_data/")

trials = [{"k": k} for k in (2, 0.5, 0.05, 0.005)]
trials += [{"lambdas": w} for w in ([1 / 3] * 3, [0.7, 0.2, 0.1], [0.15, 0.6, 0.25])]


def describe(params):
    if "k" in params:
        return "K: " + str(params["k"])
    return "Lambdas: " + " ".join(format(weight, ".3f") for weight in params["lambdas"])


best = {}
for number, params in enumerate(trials, 1):
    print("Trial", number, "of", len(trials))
    ppl = lm.test("./eval_data/eval.txt", "ppl", params)
    print("  Eval |", describe(params), "| Perplexity:", ppl)
    (kind,) = params
    if kind not in best or ppl < best[kind][0]:
        best[kind] = ppl, params

print("=" * 40)
for _, params in best.values():
    ppl = lm.test("./test_data/test.txt", "ppl", params)
    print("  Test |", describe(params), "| Perplexity:", round(ppl, 3))
