"""Small changes to source code, which turn one solution into the work of many students."""

import ast
import random
from collections.abc import Iterable, Sequence

from autograder.authoring.mutants import mutants_of

Edits = Sequence[tuple[str, str]]  # one mistake: pairs of old text and new text


def edited(source: str, edits: Edits) -> str | None:
    """The source with a mistake in it, or None if an earlier mistake has changed that place."""
    for old, new in edits:
        if source.count(old) != 1:
            return None
        source = source.replace(old, new)
    return source


def small_mistakes_in(source: str, names: Iterable[str]) -> list[Edits]:
    """Generate small mistakes in the named functions. Each replaces one whole function."""
    lines = source.splitlines(keepends=True)
    mistakes: list[Edits] = []
    for function in _functions(source, names):
        first, last = function.lineno, function.end_lineno or function.lineno
        before, after = "".join(lines[: first - 1]), "".join(lines[last:])
        right = source.removeprefix(before).removesuffix(after)
        # Start below the signature, whose default values the handout gives.
        body = range(function.body[0].lineno, last + 1)
        for mutant in mutants_of("work.py", source, body):
            wrong = mutant.sources["work.py"].removeprefix(before).removesuffix(after)
            mistakes.append([(right, wrong)])
    return mistakes


def unwritten(source: str, names: Iterable[str]) -> str:
    """The source with the named functions as they were handed out."""
    lines = source.splitlines(keepends=True)
    for function in reversed(_functions(source, names)):
        first = function.body[1] if ast.get_docstring(function) else function.body[0]
        stub = " " * first.col_offset + "raise NotImplementedError\n"
        lines[first.lineno - 1 : function.end_lineno] = [stub]
    return "".join(lines)


def scratch_function(rng: random.Random) -> str:
    """A function that nothing calls. It makes a submission differ from all the others."""
    terms = " ".join(f"{rng.choice('+-*/')} {rng.randint(1, 999)}" for _ in range(12))
    return f"def scratch(x):\n    return x {terms}\n"


def _functions(source: str, names: Iterable[str]) -> list[ast.FunctionDef]:
    """The functions and methods with these names, in the order of the file."""
    wanted = set(names)
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return sorted((f for f in functions if f.name in wanted), key=lambda f: f.lineno)
