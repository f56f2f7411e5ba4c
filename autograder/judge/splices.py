"""Cuts the reference into splices: pieces that can each replace one of a student's definitions."""

import ast
import copy
from functools import cache

from autograder.harness.outline import Outline
from autograder.harness.protocol.messages import Splice
from autograder.harness.protocol.sources import is_code
from autograder.harness.spec import Item, Spec, UsageError
from autograder.judge.program import CONSTRUCTORS, TOP_LEVEL, Key, Program

CARRIED = "reference_"  # marks a helper method, which must not replace the student's own


class Reference:
    """The solution, as far as retries need it. `stubs` are the files that students start from."""

    def __init__(self, spec: Spec, sources: dict[str, str], stubs: dict[str, str]) -> None:
        self.spec = spec
        self.program = Program({name: text for name, text in sources.items() if is_code(name)})
        self.stub = Program({name: text for name, text in stubs.items() if is_code(name)})
        self.outlines = {file: Outline(body) for file, body in self.program.bodies.items()}
        coded = [item for item in spec.all_items if not item.manual]
        self.owners = {Key(item.file, name): item for item in coded for name in item.defines}
        for key, item in self.owners.items():
            if key not in self.program.definitions:
                raise UsageError(
                    f"assignment.toml, item {item.id}: the reference does not define {key.name}. "
                    "Correct the name in `defines`, or add it to the reference."
                )
        self.scripts = {item.file for item in coded if not item.defines}
        self.splices_of = cache(self._splices_of)

    def item_of(self, key: Key) -> Item | None:
        """The item that a definition is written for, if it is one of the rubric's."""
        return self.owners.get(key) or self.owners.get(key.owner)

    def is_given(self, key: Key) -> bool:
        """Whether the handout has this definition, and no item asks for it."""
        is_definition = key in self.stub.definitions and key in self.program.definitions
        if key.file in self.scripts and not self.stub.is_import(key):
            return False  # students may rewrite all of a script
        return is_definition and not self.item_of(key) and key.name != TOP_LEVEL

    def splices_for(self, item: Item) -> list[Splice]:
        return [s for name in item.defines for s in self.splices_of(Key(item.file, name))]

    def _splices_of(self, key: Key) -> list[Splice]:
        """One definition with its imports and helpers, and nothing of any other item."""
        members = self.program.reach([key], lambda other: not self._is_helper(other))
        carried = sorted(m for m in members if m != m.owner and m != key and self._is_helper(m))
        renames = {member.short: _carried_name(member.short) for member in carried}
        return [self._splice(member, renames) for member in (*carried, key)]

    def _is_helper(self, key: Key) -> bool:
        """Whether only the reference has it. A member counts if students have its class."""
        is_own = key in self.program.definitions and key not in self.stub.definitions
        is_member = key != key.owner
        if is_member and (key.owner not in self.stub.definitions or key in self.program.attributes):
            return False
        return is_own and not self.item_of(key) and not key.short.endswith("__")

    def _splice(self, key: Key, renames: dict[str, str]) -> Splice:
        """The source of one definition, with what it needs from the top level of its file."""
        outline = self.outlines[key.file]
        # Classes are the student's, so that their objects fit each other.
        theirs = {other.owner.name for other in self.owners}
        theirs |= {k.name for k in self.stub.definitions if self.stub.is_class(k)}
        nodes = outline.reach(key.name, stop=theirs, members=False)
        own = outline.about[key.name]
        if key != key.owner:
            own = [node for node in own if node in self.program.definitions[key]]
            shell = ast.parse(f"class {key.owner.name}: pass").body[0]
            shell.body = own  # type: ignore[attr-defined]
            nodes = [*(node for node in nodes if node not in outline.owner), shell]
        renamed = (_Rename(renames).visit(copy.deepcopy(node)) for node in nodes)
        source = "\n".join(["from __future__ import annotations", *map(ast.unparse, renamed)])
        is_own_global = key == key.owner and not self.program.is_import(key)
        is_value = is_own_global and not isinstance(own[0], ast.FunctionDef | ast.ClassDef)
        name = key.name.removesuffix(key.short) + renames.get(key.short, key.short)
        joins_own = key.short in CONSTRUCTORS and not self.item_of(key)
        return Splice(key.file, name, source, lazy=is_value, joins_own=joins_own)


def _carried_name(name: str) -> str:
    return f"_{CARRIED}{name}"


class _Rename(ast.NodeTransformer):
    """Gives the reference's own methods and class constants new names."""

    def __init__(self, renames: dict[str, str]) -> None:
        self.renames = renames

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name):  # `self`, `cls`, the class or another instance
            node.attr = self.renames.get(node.attr, node.attr)
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        for member in node.body:
            if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
                member.name = self.renames.get(member.name, member.name)
            elif isinstance(member, ast.Assign | ast.AnnAssign):
                for inner in ast.walk(member):
                    if isinstance(inner, ast.Name):
                        inner.id = self.renames.get(inner.id, inner.id)
        return self.generic_visit(node)
