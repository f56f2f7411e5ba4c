"""Write sample/: synthetic restaurant reviews, with no text from Yelp."""

from pathlib import Path
from random import Random

DISHES = ["lentil soup", "crêpe", "flatbread", "risotto", "stir-fry", "plum tart", "dumpling"]
# In these two tables, the first list is for label 0 (negative) and the second for label 1.
OPINIONS = [
    ["soggy", "lukewarm", "over-salted", "rubbery", "forgettable", "burnt", "watery"],
    ["fragrant", "superb", "well-seasoned", "silky", "generous", "delightful", "crisp"],
]
ENDINGS = [
    ["We won't return.", "What a let-down!", "Save your $12...", "1/5 from me.", "", ""],
    ["We'll be regulars.", "Bravo, kitchen!", "A steal at $9...", "5/5 from me.", "", ""],
]
TEMPLATES = [
    "Our {dish} arrived {a} and {b}.",
    "Tuesday's {dish}? {a}, {b}, truly {a}!",
    "My cousin called the {dish} {a} (I'd say {b}).",
    "One {a} {dish} & 2 {b} sides.",
]


def opinion(rng: Random, label: int) -> str:
    """Choose a word for the label, or sometimes for the other one, so that no model is perfect."""
    if rng.random() < 0.12:
        label = 1 - label
    return rng.choice(OPINIONS[label])


def line(rng: Random) -> str:
    label = 1 if rng.random() < 0.52 else 0
    a, b = opinion(rng, label), opinion(rng, label)
    text = rng.choice(TEMPLATES).format(dish=rng.choice(DISHES), a=a, b=b)
    text = f"{text} {rng.choice(ENDINGS[label])}".strip()
    return f"{text} \t {label} \r\n"


def main() -> None:
    rng = Random(1)
    for name, size in [("trainingSet.txt", 120), ("testSet.txt", 100)]:
        text = "".join(line(rng) for _ in range(size))
        (Path(__file__).parent / "sample" / name).write_bytes(text.encode())


if __name__ == "__main__":
    main()
