"""Tasks 1 and 2. In the tables, a bar separates two tokens."""

import bpe
import pytest

from .helpers import as_counts, as_ids, as_pairs, pairs, rule, tokens

COUNTS = [
    rule("in every place", {"z|z|z|ip": 1, "z|ip": 1, "o": 1}, {"z|z": 2, "z|ip": 2}),
    rule("as often as the chunk occurs", {"o|n": 5, "n|o": 2}, {"o|n": 5, "n|o": 2}),
]
MERGED = [
    rule("everywhere, from left to right", "z|z|z|i|z|z", "z|z", "zz|z|i|zz"),
    rule("only that pair", "t|he|th|e|t", "th|e", "t|he|the|t"),
]
LEARNT = [
    rule("the commonest pair, again and again", "to\ntop\nstop", 3, ["t|o", "to|p", "s|top"]),
    rule("a repeated chunk counts each time", "we\nwe\nwe\nan\nant", 1, ["w|e"]),
    rule("a tie goes to the smallest pair", "me\nat\nus\nas\nhi", 3, ["a|s", "a|t", "h|i"]),
    rule("within chunks, with their spaces", "I. I. I. Ox", 1, [" |I"]),
    rule("no more than there are pairs", "ox", 5, ["o|x"]),
]
TOKENS = [
    rule("until none fits", ["m|a", "m|ma", "g|a"], "gammama", "ga|mma|ma"),
    rule("the earliest merge first", ["o|n", "t|o", "n|e", "to|n"], "tone", "t|on|e"),
    rule("never across chunks", ["o|!", "g|o"], "go!", "go|!"),
]
MERGES = pairs("h|i", " |hi")
# As in GPT-2's vocabulary, a byte's id is not its value.
VOCABULARY = [b" hi", b"hi", *(bytes([255 - number]) for number in range(256))]


@pytest.mark.item("bpe_train")
@pytest.mark.parametrize("chunks, counts", COUNTS)
def test_count_pairs(chunks, counts):
    """count_pairs counts the pairs."""
    result = bpe.count_pairs({tokens(chunk): n for chunk, n in chunks.items()})
    assert as_counts(result) == {tokens(pair): n for pair, n in counts.items()}


@pytest.mark.item("bpe_train")
@pytest.mark.parametrize("before, pair, after", MERGED)
def test_merge_pair(before, pair, after):
    """merge_pair joins a pair."""
    assert tuple(bpe.merge_pair(tokens(before), tokens(pair))) == tokens(after)


@pytest.mark.item("bpe_train")
@pytest.mark.parametrize("text, num_merges, merges", LEARNT)
def test_train_bpe(text, num_merges, merges):
    """train_bpe learns the merges."""
    assert as_pairs(bpe.train_bpe(text, num_merges)) == pairs(*merges)


@pytest.mark.item("bpe_train")
def test_train_on_bytes():
    """train_bpe starts from the bytes of UTF-8, not from characters."""
    assert as_pairs(bpe.train_bpe("ñ\nñu", 1)) == [(b"\xc3", b"\xb1")]


@pytest.mark.item("tokenizer")
@pytest.mark.parametrize("merges, text, expected", TOKENS)
def test_tokenize(merges, text, expected):
    """tokenize applies the merges."""
    assert tuple(bpe.Tokenizer(pairs(*merges)).tokenize(text)) == tokens(expected)


@pytest.mark.item("tokenizer")
def test_any_text():
    """tokenize takes any text, and loses no capital, space or unknown character."""
    tokenizer = bpe.Tokenizer(pairs("h|i"))
    assert list(tokenizer.tokenize("")) == []
    assert list(tokenizer.tokenize(" Ñ A\n")) == [b" ", b"\xc3", b"\x91", b" ", b"A", b"\n"]


@pytest.mark.item("tokenizer")
def test_encode():
    """encode gives each token's index in the vocabulary."""
    assert as_ids(bpe.Tokenizer(MERGES).encode("hi!")) == [256, 33]


@pytest.mark.item("tokenizer")
def test_decode():
    """decode puts the tokens together, with nothing between them."""
    assert bpe.Tokenizer(MERGES).decode([79, 104, 257, 33]) == "Oh hi!"


@pytest.mark.item("tokenizer")
def test_split_character():
    """decode reads a character whose bytes lie in several tokens."""
    assert bpe.Tokenizer(MERGES).decode([0xE2, 0x82, 0xAC]) == "€"


@pytest.mark.item("tokenizer")
def test_broken_character():
    """decode gives U+FFFD for bytes that are not UTF-8."""
    assert bpe.Tokenizer(MERGES).decode([0xE2]) == "\ufffd"


@pytest.mark.item("tokenizer")
def test_other_vocabulary():
    """encode and decode use the vocabulary that is given, whatever its order."""
    tokenizer = bpe.Tokenizer(MERGES, list(VOCABULARY))
    assert as_ids(tokenizer.encode("hi!")) == [1, 224]
    assert tokenizer.decode([1]) == "hi"
