"""What the commands share: reading the corpus, and the slow steps, which are cached."""

import argparse
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import documents
import numpy as np
from tqdm import tqdm

from models.word_vectors import vectors_for

T = TypeVar("T")
OUTPUT = Path("output")
LANGUAGES = ["en", "fr", "es"]


class Corpus:
    """The files <category>/<language>/<name>.txt under a folder, in a fixed order."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names = sorted(p.relative_to(folder).as_posix() for p in folder.glob("*/*/*.txt"))
        if not self.names:
            raise SystemExit(f"There are no files like {folder}/<category>/<language>/<name>.txt.")
        self.labels = [name.split("/")[0] for name in self.names]
        self.languages = [name.split("/")[1] for name in self.names]

    def groups(self) -> list[str]:
        """Return each file's group. Translations share one, as do parts of one book or paper."""
        found = []
        for name in self.names:
            category, language, file = name.split("/")
            source = file.removesuffix(f"-{language}.txt")
            if category in ("PAN11", "Conference_papers"):
                source = re.sub(r"-\d+$", "", source)
            found.append(f"{category}/{source}")
        return found

    def tokens(self) -> list[list[str]]:
        def compute() -> list[list[str]]:
            names = tqdm(self.names, "Tokenising", disable=None)
            return [tokenise(read(self.folder / name)) for name in names]

        return self._cached("tokens", compute)

    def features(self, vectors_file: Path | None) -> np.ndarray:
        """Return the vector of each document, as the rows of a matrix."""

        def compute() -> np.ndarray:
            lists = self.tokens()
            table = vectors_for(chain.from_iterable(lists), vectors_file)
            rows = [documents.embed(each, table) for each in tqdm(lists, "Embedding", disable=None)]
            return np.array(rows, dtype=np.float32)

        return self._cached("features", compute, [vectors_file] if vectors_file else [])

    def _cached(self, step: str, compute: Callable[[], T], also: Iterable[Path] = ()) -> T:
        """Compute again only if your code, the stop words, the corpus or `also` has changed."""
        inputs = [*sorted(Path().glob("*.py")), *sorted(Path().glob("stopwords/*.txt")), *also]
        inputs += [self.folder / name for name in self.names]
        stamps = [(str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in inputs if p.exists()]
        key = hashlib.sha256(repr((stamps, list(also))).encode()).hexdigest()[:16]
        file = OUTPUT / "cache" / f"{step}-{key}.pickle"
        if file.exists():
            return load(file)
        result = compute()
        for stale in file.parent.glob(f"{step}-*"):
            stale.unlink()
        save(file, result)
        return result


def read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def tokenise(raw: str) -> list[str]:
    text = documents.clean(raw)
    words = documents.normalize(text, documents.detect_language(text))
    return [sys.intern(word) for word in words]  # one copy of each word saves much memory


def write(path: Path, content: bytes) -> None:
    """Write a file in one step, so that an interrupted run leaves no half-written file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)


def save(path: Path, value: object) -> None:
    write(path, pickle.dumps(value))


def load(path: Path) -> Any:
    if not path.exists():
        raise SystemExit(f"There is no {path} yet. Run this command with `train` first.")
    return pickle.loads(path.read_bytes())


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def add_corpus_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpus", type=Path, default=Path("corpus"), help="default: corpus")


def add_vectors_option(parser: argparse.ArgumentParser) -> None:
    about = "aligned word vectors to use in place of the multilingual model's"
    parser.add_argument("--vectors", type=Path, metavar="FILE.vec", help=about)
