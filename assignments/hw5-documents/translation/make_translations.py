"""Translate the corpus into one language. Stop at any time: the next run continues."""

import argparse
import re
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import documents
from models import corpus_steps as steps
from tqdm import tqdm

MARIAN = "Helsinki-NLP/opus-mt-{source}-{target}"
DOCUMENTS_AT_ONCE = 8  # the most work that an interruption can lose
SENTENCES_AT_ONCE = 16


@cache
def load_model(name: str) -> tuple[Any, Any]:
    try:
        import torch
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModelForSeq2SeqLM.from_pretrained(name)
    except ImportError as error:
        raise SystemExit(f"{error}. Run: pip install -r requirements-translation.txt") from None
    except (OSError, ValueError) as error:
        raise SystemExit(f"Could not load {name}: {error}\nChoose another with --model.") from None
    return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu")


def task_prefix(model: Any, source: str, target: str) -> str:
    """Return the instruction that T5 needs before each sentence. A MarianMT model needs none."""
    if model.config.model_type != "t5":
        return ""
    if (source, target) != ("en", "fr"):
        raise SystemExit("T5 translates only English to French: add --languages en --pivot fr.")
    return "translate English to French: "


class ModelTranslator:
    """A Hugging Face model as the `translator` that `documents.translate` calls."""

    def __init__(self, name: str, sources: list[str]) -> None:
        self.name, self.sources = name, sources

    def __call__(self, texts: list[str], source: str, target: str) -> list[str]:
        if source not in self.sources:  # a few documents are blank or in another language
            tqdm.write(f"Left {len(texts)} passage(s) untranslated: detected as {source!r}.")
            return list(texts)
        tokenizer, model = load_model(self.name.format(source=source, target=target))
        prefix = task_prefix(model, source, target)
        # These models were trained on single sentences, and skip parts of longer inputs.
        parts = [[s for s in re.split(r"(?<=[.!?])\s+", text) if s.strip()] for text in texts]
        # Sentences of similar length need little padding.
        waiting = iter(sorted(dict.fromkeys(s for part in parts for s in part), key=len))
        done: dict[str, str] = {}
        while batch := list(islice(waiting, SENTENCES_AT_ONCE)):
            prompts = [prefix + sentence for sentence in batch]
            inputs = tokenizer(prompts, return_tensors="pt", padding=True, truncation=True)
            longest = min(512, 2 * inputs["input_ids"].shape[1] + 10)
            ids = model.generate(**inputs.to(model.device), num_beams=1, max_length=longest)
            done.update(
                zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
            )
        return [" ".join(done[sentence] for sentence in part) for part in parts]


def translate_corpus(
    args: argparse.Namespace, translator: Callable[[list[str], str, str], list[str]]
) -> None:
    """Translate the files that are not done yet.

    Each keeps its path within the corpus, which shows its category, group and original language.
    """
    corpus, out = steps.Corpus(args.corpus), args.out or steps.OUTPUT / f"translated-{args.pivot}"
    pairs = zip(corpus.names, corpus.languages, strict=True)
    wanted = [name for name, language in pairs if language in args.languages]
    missing = [name for name in wanted if not (out / name).exists()]
    todo = missing[: args.limit]
    with tqdm(desc="Translating", total=len(todo), disable=None) as progress:
        for start in range(0, len(todo), DOCUMENTS_AT_ONCE):
            names = todo[start : start + DOCUMENTS_AT_ONCE]
            texts = [documents.clean(steps.read(corpus.folder / name)) for name in names]
            results = documents.translate(texts, translator, args.pivot)
            for name, result in zip(names, results, strict=True):
                steps.write(out / name, result.encode())
            progress.update(len(names))
    print(f"Wrote {len(todo)} documents to {out}; {len(missing) - len(todo)} remain.")


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m translation.make_translations", description=__doc__)
    steps.add_corpus_option(parser)
    parser.add_argument("--out", type=Path, help="default: output/translated-PIVOT")
    parser.add_argument("--pivot", choices=steps.LANGUAGES, default="es", help="default: es")
    parser.add_argument("--model", default=MARIAN, help=f"a name or a folder; default: {MARIAN}")
    parser.add_argument("--languages", nargs="+", choices=steps.LANGUAGES, default=steps.LANGUAGES)
    parser.add_argument("--limit", type=steps.positive, help="stop after this many documents")
    return parser.parse_args()


def main() -> None:
    args = options()
    try:
        translate_corpus(args, ModelTranslator(args.model, args.languages))
    except KeyboardInterrupt:
        raise SystemExit("Stopped. Run the same command again to continue.") from None


if __name__ == "__main__":
    main()
