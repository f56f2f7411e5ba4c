import pytest

from autograder.harness import expect

from . import helpers
from .drawn import prose

pytestmark = pytest.mark.item("translate")


def long_sentence(rng, language, length):
    """Return one long sentence of this many words."""
    return helpers.stretched(prose(rng, language).replace(".", ","), length)


@pytest.mark.parametrize(
    ("codes", "pivot"), [(["en"], ()), (["es"], ("en",))], ids=["one-text", "another-pivot"]
)
def test_translations(work, seeded, codes, pivot):
    """A text goes from its own language to the pivot."""
    rng = seeded("translations")
    originals = [prose(rng, code) for code in codes]
    right = [helpers.toy(*pair, *pivot) for pair in zip(originals, codes, strict=True)]
    expect(helpers.translated(work, originals, *pivot)[0], right)


@pytest.mark.weight(2)
def test_places(work, seeded):
    """Each text's translation stands in its place."""
    rng, codes = seeded("places"), ["fr", "en", "fr", "fr", "en"]
    originals = [prose(rng, code) for code in codes]
    expect(helpers.into_spanish(work, originals), list(map(helpers.toy, originals, codes)))


@pytest.mark.weight(2)
def test_spanish_stays(work, seeded):
    """What is Spanish already is not translated."""
    rng = seeded("stays")
    spanish = [prose(rng, "es") + "\n", long_sentence(rng, "es", 130)]
    helpers.require_left_alone(work, spanish, prose(rng, "fr"))


def test_blanks_stay(work, seeded):
    """What is blank is not translated."""
    helpers.require_left_alone(work, ["\t ", "", ""], prose(seeded("blanks"), "en"))


@pytest.mark.weight(2)
def test_many_sentences(work, seeded):
    """A text of many sentences is sent in short pieces."""
    helpers.require_short_pieces(work, [helpers.stretched(prose(seeded("many"), "fr"), 310)])


@pytest.mark.weight(2)
def test_one_sentence(work, seeded):
    """A very long sentence is sent in short pieces."""
    rng = seeded("endless")
    helpers.require_short_pieces(work, [long_sentence(rng, "fr", size) for size in (101, 250)])


@pytest.mark.weight(2)
def test_nothing_is_lost(work, seeded):
    """Long texts are put together again, word for word."""
    rng = seeded("lost")
    originals = [long_sentence(rng, "fr", size) for size in (200, 100, rng.randint(101, 140))]
    answers = [text.split(" ") for text in helpers.into_spanish(work, originals)]
    expect(answers, [helpers.toy(text, "fr").split() for text in originals])


@pytest.mark.weight(2)
def test_calls(work, seeded):
    """All pieces of a language go in one call."""
    rng = seeded("calls")
    originals = [prose(rng, code) for code in ("fr", "en", "fr", "en")]
    helpers.require_one_call_each(work, [*originals, long_sentence(rng, "fr", 150)], ["en", "fr"])
