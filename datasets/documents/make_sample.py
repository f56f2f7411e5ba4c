"""Write sample/: short documents from templates, stop words and aligned word vectors."""

import random
import re
import shutil
from pathlib import Path

SAMPLE = Path(__file__).parent / "sample"
LANGUAGES = ("en", "fr", "es")
DIMENSIONS = 16

# Each entry is one noun in the three languages. The templates need masculine ones.
TOPICS = {
    "music": "record/disque/disco singer/chanteur/cantante rhythm/rythme/ritmo "
    "chorus/refrain/estribillo drummer/batteur/baterista concert/concert/concierto "
    "band/groupe/grupo piano/piano/piano composer/compositeur/compositor "
    "violin/violon/violín",
    "books": "book/livre/libro chapter/chapitre/capítulo character/personnage/personaje "
    "tale/conte/cuento reader/lecteur/lector narrator/narrateur/narrador "
    "poem/poème/poema title/titre/título dialogue/dialogue/diálogo price/prix/precio",
    "research": "model/modèle/modelo result/résultat/resultado system/système/sistema "
    "dictionary/dictionnaire/diccionario verb/verbe/verbo term/terme/término "
    "calculation/calcul/cálculo context/contexte/contexto threshold/seuil/umbral "
    "vocabulary/vocabulaire/vocabulario",
    "adventure": "knight/chevalier/caballero horse/cheval/caballo castle/château/castillo "
    "king/roi/rey sailor/marin/marinero treasure/trésor/tesoro ship/navire/barco "
    "servant/serviteur/criado thief/voleur/ladrón soldier/soldat/soldado",
    "places": "river/fleuve/río village/village/pueblo lake/lac/lago bridge/pont/puente "
    "harbour/port/puerto volcano/volcan/volcán desert/désert/desierto "
    "country/pays/país climate/climat/clima territory/territoire/territorio",
    "sport": "player/joueur/jugador stadium/stade/estadio championship/championnat/campeonato "
    "goal/but/gol match/match/partido tournament/tournoi/torneo ball/ballon/balón "
    "goalkeeper/gardien/portero trophy/trophée/trofeo winner/vainqueur/ganador",
}
TEMPLATES = {
    "APR": [
        "I love the {} and the {}.|J'adore le {} et le {}.|Adoro el {} y el {}.",
        "The {} is wonderful, but the {} is boring.|Le {} est merveilleux, mais le {} est "
        "ennuyeux.|El {} es maravilloso, pero el {} es aburrido.",
        "I recommend this {} for the {}!|Je recommande ce {} pour le {} !|"
        "¡Recomiendo este {} por el {}!",
    ],
    "Conference_papers": [
        "We evaluate the {} with a {}.|Nous évaluons le {} avec un {}.|"
        "Nosotros evaluamos el {} con un {}.",
        "This {} improves the {}.|Ce {} améliore le {}.|Este {} mejora el {}.",
        "We propose a {} for the {}.|Nous proposons un {} pour le {}.|"
        "Nosotros proponemos un {} para el {}.",
    ],
    "PAN11": [
        "The {} watched the {} in silence.|Le {} regardait le {} en silence.|"
        "El {} miraba el {} en silencio.",
        "But the {} was far from the {}.|Mais le {} était loin du {}.|"
        "Pero el {} estaba lejos del {}.",
        "A {} arrived with the {}.|Un {} arriva avec le {}.|Un {} llegó con el {}.",
    ],
    "Wikipedia": [
        "The {} is famous for the {}.|Le {} est célèbre pour le {}.|El {} es famoso por el {}.",
        "This {} is older than the {}.|Ce {} est plus ancien que le {}.|"
        "Este {} es más antiguo que el {}.",
        "The {} belongs to the {}.|Le {} appartient au {}.|El {} pertenece al {}.",
    ],
}
STOP_WORDS = {
    "en": "a an and are as at be but by for from he i in is it not of on or s she than that "
    "the they this to was we were with you",
    "fr": "à au aux avec c ce d dans de des du elle en est et était il j je l la le les mais ne "
    "nous on ou par pas plus pour qu que qui sont sur un une vous",
    "es": "a al como con de del el ella en es esta estaba este la las lo los más no nosotros o "
    "para pero por que se son su un una y yo",
}
# Each row has a category, a pattern for file names, the topics, the number of source documents,
# and the languages in which those documents exist. Topics and languages are used in turn.
PLAN = [
    ("APR", "apr-music-{}", ["music"], 16, ["en", "fr"]),
    ("APR", "apr-book-{}", ["books"], 16, ["en", "fr"]),
    ("Conference_papers", "article-{}-{}", ["research"], 12, ["en fr", "en", "fr"]),
    ("PAN11", "pan-{}-{}", ["adventure"], 16, ["en", "es"]),
    ("Wikipedia", "{}", ["places", "sport"], 45, ["en fr", "es", "en fr", "es", "fr"]),
]
LEFTOVER_MARKUP = ["<br />", "&nbsp;", "{{ref}}", "http://example.org/page"]


def write(name: str, text: str) -> None:
    (SAMPLE / name).parent.mkdir(parents=True, exist_ok=True)
    (SAMPLE / name).write_bytes(text.encode())


def versions(rng: random.Random, category: str, topic: str) -> dict[str, str]:
    """Return one new document in all three languages."""
    sentences: dict[str, list[str]] = {language: [] for language in LANGUAGES}
    for template in rng.choices(TEMPLATES[category], k=rng.randint(4, 6)):
        nouns = [entry.split("/") for entry in rng.sample(TOPICS[topic].split(), 2)]
        for language, form, *words in zip(LANGUAGES, template.split("|"), *nouns, strict=True):
            sentences[language].append(form.format(*words))
    markup = f"\n\n{rng.choice(LEFTOVER_MARKUP)}" if category == "Wikipedia" else ""
    return {language: " ".join(parts) + markup + "\n" for language, parts in sentences.items()}


def content_words(template: str) -> list[list[str]]:
    """Return each word of a template that is not a stop word, in the three languages."""
    by_language = []
    for language, sentence in zip(LANGUAGES, template.lower().split("|"), strict=True):
        stop_words = STOP_WORDS[language].split()
        by_language.append([w for w in re.findall(r"\w+", sentence) if w not in stop_words])
    return [list(translations) for translations in zip(*by_language, strict=True)]


def vectors(rng: random.Random) -> dict[str, list[float]]:
    """Return word vectors in which translations are close, as are words of one topic or style."""

    def near(centre: list[float], spread: float) -> list[float]:
        return [value + rng.uniform(-spread, spread) for value in centre]

    nouns = [[entry.split("/") for entry in topic.split()] for topic in TOPICS.values()]
    styles = [
        [words for template in templates for words in content_words(template)]
        for templates in TEMPLATES.values()
    ]
    table: dict[str, list[float]] = {}
    for family in nouns + styles:
        centre = near([0.0] * DIMENSIONS, 1.0 if family in nouns else 0.4)
        for translations in family:
            meaning = near(centre, 0.4)
            table |= {word: near(meaning, 0.05) for word in translations}
    return table


def main() -> None:
    rng = random.Random(5)
    shutil.rmtree(SAMPLE, ignore_errors=True)
    for category, pattern, topics, sources, languages in PLAN:
        for source in range(sources):
            for passage in range(pattern.count("{}")):  # a name with two numbers has two passages
                texts = versions(rng, category, topics[source % len(topics)])
                for language in languages[source % len(languages)].split():
                    name = f"{pattern.format(source, passage)}-{language}.txt"
                    write(f"documents/{category}/{language}/{name}", texts[language])
    for language, words in STOP_WORDS.items():
        write(f"stopwords/{language}.txt", "\n".join(words.split()) + "\n")
    rows = [
        " ".join([word, *(f"{value:.3f}" for value in vector)])
        for word, vector in vectors(rng).items()
    ]
    write("documents/vectors.vec", "\n".join([f"{len(rows)} {DIMENSIONS}", *rows]) + "\n")


if __name__ == "__main__":
    main()
