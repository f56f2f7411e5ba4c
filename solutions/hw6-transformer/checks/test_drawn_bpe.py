"""Tasks 1 and 2 on drawn letters. In the tables, A to H stand for them, in alphabetical order.

Z stands for a Cyrillic letter.
"""

import string

import bpe
import pytest

from .helpers import as_counts, as_ids, as_pairs, pairs, rule, tokens
from .stand_ins import with_right_parts

CORPORA = [
    rule("the commonest pair, again and again", "CD\n" * 5 + "CDA\nBCDA\nBCDAE\nEFA", 3, weight=7),
    rule("a tie goes to the smallest pair", "EF\nBD\nHA\nBC\nCA\nGE", 4, weight=3),
    rule("bytes, within chunks", "D,Z D,Z D,Z D,Z AB", 2, weight=5),
    rule("no more than there are pairs", "FC", 4, weight=2),
]
TEXTS = [
    rule("until none fits", ["B|C", "D|E", "BC|DE", "A|BCDE"], "ABCDEFBC", weight=8),
    rule("the earliest merge first", ["C|D", "B|C", "D|E", "BC|D"], "ABCDE", weight=5),
    rule("any text, within chunks", ["B|?", "7|A", " |Q"], "7AB?  QZ\t\r\n", weight=4),
]


@pytest.fixture(scope="module")
def solution(reference):
    return reference("bpe")


@pytest.fixture(scope="module")
def spell(seeded, foreign):
    """Puts the drawn letters into a text."""
    letters = sorted(seeded("letters").sample(string.ascii_lowercase, 8))
    table = str.maketrans("ABCDEFGHZ", "".join(letters) + foreign[0])
    return lambda form: form.translate(table)


@pytest.fixture(scope="module")
def foreign(seeded):
    """A Cyrillic letter, a Chinese character and an emoji: two, three and four bytes."""
    rng = seeded("foreign")
    return "".join(chr(first + rng.randrange(32)) for first in (0x430, 0x4E00, 0x1F600))


@pytest.fixture
def merges(spell):
    return pairs(spell("A|B"), spell("C|D"), spell(" |AB"))


@pytest.fixture
def shuffled(solution, seeded, merges):
    vocabulary = solution.make_vocabulary(merges)
    seeded("vocabulary").shuffle(vocabulary)
    return vocabulary


@pytest.mark.item("bpe_train")
class TestTraining:
    @pytest.mark.weight(6)
    def test_count_pairs(self, solution, spell):
        """count_pairs counts the pairs of other chunks."""
        forms = {"A|BC|D|E": 4, "F": 9, "G|G|G|D|E|G|G": 3}
        chunks = {tokens(spell(form)): frequency for form, frequency in forms.items()}
        right = solution.count_pairs(chunks)
        assert as_counts(bpe.count_pairs(chunks)) == right

    @pytest.mark.weight(5)
    def test_merge_pair(self, solution, spell):
        """merge_pair joins another pair."""
        chunk, pair = pairs(spell("AB|AB|AB|A|BAB|AB|AB|C"), spell("AB|AB"))
        assert tuple(bpe.merge_pair(chunk, pair)) == solution.merge_pair(chunk, pair)

    @pytest.mark.parametrize("form, count", CORPORA)
    @with_right_parts(bpe, "count_pairs", "merge_pair")
    def test_train_bpe(self, solution, spell, form, count):
        """train_bpe learns the merges of another text."""
        text = spell(form)
        assert as_pairs(bpe.train_bpe(text, count)) == solution.train_bpe(text, count)


@pytest.mark.item("tokenizer")
class TestTokenizer:
    @pytest.mark.parametrize("learnt, form", TEXTS)
    def test_tokenize(self, solution, spell, learnt, form):
        """tokenize applies other merges."""
        merges, text = pairs(*map(spell, learnt)), spell(form)
        right = solution.Tokenizer(merges).tokenize(text)
        assert list(bpe.Tokenizer(merges).tokenize(text)) == right

    @pytest.mark.weight(5)
    def test_encode(self, solution, spell, merges, shuffled):
        """encode looks other tokens up in a vocabulary of any order."""
        right = solution.Tokenizer(merges, shuffled).encode(spell("CDE"))
        assert as_ids(bpe.Tokenizer(merges, shuffled).encode(spell("CDE"))) == right

    @pytest.mark.weight(5)
    def test_decode(self, spell, merges):
        """decode puts other tokens together, and keeps their spaces."""
        assert bpe.Tokenizer(merges).decode([258, 257, 32, 10]) == spell(" ABCD \n")

    @pytest.mark.weight(4)
    def test_decode_any_bytes(self, merges, foreign):
        """decode reads characters of several tokens, and gives U+FFFD for a stray byte."""
        assert bpe.Tokenizer(merges).decode([0x80, *foreign.encode()]) == "\ufffd" + foreign
