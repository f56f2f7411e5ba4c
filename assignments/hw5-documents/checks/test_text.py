import numpy as np
import pytest

from autograder.harness import attempt, expect, require

from .helpers import case, detected, strings

ENGLISH = "The old baker opens his shop very early. He sells fresh bread to the whole village."
FRENCH = "Le vieux boulanger ouvre sa boutique très tôt. Il vend du pain frais à tout le village."
SPANISH = "El viejo panadero abre su tienda muy temprano. Vende pan fresco a todos los vecinos."


@pytest.mark.item("clean")
@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        case("tags", '<p class="x">one</p> <p>two <br/>three</p>', "one two three"),
        case("entities", "caf&eacute; &amp; th&#233;", "café & thé"),
        case("hidden-tags", "one &lt;br&gt; two", "one two"),
        case("templates", "one {{cite|year=1999}} two {{ref}} three", "one two three"),
        case("addresses", "see http://example.org/a?b=c or https://example.org now", "see or now"),
        case("wiki", "== Life == in [[Paris | town]]", "Life in Paris town"),
        case("a space for markup", "a<br>b{{ref}}c|d", "a b c d", weight=2),
        case("spaces", "  one \t two\r\n\nthree\u00a0four ", "one two three four"),
        case("keeps", "¿Qué?  L'été 1999: 2 < 3, 5 > 4.", "¿Qué? L'été 1999: 2 < 3, 5 > 4."),
    ],
)
def test_clean(work, raw, cleaned):
    """Markup is removed, and the words and punctuation are kept."""
    expect(work.module("documents").clean(raw), cleaned)


@pytest.mark.item("detect_language")
@pytest.mark.weight(2)
def test_code_alone(work):
    """The result is the language's code, and nothing else."""
    detect = work.module("documents").detect_language
    expect([detect(ENGLISH), detect(FRENCH)], ["en", "fr"])


@pytest.mark.item("detect_language")
def test_three_languages(work):
    """English, French and Spanish are told apart."""
    expect([detected(work, text) for text in (ENGLISH, FRENCH, SPANISH)], ["en", "fr", "es"])


@pytest.mark.item("detect_language")
@pytest.mark.weight(2)
def test_foreign_names(work):
    """A foreign name does not decide the language."""
    texts = [f"Café Niño: {ENGLISH}", f"The Times: {FRENCH}", f"Le Monde: {SPANISH}"]
    expect([detected(work, text) for text in texts], ["en", "fr", "es"])


@pytest.mark.item("detect_language")
def test_blank_text(work):
    """An empty text gets some two-letter code, and does not disturb the next."""
    code = detected(work, "")
    require(isinstance(code, str) and len(code) == 2, "Expected a two-letter code.", code)
    expect([detected(work, FRENCH), detected(work, ENGLISH)], ["fr", "en"])


@pytest.mark.item("normalize")
@pytest.mark.parametrize(
    ("text", "language", "tokens"),
    [
        ("Big CAT", "en", ["big", "cat"]),
        (
            "bird,cat! dog-fish 42 hen_owl4x",
            "en",
            ["bird", "cat", "dog", "fish", "hen", "owl", "x"],
        ),
        ("château pequeñito", "fr", ["château", "pequeñito"]),
        ("dog cat dog owl ant cat bee", "en", ["dog", "cat", "owl", "ant", "bee"]),
        ("The cat and the Cat", "en", ["cat"]),
        ("le chat et the", "fr", ["chat", "the"]),
        ("el gato los and", "es", ["gato", "and"]),
        ("the hund le", "de", ["the", "hund", "le"]),
    ],
    ids=["case", "letters", "accents", "repeats", "english", "french", "spanish", "other"],
)
def test_normalize(work, text, language, tokens):
    """Tokens are runs of letters in lower case, without repeats or the language's stop words."""
    found = strings(work.module("documents").normalize(text, language), "tokens")
    if sorted(found) != sorted(tokens):  # only test_order_of_tokens tests the order
        expect(found, tokens)


@pytest.mark.item("normalize")
@pytest.mark.weight(2)
def test_order_of_tokens(work):
    """Tokens come in the order in which they first occur."""
    found = strings(work.module("documents").normalize("owl dog owl ant cat dog", "en"), "tokens")
    expect(list(dict.fromkeys(found)), ["owl", "dog", "ant", "cat"])


VECTORS = {
    "cat": np.array([1.0, 0, 2]),
    "dog": np.array([0.0, 3, 2]),
    "owl": np.array([5.0, 0, -1]),
}


@pytest.mark.item("embed")
@pytest.mark.parametrize(
    ("tokens", "vector"),
    [
        (["cat", "dog"], [0.5, 1.5, 2]),
        (["zzz", "owl", "yyy"], [5, 0, -1]),
        (["cat", "dog", "cat", "cat"], [0.75, 0.75, 2]),
        (["zzz"], [0, 0, 0]),
        ([], [0, 0, 0]),
    ],
    ids=["mean", "unknown", "repeats", "none-known", "empty"],
)
def test_embed(work, tokens, vector):
    """The result is the mean over the known tokens, or zeros."""
    expect(work.module("documents").embed(tokens, VECTORS), vector, abs=1e-5)


@pytest.mark.item("embed")
def test_vectors_are_not_changed(work):
    """The word vectors are the same afterwards."""
    call = attempt(work.module("documents").embed, ["cat", "owl"], VECTORS)
    require(np.shape(call.result()) == (3,), "Expected a vector of three numbers.", call.value)
    expect(call.args[1], VECTORS, "the word vectors after the call")
