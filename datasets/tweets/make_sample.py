"""Write sample/: made-up tweets. The emoticon always shows the label, and the words often do."""

import json
import random
from pathlib import Path

CORPORA = Path(__file__).parent / "sample" / "nltk_data" / "corpora"
STOP_WORDS = """the a an this that my your our i you we it is are was were be has have and but or
because so very too not no of to in on at for with about after before between during again"""
TOPICS = "breakfast concert weekend homework train garden match holiday playlist meeting"
GLAD = "amazing lovely brilliant relaxing sunny perfect exciting delicious"
SAD = "awful boring cancelled disappointing rainy exhausting ruined delayed"
TEMPLATES = [
    "The {topic} was {mood} {face}",
    "@reader_{number} my {topic} is so {mood}! {face}",
    "Thinking about this {mood} {topic} again {face} https://example.org/{number}",
    "{face} Sooooo {mood}... #{topic}",
    "Waiting for the {topic}, and it is very {mood} {face}",
    "Anyone going to the {topic}? {face}",
]


def tweet(rng: random.Random, usual: str, unusual: str, faces: list[str]) -> str:
    template = rng.choice(TEMPLATES)
    topic = rng.choice(TOPICS.split())
    moods = usual if rng.random() < 0.75 else unusual
    mood = rng.choice(moods.split())
    return template.format(
        topic=topic, mood=mood, face=rng.choice(faces), number=rng.randrange(100)
    )


def write(name: str, lines: list[str]) -> None:
    (CORPORA / name).parent.mkdir(parents=True, exist_ok=True)
    (CORPORA / name).write_bytes("".join(f"{line}\n" for line in lines).encode())


def main() -> None:
    rng = random.Random(3)
    write("stopwords/english", STOP_WORDS.split())
    for name, usual, unusual, faces in [
        ("positive", GLAD, SAD, [":)", ":)", ":)", ":-)", ":D"]),
        ("negative", SAD, GLAD, [":(", ":(", ":(", ":(", ":-("]),
    ]:
        lines = [json.dumps({"text": tweet(rng, usual, unusual, faces)}) for _ in range(200)]
        write(f"twitter_samples/{name}_tweets.json", lines)


if __name__ == "__main__":
    main()
