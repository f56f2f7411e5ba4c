"""Words and texts for the hidden checks."""

import random

# Any two sentences of a language are enough to detect it.
SENTENCES = {
    "en": [
        "The children were playing in the garden when the rain began.",
        "We have never seen such a beautiful house near the river.",
        "She wrote a long letter to her brother during the winter.",
        "Nobody knows why the teacher left the school that evening.",
        "They would like to buy the horse before the end of the year.",
    ],
    "fr": [
        "Les enfants jouaient dans le jardin quand la pluie a commencé.",
        "Nous n'avons jamais vu une aussi belle maison sur le fleuve.",
        "Elle a écrit une longue lettre à son frère pendant le voyage.",
        "Personne ne sait pourquoi le professeur est parti ce soir.",
        "Ils voudraient acheter le cheval avant la fin de cette année.",
    ],
    "es": [
        "Los niños jugaban en el jardín cuando empezó la lluvia.",
        "Nunca hemos visto una casa tan hermosa entre el lago y el río.",
        "Ella escribió una carta muy larga a su hermano durante el invierno.",
        "Nadie sabe por qué el maestro se fue de la escuela anoche.",
        "Ellos quieren comprar el caballo antes de que termine el año.",
    ],
}


def prose(rng: random.Random, language: str) -> str:
    return " ".join(rng.sample(SENTENCES[language], 3))


def words(rng: random.Random, count: int) -> list[str]:
    """Return different made-up words, in random order. None of them is a stop word."""
    syllables = [first + second for first in "bgkpvz" for second in "aiou"]
    return rng.sample([f"{a}{b}k" for a in syllables for b in syllables], count)


def themes(rng: random.Random, count: int, size: int) -> list[list[str]]:
    """Return `count` lists of `size` made-up words. No word is in two lists."""
    pool = words(rng, count * size)
    return [pool[start::count] for start in range(count)]
