"""Tells whether a check may run some text as code, as it does with `eval` and `exec`.

The text may be an answer that student code has returned. It must not do anything in the judge.
"""

import ast
import builtins
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from autograder.harness.checking.proxies import is_proxy
from autograder.harness.protocol.salvage import UNPARSABLE

MAX_LENGTH = 100_000
HARMLESS_FUNCTIONS = {"abs", "len", "max", "min", "round", "set", "sum", "int", "float", "str"}
HARMLESS_TYPES = (int, float, complex, bool, str, type(None))
HARMLESS_NODES = (
    *(ast.Expression, ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Subscript),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Slice, ast.Call, ast.keyword),
    *(ast.Name, ast.Load, ast.operator, ast.unaryop, ast.boolop, ast.cmpop),
)


def is_safe_to_run(source: Any, check: FrameType) -> bool:
    """Whether the text is written in the check itself, or is a formula of harmless names."""
    if not isinstance(source, str | bytes) or len(source) > MAX_LENGTH:
        return False
    text = (source if isinstance(source, str) else source.decode(errors="replace")).strip()
    if text in _strings_in(check.f_code):
        return True
    try:
        nodes = list(ast.walk(ast.parse(text, mode="eval")))
    except UNPARSABLE:
        return False
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    is_formula = all(isinstance(node, HARMLESS_NODES) for node in nodes)
    return is_formula and all(_is_harmless(name, check) for name in names)


def _is_harmless(name: str, check: FrameType) -> bool:
    """Whether a name stands for plain data, a student's object or a harmless built-in."""
    for names in (check.f_locals, check.f_globals):
        if name in names:
            return is_proxy(names[name]) or type(names[name]) in HARMLESS_TYPES
    return name in HARMLESS_FUNCTIONS or not hasattr(builtins, name)


def _strings_in(code: CodeType) -> Iterator[str]:
    for constant in code.co_consts:
        parts = constant if isinstance(constant, tuple | frozenset) else (constant,)
        yield from (part.strip() for part in parts if isinstance(part, str))
