"""Tells when a script may be right, but must be started in a way that the checks do not know."""

import ast
from difflib import SequenceMatcher

from autograder.harness.checking.results import ItemResult
from autograder.harness.outline import DEFINITIONS, FUNCTIONS
from autograder.harness.spec import Item
from autograder.judge.program import TOP_LEVEL, Key, Program
from autograder.judge.splices import Reference

READS_ARGUMENTS = {"argv", "argparse", "optparse", "getopt", "click", "typer", "fire"}
WRITES = {"open", "print", "write_text", "to_csv", "savetxt"}
MIN_STATEMENTS = 3  # of a file that does a part of the work


def why_undriven(item: Item, result: ItemResult, program: Program, reference: Reference) -> str:
    """Why a failing script's checks may never have reached its work. Empty if they did."""
    body = program.bodies.get(item.file, [])
    if other := _second_script(item, program, reference):
        return (
            f"{other} was handed in too, and nothing runs it. It may do this part of the work: "
            f"run it together with {item.file}."
        )
    if result.is_unwritten:
        return ""
    if guard := _misspelt_guard(body):
        return (
            f"Line {guard.lineno} of {item.file} tests `{ast.unparse(guard.test)}`, so the program "
            """never starts. Try it with `__name__ == "__main__"`."""
        )
    is_written = any(isinstance(node, FUNCTIONS) for node in body)
    if not result.share and is_written and not _calls_own_code(item.file, program):
        return f"Nothing in {item.file} calls its functions. Try it with a call at its end."
    errors = {problem.error.type for problem in result.problems if problem.error}
    own, usual = _names_in(body), _names_in(reference.program.bodies.get(item.file, []))
    has_stopped = not result.share or errors & {"SystemExit", "IndexError", "EOFError"}
    if has_stopped and own & READS_ARGUMENTS and not usual & READS_ARGUMENTS:
        return f"{item.file} reads command-line arguments, and got none. Run it by hand with them."
    if "EOFError" in errors and not result.share:
        return f"{item.file} waits for typed input, and got none. Run it by hand."
    return ""


def _misspelt_guard(body: list[ast.stmt]) -> ast.If | None:
    """An `if` that looks like `if __name__ == "__main__"`, but is not."""
    right = "__name__ == '__main__'"
    for node in body:
        if isinstance(node, ast.If) and isinstance(node.test, ast.Compare):
            text = ast.unparse(node.test)
            is_right = "__name__" in text and "'__main__'" in text
            if not is_right and SequenceMatcher(None, text.lower()[:100], right).ratio() > 0.7:
                return node
    return None


def _calls_own_code(file: str, program: Program) -> bool:
    """Whether a top-level statement of the file uses one of the student's functions or classes."""
    statements = [n for n in program.bodies[file] if not isinstance(n, DEFINITIONS)]
    names = _names_in([n for n in statements if not isinstance(n, ast.Import | ast.ImportFrom)])
    own = (k for k in program.definitions if program.function(k) or program.is_class(k))
    return any(key.short in names for key in own)


def _second_script(item: Item, program: Program, reference: Reference) -> str:
    """A program among the student's own files that no graded file imports."""
    graded = [*reference.spec.files, *reference.spec.given]
    imported = _names_in([node for body in program.bodies.values() for node in body])
    for file, body in program.bodies.items():
        module = file.removesuffix(".py").rpartition("/")[2]
        if file in graded or module in imported or module.startswith(("test", "conftest")):
            continue
        has_block = any(isinstance(node, ast.If | ast.For | ast.With) for node in body)
        runs_something = program.definitions[Key(file, TOP_LEVEL)] or has_block
        size = sum(isinstance(node, ast.stmt) for top in body for node in ast.walk(top))
        if runs_something and size >= MIN_STATEMENTS and _names_in(body) & WRITES:
            return file
    return ""


def _names_in(body: list[ast.stmt]) -> set[str]:
    """Every variable, attribute and imported module that these statements name."""
    names = set()
    for node in (inner for top in body for inner in ast.walk(top)):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.alias):
            names.update(node.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            names.update((node.module or "").split("."))
    return names
