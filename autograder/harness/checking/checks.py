"""Turns pytest's tests into checks: each gets an id, a title, a rubric item and a weight."""

from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pytest

from autograder.harness.spec import HOW_TO_DROP, Item, Spec, UsageError


@dataclass(eq=False)
class Check:
    id: str
    item: Item
    title: str
    hidden: bool
    weight: float
    node: pytest.Function


def as_checks(nodes: list[pytest.Item], spec: Spec, folders: list[Path]) -> list[Check]:
    """Describe these tests. `folders` has that of the public checks, and then any hidden one."""
    items = {item.id: item for item in spec.all_items if not item.manual}
    cases, checks = Counter[str](), []
    for node in nodes:
        assert isinstance(node, pytest.Function)
        hidden = not node.path.is_relative_to(folders[0])
        file = node.path.relative_to(folders[-1] if hidden else folders[0]).with_suffix("")
        classes = [parent.name for parent in node.listchain() if isinstance(parent, pytest.Class)]
        id = "::".join([file.as_posix(), *classes, node.originalname])
        id = f"hidden/{id}" if hidden else id
        description = node.function.__doc__ or node.originalname
        first_paragraph = description.split("\n\n")[0]
        title = " ".join(first_paragraph.split())
        if hasattr(node, "callspec"):
            cases[id] += 1
            id, label = f"{id}[{cases[id] - 1}]", case_label(node)
            title = f"{title} ({label})" if label else title
        item_id = _mark_value(node, "item", "")
        if item_id not in items:
            advice = f" There is none called {item_id}. {HOW_TO_DROP}" if item_id else ""
            raise UsageError(f"{id} needs @pytest.mark.item(...) with an automatic item.{advice}")
        for mark in node.iter_markers():
            if mark.name != "weight" and get_close_matches(mark.name, ["weight"], cutoff=0.8):
                raise UsageError(f"{id} has the mark {mark.name}. Spell it `weight`.")
        weight = _mark_value(node, "weight", 1)
        if type(weight) not in (int, float) or not 0 <= weight < float("inf"):
            raise UsageError(f"{id}: give @pytest.mark.weight(...) a number from 0 up.")
        checks.append(Check(id, items[item_id], title, hidden, weight, node))
    return checks


def _mark_value(node: pytest.Item, name: str, default: Any) -> Any:
    """The first argument of a test's mark, or `default` if it has no such mark."""
    mark = node.get_closest_marker(name)
    if not mark:
        return default
    values = [*mark.args, *mark.kwargs.values()]
    return values[0] if values else None


def case_label(node: pytest.Function) -> str:
    """What tells one case of a parametrised check from the others."""
    labels = []
    for mark in node.iter_markers("parametrize"):
        cases = mark.args[1] if len(mark.args) > 1 else mark.kwargs["argvalues"]
        if mark.kwargs.get("ids") or any(type(getattr(case, "id", 0)) is str for case in cases):
            return node.callspec.id
        first = parameter_names(mark)[0]
        value = node.callspec.params.get(first)
        if type(value) in (int, float, bool, str) and len(str(value)) < 30:
            labels.append(f"{first} {value}")
    return ", ".join(labels)


def parameter_names(mark: pytest.Mark) -> list[str]:
    """The names to which a `parametrize` mark gives values."""
    names = mark.args[0] if mark.args else mark.kwargs["argnames"]
    return names.replace(",", " ").split() if isinstance(names, str) else list(names)
