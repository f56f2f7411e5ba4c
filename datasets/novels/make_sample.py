"""Write sample/: synthetic prose from a small grammar, with no text from the real novels."""

import random
import re
import textwrap
from pathlib import Path

GRAMMAR = {
    "sentence": "{clause}.|{clause}.|{time}, {clause}.|{clause}, {link} {clause}."
    '|{clause}; {clause}.|"{remark}," said {who}.|"{question}?" asked {who}.|"{cry}!"',
    "clause": "{who} {did} {object}|{who} {did} {object} {where}|{who} {moved} {where}"
    "|{who} {thought} that the {thing} was {quality}|the {thing} was {quality}"
    "|there was a {quality} {thing} {where}|{who} could not {do} {object}",
    "who": "I|I|she|he|we|{name}|{name}|the {person}",
    "object": "the {thing}|the {thing}|the {quality} {thing}|a {thing}|the {person}'s {thing}",
    "where": "in the {place}|near the {place}|behind the {place}|across the {quality} {place}",
    "remark": "I don't like the {thing}|We must {do} the {thing}|It is too {quality} here",
    "question": "Where is the {thing}|Did you {do} the {thing}|Who was that {where}",
    "cry": "Look at the {thing}|Come back|Listen|How {quality} it is",
    "time": "That night|At dawn|Before supper|After the storm|Once more|On the third day",
    "link": "and|and|but|because|while|although",
    "did": "found|opened|carried|watched|hid|touched|remembered|dropped|mended|burned",
    "do": "find|open|carry|hide|touch|forget|mend|burn",
    "moved": "waited|walked|stood|slept|sat alone|wandered|knelt",
    "thought": "knew|feared|said|believed|wrote",
    "person": "keeper|widow|doctor|ferryman|child|stranger",
    "thing": "lamp|letter|door|key|book|bell|candle|box|map|coat|mirror|clock|{rare_thing}",
    "place": "house|garden|tower|harbour|kitchen|chapel|cellar|marsh",
    "quality": "cold|dark|quiet|heavy|strange|small|broken|wet|pale|narrow",
}
# For each text: its length in characters, and the names and rare things that occur in it.
TEXTS = {
    "train_data/train.txt": (20_000, "Orla|Mr. Fenwick|Tobias", "sextant|kettle|ledger|thimble"),
    "eval_data/eval.txt": (6_000, "Isolde|Dr. Marrow|Tobias", "locket|kettle|harp"),
    "test_data/test.txt": (6_000, "Caspar|Mrs. Thorne|Orla", "compass|ledger|anvil"),
}
# Left out of the vocabulary, so that every text has unknown words.
UNKNOWN = {"sextant", "thimble", "harp", "anvil", "tobias", "ferryman", "knelt", "although"}


def expand(symbol: str, grammar: dict[str, str], rng: random.Random) -> str:
    choice = rng.choice(grammar[symbol].split("|"))
    return re.sub(r"\{(\w+)\}", lambda match: expand(match[1], grammar, rng), choice)


def prose(size: int, grammar: dict[str, str], rng: random.Random) -> str:
    text = "A SYNTHETIC STORY.\n"
    while len(text) < size:
        sentences = [expand("sentence", grammar, rng) for _ in range(rng.randint(2, 7))]
        paragraph = " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
        text += "\n" + textwrap.fill(paragraph, 72) + "\n"
    return text


def main() -> None:
    sample = Path(__file__).with_name("sample")
    words = {"``", "''"}  # what NLTK makes of double quotes
    for name, (size, names, rare_things) in TEXTS.items():
        text = prose(
            size, GRAMMAR | {"name": names, "rare_thing": rare_things}, random.Random(name)
        )
        (sample / name).parent.mkdir(parents=True, exist_ok=True)
        (sample / name).write_text(text, "utf-8-sig", newline="\r\n")
        words.update(re.findall(r"(?:mrs?|dr)\.|\w+(?=n't)|n't|'s|\w+|[.,;?!]", text.lower()))
    vocabulary = "".join(word + "\n" for word in sorted(words - UNKNOWN))
    (sample / "vocab.txt").write_text(vocabulary, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
