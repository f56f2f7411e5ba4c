"""Runs your code on real text and on GPT-2's real weights. Try `python explore.py --help`."""

import argparse
import math
import os
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

# On a busy machine NumPy's threads wait for each other, which is far slower than one thread.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import bpe
import decoding
import numpy as np
import pretrained
import transformer
from weights import Cache, Model, empty_cache

HERE = Path(__file__).parent
SENTENCES = [
    "The keys to the old cabinet are in my pocket.",
    "The keys to the old cabinet is in my pocket.",
    "Anna gave Zorblat a book, and Zorblat thanked her.",
    "I could see that Van Helsing was afraid.",
]


class NextLogits:
    """Makes your transformer into the function that your decoders call."""

    def __init__(self, model: Model, use_cache: bool) -> None:
        self.model = model
        self.use_cache = use_cache
        self.caches: dict[tuple[int, ...], Cache] = {}  # by the ids that each has seen
        self.has_float64 = False

    def __call__(self, ids: list[int]) -> np.ndarray:
        if self.use_cache:
            logits = self._from_cache(tuple(ids))
        else:
            logits = transformer.forward(list(ids), self.model)[-1]
        self.has_float64 = np.asarray(logits).dtype == np.float64
        return np.array(logits, dtype=float)

    def _from_cache(self, ids: tuple[int, ...]) -> np.ndarray:
        if ids[:-1] in self.caches:
            cache, unseen = self.caches[ids[:-1]], ids[-1:]
        else:
            cache, unseen = empty_cache(self.model), ids
        for token in unseen:
            logits, cache = transformer.forward_step(token, self.model, cache)
        # Beam search may continue several texts of the latest length, but no shorter one.
        self.caches = {seen: old for seen, old in self.caches.items() if len(seen) >= len(ids) - 1}
        self.caches[ids] = cache
        return logits


class Trigram:
    """A trigram model of GPT-2's tokens, with Witten-Bell smoothing."""

    def __init__(self, ids: list[int], vocabulary_size: int) -> None:
        self.vocabulary_size = vocabulary_size
        self.followers: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for position in range(2, len(ids)):
            for length in range(3):
                self.followers[tuple(ids[position - length : position])][ids[position]] += 1

    def surprisal(self, before: list[int], token: int) -> float:
        """Return the bits of a token. A context with many different followers is trusted less."""
        probability = 1 / self.vocabulary_size
        for context in (), tuple(before[-1:]), tuple(before[-2:]):
            if seen := self.followers.get(context):
                probability = (seen[token] + len(seen) * probability) / (seen.total() + len(seen))
        return -math.log2(probability)


def read_novel() -> str:
    return " ".join((HERE / "novel.txt").read_text("utf-8-sig").split())


def load_tokenizer(source: str) -> tuple[bpe.Tokenizer, int]:
    """Return your tokenizer with GPT-2's merges, and the id that ends a text."""
    learnt, vocabulary = pretrained.load_tokens(source)
    return bpe.Tokenizer(learnt, vocabulary), vocabulary.index(pretrained.END_OF_TEXT)


def shown(tokens: list[bytes]) -> str:
    """Return tokens with bars between them. A byte that is only part of a character is \\xNN."""
    return "|".join(token.decode("utf-8", "backslashreplace") for token in tokens)


def require_room(model: Model, length: int) -> None:
    limit = len(model.position_embeddings)
    if length > limit:
        raise SystemExit(
            f"That makes {length} tokens, but the model has only {limit} positions. "
            "Use a shorter text, or ask for fewer tokens."
        )


def merges(args: argparse.Namespace) -> None:
    """Learn 300 merges from the start of the novel, and cut a text with them (tasks 1 and 2)."""
    learnt = list(bpe.train_bpe(read_novel()[:100_000], 300))
    print("First merges:", *(f"[{shown(list(pair))}]" for pair in learnt[:10]))
    print("Last merges: ", *(f"[{shown(list(pair))}]" for pair in learnt[-10:]))
    for count in 0, 30, len(learnt):
        tokenizer = bpe.Tokenizer(learnt[:count])
        print(f"With {count} merges: {shown(tokenizer.tokenize(args.text))}")


def languages(args: argparse.Namespace) -> None:
    """Cut each line of languages.txt into GPT-2's tokens (task 2)."""
    tokenizer, _ = load_tokenizer(args.model)
    rows = [f"{'':<12}{'characters':>12}{'bytes':>8}{'tokens':>8}"]
    for line in (HERE / "languages.txt").read_text("utf-8-sig").splitlines():
        language, _, text = (part.strip() for part in line.partition(":"))
        if text:
            tokens = list(tokenizer.tokenize(text))
            print(f"{language}: {shown(tokens)}\n")
            rows.append(f"{language:<12}{len(text):>12}{len(text.encode()):>8}{len(tokens):>8}")
        elif language:
            raise SystemExit(f"In languages.txt, write {line!r} as 'Language: sentence'.")
    print(*rows, sep="\n")


def surprisal(args: argparse.Namespace) -> None:
    """Show the bits of each word under GPT-2 and under a trigram model (tasks 2 to 4)."""
    tokenizer, end = load_tokenizer(args.model)
    model = pretrained.load_model(args.model)
    trigram = Trigram(list(tokenizer.encode(read_novel())), len(model.token_embeddings))
    for sentence in args.sentences:
        ids = [end, *tokenizer.encode(sentence)]  # so that the first word is predicted too
        require_room(model, len(ids))
        logits = np.array(transformer.forward(ids, model), dtype=float)
        bits = []  # of each token after the first, under each of the two models
        for position, token in enumerate(ids[1:]):
            probability = transformer.softmax(logits[position])[token]
            bits.append([-math.log2(probability), trigram.surprisal(ids[: position + 1], token)])
        print(f"\n{'':<24}{'GPT-2':>8}{'trigram':>9}")
        start = 0
        for word in bpe.split_into_chunks(sentence):
            tokens = list(tokenizer.tokenize(word))
            print_bits(shown(tokens).strip(), bits[start : start + len(tokens)])
            start += len(tokens)
        print_bits("(total)", bits)


def print_bits(label: str, bits: list[list[float]]) -> None:
    print(f"{label:<24}{sum(row[0] for row in bits):>8.1f}{sum(row[1] for row in bits):>9.1f}")


def write(args: argparse.Namespace) -> None:
    """Let GPT-2 continue a prompt (tasks 2 to 6)."""
    if not (args.temperature > 0 and 0 < args.top_p <= 1):
        raise SystemExit("--temperature must be above 0, and --top-p above 0 and at most 1.")
    tokenizer, end = load_tokenizer(args.model)
    model = pretrained.load_model(args.model)
    prompt = list(tokenizer.encode(args.prompt)) or [end]
    require_room(model, len(prompt) + args.tokens)
    next_logits = NextLogits(model, use_cache=not args.no_cache)

    def with_progress(ids: list[int]) -> np.ndarray:
        print(".", end="", file=sys.stderr, flush=True)
        return next_logits(ids)

    start = time.perf_counter()
    if args.beam:
        new, _ = decoding.beam_search(with_progress, prompt, args.tokens, args.beam, end)
    else:
        rng = np.random.default_rng(args.seed)
        new = decoding.sample(
            with_progress, prompt, args.tokens, rng, args.temperature, args.top_p, end
        )
    new = list(new)
    print(file=sys.stderr)
    print(args.prompt + tokenizer.decode([token for token in new if token != end]))
    print(f"({len(new)} tokens in {time.perf_counter() - start:.1f} s)")
    if next_logits.has_float64:
        print("Your logits are float64, which is right but slow. See 'How long it takes'.")


def whole(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"give a whole number, {least} or more")
    return int(text)


def positive(text: str) -> int:
    return whole(text, least=1)


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Run your code on real text and real weights.")
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for run in merges, languages, surprisal, write:
        parsers[run] = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        parsers[run].set_defaults(run=run)
    for run in languages, surprisal, write:
        about = "a folder, or a name on Hugging Face such as openai-community/gpt2"
        parsers[run].add_argument("--model", default=pretrained.DEFAULT, help=about)
    parsers[merges].add_argument("text", nargs="?", default="The Count was nothing if not polite.")
    parsers[surprisal].add_argument("sentences", nargs="*", default=SENTENCES)
    option = parsers[write].add_argument
    option("prompt")
    option("--tokens", type=positive, default=30, help="the most to write (30)")
    option("--temperature", type=float, default=0.8, help="for sampling (0.8)")
    option("--top-p", type=float, default=0.9, help="for sampling (0.9)")
    option("--seed", type=whole, help="to get the same sample again")
    option("--beam", type=positive, help="use beam search of this width; 1 is greedy")
    option("--no-cache", action="store_true", help="use forward in place of forward_step")
    return parser.parse_args()


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = read_arguments()
    try:
        arguments.run(arguments)
    except NotImplementedError:
        raise SystemExit("This needs a task that is not written yet. Run: python test.py") from None
