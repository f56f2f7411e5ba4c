"""hw6's reference beside `transformers`, on the real weights. Run with `make test-gpt2`."""

import re
import shlex
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, write
from test_hw6 import HANDOUT, HW6, bpe, command, decoding, explore, transformer, weights

pytestmark = pytest.mark.gpt2
pretrained = explore.pretrained
END = 50256
LANGUAGES = (HW6.folder / "languages.txt").read_text("utf-8")
PROMPTS = ["The best way to learn a language is", "In 1897, a café in Zürich"]
NOVEL = ROOT / "data/novels/train_data/train.txt"
needs_novel = pytest.mark.skipif(not NOVEL.exists(), reason="run `autograder data novels` first")


@pytest.fixture(scope="module", params=[pretrained.DEFAULT, "openai-community/gpt2"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def tokenizers(name):
    from tokenizers import Tokenizer

    theirs = Tokenizer.from_file(str(pretrained.find(name, "tokenizer.json")))
    return bpe.Tokenizer(*pretrained.load_tokens(name)), theirs


@pytest.fixture(scope="module")
def models(name):
    from transformers import AutoModelForCausalLM

    return pretrained.load_model(name), AutoModelForCausalLM.from_pretrained(name).requires_grad_(
        False
    )


def tensor(ids):
    import torch

    return torch.tensor([ids])


def generate(model, prompt, count, **options):
    ids = model.generate(
        tensor(prompt), max_new_tokens=count, do_sample=False, pad_token_id=END, **options
    )
    return ids[0, len(prompt) :].tolist()


def largest_difference(logits, model, ids):
    difference = np.abs(logits - model(tensor(ids)).logits[0].numpy()).max()
    print(f"The logits of {len(ids)} tokens differ by at most {difference:.1e} in {logits.dtype}.")
    return difference


def assert_same_ids(tokenizers, text):
    ours, theirs = tokenizers
    ids = ours.encode(text)
    assert ids == theirs.encode(text).ids
    assert ours.decode(ids) == text


def test_the_ids_of_prose_code_and_eight_languages(tokenizers):
    for text in HANDOUT, LANGUAGES, HW6.reference()["bpe.py"]:
        assert_same_ids(tokenizers, text)


@needs_novel
def test_the_ids_of_a_whole_novel(tokenizers):
    assert_same_ids(tokenizers, NOVEL.read_bytes().decode())


@settings(max_examples=1000, derandomize=True, database=None, deadline=None)
@given(text=st.text() | st.text("aesdtlm'S 1\t\r\n\x1c\x85\xa0\u2028é!"))
def test_the_ids_of_any_text(tokenizers, text):
    assert_same_ids(tokenizers, text)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(ids=st.lists(st.integers(0, 300) | st.integers(0, END)))
def test_the_text_of_any_ids(tokenizers, ids):
    ours, theirs = tokenizers
    assert ours.decode(ids) == theirs.decode(ids, skip_special_tokens=False)


@pytest.mark.parametrize("length", [40, 1024])
def test_the_logits(tokenizers, models, length):
    ours, theirs = models
    ids = tokenizers[0].encode(LANGUAGES * 3)[:length]
    found = transformer.forward(ids, ours)
    assert found.dtype == np.float32 and len(found) == length
    # Logits have a size of 100 or more, and rounding adds up along a long text.
    assert largest_difference(found, theirs, ids) < 1e-2


def test_with_64_bit_floats_no_difference_is_left(tokenizers, models):
    ours, theirs = models
    # NumPy then works with 64 bits from the first sum on.
    ours = replace(ours, token_embeddings=ours.token_embeddings.astype(float))
    ids = tokenizers[0].encode(LANGUAGES)[:256]
    assert largest_difference(transformer.forward(ids, ours), deepcopy(theirs).double(), ids) < 1e-9


def test_the_logits_and_the_cache_token_by_token(tokenizers, models):
    ours, theirs = models
    ids = tokenizers[0].encode(LANGUAGES)[:40]
    output, cache = theirs(tensor(ids), use_cache=True), weights.empty_cache(ours)
    for token, expected in zip(ids, output.logits[0].numpy(), strict=True):
        logits, cache = transformer.forward_step(token, ours, cache)
        np.testing.assert_allclose(logits, expected, rtol=0, atol=2e-3)
    for pair, layer in zip(cache, output.past_key_values.layers, strict=True):
        for found, by_head in zip(pair, (layer.keys, layer.values), strict=True):
            np.testing.assert_allclose(found, np.hstack(by_head[0].numpy()), atol=2e-4)


@pytest.mark.parametrize("use_cache", [True, False])
@pytest.mark.parametrize("text", PROMPTS)
def test_greedy_text(tokenizers, models, text, use_cache):
    ours, theirs = models
    prompt = tokenizers[0].encode(text)
    found, _ = decoding.beam_search(explore.NextLogits(ours, use_cache), prompt, 20, 1, END)
    assert found == generate(theirs, prompt, 20, use_cache=use_cache)


def test_beam_search(tokenizers, models):
    ours, theirs = models
    prompt = tokenizers[0].encode(PROMPTS[0])
    found, _ = decoding.beam_search(explore.NextLogits(ours, True), prompt, 12, 3, END)
    assert found == generate(theirs, prompt, 12, num_beams=3, length_penalty=0.0)


def test_temperature_and_nucleus(tokenizers, models):
    from transformers import TemperatureLogitsWarper, TopPLogitsWarper

    logits = explore.NextLogits(models[0], False)(tokenizers[0].encode(PROMPTS[1]))
    scores = TopPLogitsWarper(0.9)(None, TemperatureLogitsWarper(0.8)(None, tensor(list(logits))))
    found = decoding.nucleus(decoding.with_temperature(logits, 0.8), 0.9)
    np.testing.assert_allclose(found, scores.softmax(-1)[0].numpy(), rtol=1e-6)


def test_the_handout_shows_what_the_model_writes(tmp_path):
    write(tmp_path, HW6.given | HW6.reference())
    shown = re.search(r"python explore.py (write .*)\n\nIt should print:\n\n +(.*)", HANDOUT)
    assert command(tmp_path, *shlex.split(shown[1])).splitlines()[0] == shown[2]


@needs_novel
def test_the_figures_of_the_model_answers(tmp_path):
    write(tmp_path, HW6.given | HW6.reference() | {"novel.txt": NOVEL.read_bytes()})
    answers = HW6.reference()["answers.md"]
    printed = command(tmp_path, "surprisal")
    first_total = re.search(r"\(total\) +(\S+)", printed)[1]
    assert f"is {first_total} bits" in HANDOUT
    rows = re.findall(r"(?m)^(?:are|is|Z\S+|Van|Hels\S+) +(\S+) +(\S+)$", printed)
    figures = {figure for row in rows for figure in row} | set(printed.split()[-2:])
    assert figures == set(re.findall(r"\d+\.\d", answers.partition("## 3")[0]))
    counts = re.findall(r"(?m)^(\w+) +\d+ +\d+ +(\d+)$", command(tmp_path, "languages"))
    assert counts == re.findall(r"([A-Z]\w+) (?:takes )?(\d+)\b", answers.partition("## 3")[2])
