"""What `autograder verify` cannot show about hw6: the handout's tables, laws, and explore.py."""

import json
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file
from support import ROOT, grade, write, write_class

from autograder.course import Course
from autograder.judge.reference_import import importable

HW6 = Course(ROOT).assignment("hw6-transformer")
HANDOUT = (HW6.folder / "README.md").read_text("utf-8")
quick = settings(max_examples=40, derandomize=True, database=None, deadline=None)

with importable(HW6):
    import bpe
    import decoding
    import explore
    import toys
    import transformer
    import weights


def table(heading):
    """The cells of the handout's table that has this column."""
    found = re.search(rf"\| {re.escape(heading)} \|.*\n\|[-:|]+\n((?:\|.*\n)+)", HANDOUT)
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in found[1].splitlines()]


def numbers(text):
    return [float(n.replace("∞", "inf")) for n in re.findall(r"-?(?:∞|\d+(?:\.\d+)?)", text)]


def spaced(tokens):
    return " ".join(token.decode().replace(" ", "_") for token in tokens)


def test_the_merges_by_hand():
    chunks = {bpe.single_bytes("banana"): 1, bpe.single_bytes(" band"): 2}
    merges = bpe.train_bpe("banana band band", 3)
    for (_, *shown, counts, merge), pair in zip(table("Counts"), merges, strict=True):
        assert shown == [f"`{spaced(chunk)}`" for chunk in chunks]
        listed = {name: int(n) for name, n in re.findall(r"`(.*?)` (\d)", counts)}
        assert listed == {spaced(p): n for p, n in bpe.count_pairs(chunks).items()}
        assert merge == f"`{spaced(pair)}`"
        chunks = {bpe.merge_pair(chunk, pair): n for chunk, n in chunks.items()}
    steps = [spaced(bpe.Tokenizer(merges[:n]).tokenize(" bandana")) for n in range(4)]
    assert "   ─▶   ".join(steps) in HANDOUT


def test_attention_by_hand():
    lines = re.search(r"    q = (\[\[1, 1, 1, 1.*\n.*)", HANDOUT)[1]
    q, k, v = np.reshape(numbers(lines), (2, 3, 4)).transpose(1, 0, 2)
    masked = np.where([[True, False], [True, True]], q @ k.T / 2, -np.inf)
    steps = (
        q @ k.T,
        q @ k.T / 2,
        masked,
        transformer.softmax(masked),
        transformer.attention(q, k, v),
    )
    shown = [numbers(" ".join(row[1:])) for row in table("Masked")]
    assert np.array(shown) == pytest.approx(np.hstack(steps), abs=5e-4)
    assert transformer.attention(q[1:], k, v)[0] == pytest.approx(shown[1][-4:], abs=5e-4)


def test_the_forward_pass_by_hand():
    model = toys.hand_model()
    for name in "token_embeddings", "position_embeddings":
        assert f"{name} = {getattr(model, name).astype(int).tolist()}" in HANDOUT
    (block,) = model.blocks
    x = model.token_embeddings[:2] + model.position_embeddings[:2]
    attended = x + transformer.self_attention(transformer.layer_norm(x, 1, 0), block)
    y = transformer.transformer_block(x, block)
    steps = x, attended, y, transformer.layer_norm(y, 1, 0), transformer.forward([0, 1], model)
    for (_, *rows), step in zip(table("Row 0"), steps, strict=True):
        assert np.array(list(map(numbers, rows))) == pytest.approx(step, abs=5e-3)


def test_beam_search_by_hand():
    chances = np.array([numbers(" ".join(row[1:])) for row in table("P(0)")])
    for width, *beams, score in table("Score of the best"):
        for steps, beam in enumerate(beams, 1):
            listed = [
                (json.loads(ids), float(p)) for ids, p in re.findall(r"(\[.*?\]) ([\d.]+)", beam)
            ]
            for ids, p in listed:
                assert chances[[0, *ids[:-1]], ids].prod() == pytest.approx(p)
            ids, found = decoding.beam_search(toys.Bigram(chances), [0], steps, int(width))
            assert ids == listed[0][0] and len(listed) == int(width)
        assert numbers(score) == pytest.approx([np.exp(found), found], abs=5e-5)


@quick
@given(st.text("ab é\n") | st.text(), st.integers(0, 20))
def test_any_text_comes_back(text, count):
    tokenizer = bpe.Tokenizer(bpe.train_bpe(text[::2] + text, count))
    assert tokenizer.decode(tokenizer.encode(text)) == text


@quick
@given(st.lists(st.integers(0, 4), min_size=1, max_size=8), st.sampled_from([1, 2, 3, 6]))
def test_the_cache_changes_no_logit(ids, heads):
    model = toys.random_model(sum(ids), heads=heads)
    cache = weights.empty_cache(model)
    for token, row in zip(ids, transformer.forward(ids, model), strict=True):
        logits, cache = transformer.forward_step(token, model, cache)
        assert logits == pytest.approx(row)


def test_a_beam_reads_each_token_once_and_old_caches_are_let_go(monkeypatch):
    model, calls, step = toys.random_model(0), Counter(), transformer.forward_step

    def counted(token, model, cache):
        calls[len(cache[0][0])] += 1
        return step(token, model, cache)

    monkeypatch.setattr(transformer, "forward_step", counted)
    cached, plain = explore.NextLogits(model, True), explore.NextLogits(model, False)
    ids, score = decoding.beam_search(cached, [1, 2], 5, 3)
    assert (ids, pytest.approx(score)) == decoding.beam_search(plain, [1, 2], 5, 3)
    assert calls == {0: 1, 1: 1, 2: 3, 3: 3, 4: 3, 5: 3}
    assert {len(seen) for seen in cached.caches} == {5, 6}


@pytest.mark.parametrize("before", [[], [1], [0, 1], [2, 2], [4, 4]])
def test_the_trigram_probabilities_add_up_to_one(before):
    trigram = explore.Trigram([0, 1, 2, 0, 1, 3, 0, 1, 2], 5)
    assert sum(2 ** -trigram.surprisal(before, token) for token in range(5)) == pytest.approx(1)


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """A finished handout, with a made-up model of single bytes in GPT-2's file formats."""
    folder = tmp_path_factory.mktemp("hw6")
    write(folder, HW6.given | HW6.reference() | {"novel.txt": "The keys are on the table. " * 3})
    invisible = iter(range(256, 512))
    letters = [
        chr(n) if chr(n).isprintable() and n != 32 else chr(next(invisible)) for n in range(256)
    ]
    vocabulary = {token: id for id, token in enumerate([*letters, "Ġt", "<|endoftext|>"])}
    config = {"model_type": "gpt2", "n_layer": 1, "n_head": 2}
    files = {"vocab.json": json.dumps(vocabulary), "config.json": json.dumps(config)}
    write(folder / "tiny", files | {"merges.txt": "#version: 0.2\nĠ t\n"})
    layers = {"ln_f": (4,), "h.0.ln_1": (4,), "h.0.ln_2": (4,), "h.0.attn.c_attn": (4, 12)}
    layers |= {"h.0.attn.c_proj": (4, 4), "h.0.mlp.c_fc": (4, 8), "h.0.mlp.c_proj": (8, 4)}
    shapes = {"wte.weight": (len(vocabulary), 4), "wpe.weight": (64, 4)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1]}
    rng = np.random.default_rng(0)
    arrays = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    save_file(arrays, folder / "tiny/model.safetensors")
    return folder


def command(folder, *arguments, status=0):
    line = [sys.executable, "-X", "utf8", "explore.py", *arguments]
    done = subprocess.run(line, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def test_the_commands_run_on_a_model_in_a_folder(solved):
    assert "With 30 merges: The| keys\n" in command(solved, "merges", "The keys")
    assert re.search(r"English +72 +72 +69\n", command(solved, "languages", "--model=tiny"))
    printed = command(solved, "surprisal", "--model=tiny", "The table é.")
    *words, total = (numbers(line[24:]) for line in printed.splitlines()[2:])
    assert len(words) == 4 and np.sum(words, axis=0) == pytest.approx(total, abs=0.25)
    options = "write", "--model=tiny", "Once", "--seed=0", "--tokens=8"
    cached, plain = command(solved, *options), command(solved, *options, "--no-cache")
    assert cached.startswith("Once") and "float64" not in cached
    assert cached.partition("tokens in")[0] == plain.partition("tokens in")[0]


@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--model=tiny", "--tokens=61"], "65 tokens, but the model has only 64"),
        (["--model=."], "has no merges.txt"),
        (["--temperature=0"], "--temperature must be above 0"),
    ],
)
def test_a_command_says_what_is_wrong(solved, options, complaint):
    assert complaint in command(solved, "write", "Once", *options, status=1)


RECOMPUTES = """
seen = []

def forward_step(token, model, cache):
    seen[len(cache[0][0]) :] = [token]
    grown = [(np.vstack([k, np.ones(k.shape[1])]), np.vstack([v, np.ones(v.shape[1])])) for k, v in cache]
    return forward(seen, model)[-1], grown
"""


def test_a_step_that_computes_the_past_again_earns_under_half(tmp_path):
    sources = HW6.reference()
    sources["transformer.py"] += RECOMPUTES
    source = write_class(tmp_path / "in", {"again": sources})
    row = grade(HW6.course, source, tmp_path / "out", id=HW6.id)["again"]
    assert float(row["kv_cache"]) < 5 and float(row["forward"]) == 15
