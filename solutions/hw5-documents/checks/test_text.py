import numpy as np
import pytest

from autograder.harness import attempt, expect, require

from .drawn import prose, words
from .helpers import case, detected, strings

WEIGHTS = {"a space for markup": 2}
CLEANING = {
    "tags": ('<DIV id="{3}">{0}</DIV> {1} <hr />{2}', "{0} {1} {2}"),
    "entities": ("{0}&ntilde; &quot;{1}&quot; &#231;{2}", '{0}ñ "{1}" ç{2}'),
    "hidden-tags": ("{0} &lt;ref&gt;{1}&lt;/ref&gt; {2}", "{0} {1} {2}"),
    "templates": ("{{{{{3}}}}}{0} {{{{{3}|a b}}}} {1} {{{{fr}}}}{2}", "{0} {1} {2}"),
    "addresses": ("https://example.org/{3}?q={3} {0} http://example.com/{3}.htm {1}", "{0} {1}"),
    "wiki": ("==={0}=== [[{1} |{2}]] [{3}]", "{0} {1} {2} {3}"),
    "a space for markup": ("{0}</b>{1}{{{{fr}}}}{2}={3}[{0}", "{0} {1} {2} {3} {0}"),
    "spaces": ("\n{0}\u00a0 {1}\t\t{2}\r\n", "{0} {1} {2}"),
    "keeps": ("¡Ñ{0}!  Œ{1}-{2} (7 < 80; 9 > 1), d'où?", "¡Ñ{0}! Œ{1}-{2} (7 < 80; 9 > 1), d'où?"),
}


@pytest.mark.item("clean")
@pytest.mark.parametrize("rule", [case(r, r, weight=WEIGHTS.get(r, 1)) for r in CLEANING])
def test_cleaning(work, seeded, rule):
    """Each kind of noise is removed from other words."""
    filling = words(seeded(rule), 4)
    before, after = (form.format(*filling) for form in CLEANING[rule])
    expect(work.module("documents").clean(before), after)


@pytest.mark.item("detect_language")
@pytest.mark.weight(2)
def test_plain_codes(work, seeded):
    """Other texts get a code with nothing beside it."""
    rng, module = seeded("codes"), work.module("documents")
    codes = rng.sample(["en", "fr", "es"], 3)
    answers = [module.detect_language(prose(rng, code)) for code in codes]
    is_plain = all(isinstance(answer, str) and len(answer) == 2 for answer in answers)
    require(is_plain and len(set(answers)) > 1, "Expected each text's two-letter code.", answers)


@pytest.mark.item("detect_language")
@pytest.mark.parametrize(
    "opening", [case("plain", ""), case("names", "José, Hélène, The Who. ", weight=2)]
)
def test_detection(work, seeded, opening):
    """Other texts get their languages."""
    rng = seeded("detect")
    codes = rng.sample(["en", "fr", "es"] * 2, 6)
    expect([detected(work, opening + prose(rng, code)) for code in codes], codes)


@pytest.mark.item("detect_language")
def test_no_language(work, seeded):
    """A blank text has a code of two letters, and later texts get their own."""
    rng = seeded("blank")
    for blank in (detected(work, ""), detected(work, " ")):
        require(isinstance(blank, str) and len(blank) == 2, "Expected a two-letter code.", blank)
    expect([detected(work, prose(rng, code)) for code in ("es", "fr")], ["es", "fr"])


TOKENS = {
    "case": ("É{0} {1}XY", "es", "é{0} {1}xy"),
    "letters": ("({0});{1}'{2} 1984 {3}_{4}7q.", "en", "{0} {1} {2} {3} {4} q"),
    "accents": ("{0}ç ü{1} {2}ñ{3}", "es", "{0}ç ü{1} {2}ñ{3}"),
    "repeats": ("{0} {1} {0} {2} {3} {1} {4} {3}", "fr", "{0} {1} {2} {3} {4}"),
    "english": ("Of {0} AND the {0}X {0}x", "en", "{0} {0}x"),
    "french": ("la {0} et {1} and les", "fr", "{0} {1} and"),
    "spanish": ("los {0} de the {1} el", "es", "{0} the {1}"),
    "other": ("and {0} et el", "it", "and {0} et el"),
}


@pytest.mark.item("normalize")
@pytest.mark.parametrize("rule", TOKENS)
def test_tokens(work, seeded, rule):
    """Each rule for tokens holds on other words."""
    filling, (before, code, after) = words(seeded(rule), 5), TOKENS[rule]
    answer = work.module("documents").normalize(before.format(*filling), code)
    expect(sorted(strings(answer, "tokens")), sorted(after.format(*filling).split()), "the tokens")


@pytest.mark.item("normalize")
@pytest.mark.weight(2)
def test_first_occurrences(work, seeded):
    """Other tokens keep the order of their first occurrences."""
    firsts = words(seeded("order"), 9)
    answer = work.module("documents").normalize(" ".join(firsts + firsts[::-1]), "es")
    expect(list(dict.fromkeys(strings(answer, "tokens"))), firsts)


def table(rng):
    size = rng.randint(4, 9)
    return {word: np.array([rng.uniform(-2, 2) for _ in range(size)]) for word in words(rng, 5)}


@pytest.mark.item("embed")
@pytest.mark.parametrize(
    ("known", "unknown"),
    [([0, 2, 3], 0), ([4], 3), ([1, 1, 2], 0), ([], 2), ([], 0)],
    ids=["three", "strangers", "twice", "only-strangers", "nothing"],
)
def test_mean_vector(work, seeded, reference, known, unknown):
    """Other tokens and vectors give their mean, or zeros."""
    lookup = table(seeded("embed"))
    given = ["strange"] * unknown + [list(lookup)[index] for index in known]
    right = reference("documents").embed(given, lookup)
    expect(work.module("documents").embed(given, lookup), right, abs=1e-5)


@pytest.mark.item("embed")
def test_table_survives(work, seeded):
    """Embedding leaves the table of vectors alone."""
    lookup = table(seeded("survives"))
    outcome = attempt(work.module("documents").embed, list(lookup), lookup)
    shape = next(iter(lookup.values())).shape
    require(np.shape(outcome.result()) == shape, "The vector has the wrong shape.", outcome.value)
    expect(outcome.args[1], lookup, "the table afterwards")
