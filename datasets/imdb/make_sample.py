"""Write sample/: synthetic reviews of films that do not exist, with no text from IMDb."""

import random
import re
from pathlib import Path

SIZES = {"train": 20, "test": 8}
RATINGS = {"pos": (7, 10), "neg": (1, 4)}
OPINIONS = {
    "pos": ["wonderful", "moving", "clever", "superb", "charming", "gripping", "fresh", "funny"],
    "neg": ["dull", "awful", "clumsy", "tedious", "lifeless", "silly", "stale", "confusing"],
}
VERDICTS = {
    "pos": ["I loved it.", "Go and see it!", "I would gladly watch it again.", "What a treat."],
    "neg": ["I hated it.", "Save your money!", "I would not watch it again.", "What a waste."],
}
PARTS = ["plot", "acting", "music", "ending", "script", "dialogue", "camera work", "villain"]
REMARKS = [
    "The {part} is {opinion}.",
    "I found the {part} {opinion}, and so did my {friend}.",
    "Rarely has the {part} of a {genre} been so {opinion}.",
    "From the first scene the {part} felt {opinion}.",
]
OPENINGS = [
    "I saw this {genre} with my {friend}.",
    "This is a {genre} about a lighthouse.",
    "My {friend} chose this {genre} last night.",
]
# Left out of the vocabulary, so that the reviews have unknown words.
UNKNOWN = {"lighthouse", "neighbour", "western"}


def review(label: str, rng: random.Random) -> str:
    other = "neg" if label == "pos" else "pos"
    friend = rng.choice(["sister", "father", "friend", "neighbour"])
    genre = rng.choice(["comedy", "thriller", "drama", "western"])
    sentences = [rng.choice(OPENINGS).format(friend=friend, genre=genre)]
    for part in rng.sample(PARTS, rng.randint(2, 4)):
        # Mixed feelings keep a classifier from being perfect.
        opinion = rng.choice(OPINIONS[label if rng.random() < 0.75 else other])
        remark = rng.choice(REMARKS)
        sentences.append(remark.format(part=part, opinion=opinion, friend=friend, genre=genre))
    text = " ".join(sentences)
    if rng.random() < 0.7:
        text += rng.choice([" ", "<br /><br />"]) + rng.choice(VERDICTS[label])
    return text


def main() -> None:
    sample = Path(__file__).with_name("sample")
    rng = random.Random(0)
    words = {"!"}  # like the real vocabulary, it has "br" but no full stop or comma
    for split, size in SIZES.items():
        for label, ratings in RATINGS.items():
            folder = sample / "sentiment_data" / split / label
            folder.mkdir(parents=True, exist_ok=True)
            for number in range(size):
                text = review(label, rng)
                (folder / f"{number}_{rng.randint(*ratings)}.txt").write_text(text, "utf-8")
                words.update(re.findall(r"\w+", text.lower()))
    (sample / "imdb.vocab").write_text("\n".join(sorted(words - UNKNOWN)), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
