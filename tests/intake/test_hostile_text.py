"""Students' text is also read where no limit applies. A pattern that backtracks would take hours."""

import json

import pytest
from support import TOY

from autograder.course import Course
from autograder.harness.bans.reviews import UNREADABLE, ban_reviews
from autograder.harness.frontends.direction import as_html
from autograder.harness.notebook import exported_text, notebook_text
from autograder.intake.contents import Contents
from autograder.intake.matching import Matcher
from autograder.policy.work import text_to_mark
from autograder.reports.pairs import compare
from autograder.reports.similarity import Similarity

SHAPES = {
    "escapes": '"' + '\\"' * 400_000,
    "imports": "import " * 100_000,
    "spaces": " " * 900_000 + "x",
    "quotes": "'''\"\"\"" * 99_999,
    "brackets": "(\n" * 400_000,
    "sum": "x = " + "1+" * 400_000 + "1",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_read_to_the_end(shape):
    words, text = Course(TOY).assignment("words"), f"# Why\n!collections\n{SHAPES[shape]}\n"
    sources, item = {"words.py": text}, words.spec.items[1]
    assert "pass  # !collections" in exported_text(text)
    assert "pass  # !collections" in notebook_text(json.dumps({"cells": [{"source": text}]}))
    assert Matcher(words).match(Contents(files=sources | {"b.py": text})).files
    assert text_to_mark(item, sources, words.stub(item.file)).startswith("Why")
    similarity = Similarity({}, {})
    similarity.add("one", sources)
    shorter = {"words.py": text[:200_000]}
    assert compare(similarity, shorter, shorter).identical == ["words.py"]
    assert as_html(f"ک{text}ک").startswith("<bdi>")
    assert similarity.pairs() == []
    files = {"words.py": f"{text}# collections.Counter".encode()}
    assert ban_reviews(words.spec, [item], files, []) in ({}, {item.id: UNREADABLE})
