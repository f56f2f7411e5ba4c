"""Reads GPT-2's published files. They are downloaded once, into Hugging Face's cache folder."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from weights import Block, Model

DEFAULT = "distilbert/distilgpt2"
END_OF_TEXT = b"<|endoftext|>"  # the token that stood between two documents in training


def find(source: str, name: str) -> Path:
    """Return one file of a model. `source` is a folder, or the model's name on Hugging Face."""
    if Path(source).is_dir():
        if not Path(source, name).is_file():
            raise SystemExit(f"The folder {source} has no {name}. See 'Set up' in README.md.")
        return Path(source, name)
    try:
        return Path(hf_hub_download(source, name))
    except (OSError, ValueError) as error:
        raise SystemExit(
            f"{source} is not a folder, and its {name} could not be downloaded: {error}\n"
            "To work without a network, see 'Set up' in README.md."
        ) from None


def load_tokens(source: str = DEFAULT) -> tuple[list[tuple[bytes, bytes]], list[bytes]]:
    """Return GPT-2's merges and its vocabulary, which are the arguments of your Tokenizer."""
    # The files write each byte as one visible character. Bytes that are not visible themselves,
    # such as the space, take the characters from 256 onwards.
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    invisible = [byte for byte in range(256) if byte not in visible]
    byte_of = {chr(byte): byte for byte in visible}
    byte_of |= {chr(256 + number): byte for number, byte in enumerate(invisible)}

    def as_bytes(token: str) -> bytes:
        return bytes(byte_of[character] for character in token)

    _version, *lines = find(source, "merges.txt").read_text("utf-8").splitlines()
    merges = [(as_bytes(left), as_bytes(right)) for left, right in map(str.split, lines)]
    ids = json.loads(find(source, "vocab.json").read_text("utf-8"))
    return merges, [as_bytes(token) for token in sorted(ids, key=ids.get)]


def load_model(source: str = DEFAULT) -> Model:
    """Return the weights of a GPT-2 model, as 32-bit floats."""
    config = json.loads(find(source, "config.json").read_text("utf-8"))
    if config.get("model_type") != "gpt2":
        raise SystemExit(f"{source} is not a GPT-2 model. Try {DEFAULT}.")
    stored = load_file(find(source, "model.safetensors"))
    arrays = {name.removeprefix("transformer."): array for name, array in stored.items()}
    return Model(
        token_embeddings=arrays["wte.weight"],
        position_embeddings=arrays["wpe.weight"],
        blocks=[_block(arrays, number, config["n_head"]) for number in range(config["n_layer"])],
        final_gain=arrays["ln_f.weight"],
        final_bias=arrays["ln_f.bias"],
    )


def _block(arrays: dict[str, np.ndarray], number: int, heads: int) -> Block:
    def layer(name: str) -> tuple[np.ndarray, np.ndarray]:
        return arrays[f"h.{number}.{name}.weight"], arrays[f"h.{number}.{name}.bias"]

    # The file keeps the weights of the queries, keys and values side by side, in one array.
    matrices, biases = layer("attn.c_attn")
    w_q, w_k, w_v = np.hsplit(matrices, 3)
    b_q, b_k, b_v = np.hsplit(biases, 3)
    return Block(
        heads,
        *layer("ln_1"),
        *(w_q, b_q, w_k, b_k, w_v, b_v),
        *layer("attn.c_proj"),
        *layer("ln_2"),
        *layer("mlp.c_fc"),
        *layer("mlp.c_proj"),
    )
