"""Train the document classifier, score it on the documents held out, or label new files."""

import argparse
import json
from pathlib import Path

import documents

from models import corpus_steps as steps
from models.word_vectors import vectors_for

SAVED = steps.OUTPUT / "classifier.pickle"
SCORES = steps.OUTPUT / "classifier_report.json"


def train(args: argparse.Namespace) -> None:
    if not 0 < args.test_size < 1:
        raise SystemExit("--test-size must lie between 0 and 1.")
    corpus = steps.Corpus(args.corpus)
    held = {int(i) for i in documents.split(corpus.groups(), args.test_size, args.seed)}
    training, testing = sorted(set(range(len(corpus.names))) - held), sorted(held)
    if unseen := args.hold_out_language:
        # Keep the split too. Otherwise the model would train on translations of test documents.
        training = [i for i in training if corpus.languages[i] != unseen]
        testing = [i for i in testing if corpus.languages[i] == unseen]
    if not training or not testing:
        raise SystemExit(
            f"That leaves {len(training)} to train on and {len(testing)} to test on. "
            "Change --test-size or --hold-out-language, or check your `split`."
        )
    x = corpus.features(args.vectors)
    print(f"Training on {len(training)} documents, holding out {len(testing)}.", flush=True)
    saved = {
        "model": documents.train_classifier(x[training], [corpus.labels[i] for i in training]),
        "corpus": args.corpus,
        "vectors": args.vectors,
        "training": [corpus.names[i] for i in training],
        "testing": [corpus.names[i] for i in testing],
    }
    steps.save(SAVED, saved)
    print(f"Saved {SAVED}")


def evaluate(args: argparse.Namespace) -> None:
    saved = steps.load(SAVED)
    corpus, held = steps.Corpus(saved["corpus"]), set(saved["testing"])
    rows = [i for i, name in enumerate(corpus.names) if name in held]
    if len(rows) < len(held):
        raise SystemExit(f"Some test documents are no longer in {corpus.folder}. Train again.")
    guesses = saved["model"].predict(corpus.features(saved["vectors"])[rows])
    scores = documents.report([corpus.labels[i] for i in rows], [str(each) for each in guesses])
    print(f"{'':20}{'precision':>10}{'recall':>10}{'F1':>10}{'support':>10}")
    for name, row in scores.items():
        if name != "accuracy":
            cells = "".join(f"{row[key]:10.3f}" for key in ("precision", "recall", "f1-score"))
            print(f"{name:20}{cells}{row['support']:10.0f}")
    print(f"{'accuracy':40}{scores['accuracy']:10.3f}{len(rows):10}")
    steps.write(SCORES, json.dumps(scores, indent=2, default=float).encode())


def predict(args: argparse.Namespace) -> None:
    saved = steps.load(SAVED)
    try:
        texts = [steps.read(file) for file in args.files]
    except OSError as error:
        raise SystemExit(f"Could not read {error.filename}: {error.strerror}.") from None
    table = vectors_for((word for text in texts for word in steps.tokenise(text)), saved["vectors"])
    answers = documents.classify(texts, saved["model"], table)
    for file, answer in zip(args.files, answers, strict=True):
        print(f"{answer}\t{file}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m models.document_classifier", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("train", help="fit the classifier and save it")
    steps.add_corpus_option(command)
    steps.add_vectors_option(command)
    command.add_argument("--test-size", type=float, default=0.1, help="default: 0.1")
    command.add_argument("--seed", type=int, default=0, help="of the split; default: 0")
    command.add_argument(
        "--hold-out-language", choices=steps.LANGUAGES, help="train without it, test on it alone"
    )
    commands.add_parser("evaluate", help="score the saved classifier")
    command = commands.add_parser("predict", help="print the category of each file")
    command.add_argument("files", type=Path, nargs="+", metavar="FILE")
    args = parser.parse_args()
    {"train": train, "evaluate": evaluate, "predict": predict}[args.command](args)


if __name__ == "__main__":
    main()
