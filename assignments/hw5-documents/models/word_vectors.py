"""Word vectors that are aligned across languages, from a pretrained model or a .vec file."""

from collections.abc import Iterable
from pathlib import Path

import documents
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers import Tokenizer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH = 10_000


def vectors_for(words: Iterable[str], file: Path | None) -> dict[str, np.ndarray]:
    """All the vectors in `file`, or without a file the model's vectors for `words`."""
    if file is None:
        return from_model(sorted(set(words)))
    if not file.is_file():
        raise SystemExit(f"There is no file of vectors at {file}.")
    return documents.read_vectors(file)


def from_model(words: list[str]) -> dict[str, np.ndarray]:
    """Average the model's input embeddings over each word's pieces. The network is not run."""
    try:
        pieces_file = hf_hub_download(MODEL, "tokenizer.json")
        weights_file = hf_hub_download(MODEL, "model.safetensors")
    except OSError as error:
        raise SystemExit(
            f"Could not download {MODEL}: {error}\nTo work offline, train with --vectors FILE.vec."
        ) from None
    tokenizer = Tokenizer.from_file(pieces_file)
    tokenizer.no_padding()
    unknown = tokenizer.token_to_id("<unk>")
    with safe_open(weights_file, "np") as weights:
        table = weights.get_tensor("embeddings.word_embeddings.weight")
    found = {}
    words = words or ["a"]  # `embed` needs one vector to learn the dimension from
    for start in range(0, len(words), BATCH):
        batch = words[start : start + BATCH]
        encoded = tokenizer.encode_batch_fast(batch, add_special_tokens=False)
        for word, pieces in zip(batch, encoded, strict=True):
            if ids := [piece for piece in pieces.ids if piece != unknown]:
                found[word] = table[ids].mean(axis=0)
    return found
