"""Hidden inputs. No word here is in a public check, or lies within another."""

from random import Random

from .accuracy_rules import Case
from .designs import Design, long_sentences
from .runs import Corpus

MENU = (
    "awful bacon bland burger chef clean coffee crispy curry dinner dirty friendly garlic greasy "
    "juicy lemon menu noodle onion patio pizza quick rude salty sushi table taco tender waffle"
)
WORDS = MENU.split()
NESTED = [("eat", "meatball"), ("tea", "steak"), ("old", "golden"), ("pot", "spotless")]
HIDDEN_DESIGNS = {
    "basic": Design("bc acd ad d abe", "b bd bc abe ab bde e ce", "acd be"),
    "absent": Design("ab cde e e bd", "bc d bce abd ace bc e ac", "de abc", "d", "1"),
    "prior": Design("be abe bce cde", "bcd bde be c de bcd abd d", "ace bd", "ade", "0"),
    "smoothing": Design("ce ace bd ab", "ce c ac cde cde cd bc", "abe cd", "abcd d", "01"),
    "mixed": Design("abc e ce bd abd", "bd ac ae b bc abd acd bc abc", "de abc", "abe abcde", "10"),
}


def plain_corpus(rng: Random) -> Corpus:
    """Each file has words that the other lacks, and the first words met are out of order."""
    drawn = rng.sample(WORDS, 12)
    known, new = sorted(drawn[:10], reverse=True), drawn[10:]
    train = [f"{known[i]} {known[i + 1]}" for i in range(0, 10, 2)]
    train += [" ".join(rng.sample(known, 3)) for _ in range(rng.randint(2, 4))]
    test = [" ".join([*rng.sample(known[:8], 2), new[i % 2]]) for i in range(rng.randint(4, 6))]
    first = rng.randrange(2)
    return Corpus(*([(s, (first + i) % 2) for i, s in enumerate(part)] for part in (train, test)))


def classifier_cases(rng: Random) -> dict[str, Case]:
    """No two share a test accuracy, so that a fixed answer fits one at most."""
    cases = {"long": Case(long_sentences(*rng.sample(WORDS, 2), rng.randint(2, 3)))}
    for name, design in HIDDEN_DESIGNS.items():
        size = rng.choice([8, 9]) if name == "basic" else 0
        for misses in rng.sample(range(1, 4), 3) + [4]:
            words = sorted(rng.sample(WORDS, 5))
            made = Case(design.corpus(words, misses, size, rng.random() < 0.5))
            if all(abs(made.right.test - other.right.test) > 0.021 for other in cases.values()):
                break
        cases[name] = made
    return cases
