"""Writes a student's file with nothing written in it yet, from the names that the tests use."""

import ast
import builtins
import re

from autograder.harness.outline import FUNCTIONS, Outline, free_names, parse

UNWRITTEN = "(*args, **kwargs):\n{indent}    raise NotImplementedError\n"


def outline(module: str, solution: str, tests: list[str]) -> str:
    """Code with a stub for each name that the tests use from the student's module."""
    words = {word for text in tests for word in re.findall(r"\w+", text)}
    parts: dict[str, str] = {}
    body = parse(solution)
    for node in body:
        if isinstance(node, ast.ClassDef):
            methods = (member.name for member in node.body if isinstance(member, FUNCTIONS))
            named = [name for name in methods if name in words or name == "__init__"]
            if node.name in words or set(named) - {"__init__"}:
                members = "".join(_function(name, "    ") for name in dict.fromkeys(named))
                parts[node.name] = f"class {node.name}:\n{members or '    pass'}\n"
        elif isinstance(node, FUNCTIONS) and node.name in words:
            parts[node.name] = _function(node.name, "")
    in_solution = Outline(body).about
    for name in sorted({name for text in tests for name in _asked_for(module, text)}):
        if name not in parts:
            parts[name] = f"{name} = None\n" if name in in_solution else _function(name, "")
    return "\n\n".join(parts.values())


def _function(name: str, indent: str) -> str:
    return f"{indent}def {name}" + UNWRITTEN.format(indent=indent)


def _asked_for(module: str, test: str) -> set[str]:
    """The names that one file of tests takes from a module."""
    body = parse(test)
    nodes = [node for top in body for node in ast.walk(top)]
    stem = module.rpartition(".")[2]
    names, aliases = set(), {stem}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (node.module or "").rpartition(".")[2] == stem:
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.alias) and node.asname and node.name in (module, stem):
            aliases.add(node.asname)
    for node in nodes:
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in aliases | {module}:
            names.add(node.attr)
    if "*" in names:
        read = {name for node in body for name in free_names(node)}
        names |= read - Outline(body).about.keys() - vars(builtins).keys()
    return {name for name in names - {"*"} if not name.startswith("__")}
