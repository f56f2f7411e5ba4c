"""Remembers what checks do with the student's code, so that `try_it` can write it down.

This runs for every call of every check, so it puts nothing into words.
"""

import re
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from autograder.harness.checking.freezing import Named, frozen
from autograder.harness.checking.proxies import is_proxy
from autograder.harness.protocol.messages import Error

MAX_STEPS = 200  # that are kept of one object, and of one process
MAX_RESULTS = 8
NEXT = "next({0})"
STDIN = "The input"  # among the files of a script, what it reads from the keyboard


@dataclass(eq=False, slots=True)
class Step:
    """One line. Each {} of its template stands for one of its values."""

    number: int
    template: str
    values: list[Any]
    callee: str = ""  # the name of the function or method, if this is a call
    result: "Variable | None" = None  # what it assigns
    error: Error | None = None
    is_incidental: bool = False  # it sets or deletes a name, or fetches one without getting data
    times: int = 1  # a run of `next` calls is one step
    inputs: Mapping[str, str | bytes] | None = None  # the files, if this runs a script

    def names(self) -> list[str]:
        """The student's functions and classes that it calls or passes."""
        if not self.callee:
            return []
        names = [self.callee]
        for value in self.values:
            if type(value) is Variable and value.is_module:
                names.append(value.name.rpartition(".")[2])
        return names


@dataclass(eq=False, slots=True)
class History:
    """Steps in their order. Only the first and the latest ones are kept."""

    steps: list[Step] = field(default_factory=list)
    lost_until: int = 0  # the number of the last step that was dropped

    def add(self, step: Step) -> None:
        self.steps.append(step)
        if len(self.steps) > MAX_STEPS:
            self.lost_until = self.steps.pop(1).number  # the first one made the object


@dataclass(eq=False, slots=True)
class Variable(Named):
    """How a transcript refers to one of the student's objects, and the steps that shaped it."""

    history: History = field(default_factory=History)
    is_module: bool = False  # or a function or class of one
    owner: "Variable | None" = None  # where it was found
    is_known: bool = True  # whether a student can get hold of it by the name and the history


def literal(text: str) -> str:
    """Text that stands for itself in a step's template."""
    return text.replace("{", "{{").replace("}", "}}")


class Transcript:
    """The steps that the checks have taken with one student's code, and the names of objects."""

    def __init__(self) -> None:
        self.numbers = count(1)
        self.variables: dict[int, Variable] = {}  # by the id of the proxy
        self.begin({}, is_sharing=False)

    def begin(self, alive: Mapping[int, Any], is_sharing: bool) -> None:
        """Start a check. `alive` has the ids of the proxies that it inherits."""
        self.variables = {key: v for key, v in self.variables.items() if key in alive}
        for variable in self.variables.values():
            if variable.is_module:
                del variable.history.steps[1:]
        if not alive:
            self.calls = History()  # all that this process has been asked to do
            self.files: dict[str, Step] = {}  # the step that wrote each
            self.of_globals: dict[str, History] = defaultdict(History)  # they outlive their proxies
        self.is_sharing = is_sharing
        self.first_number = next(self.numbers)
        self.last: Step | None = None
        self.last_answered: Step | None = None  # the last call, or fetch of data
        self.results: deque[tuple[Step, Any]] = deque(maxlen=MAX_RESULTS)
        self.name_counts: dict[str, int] = {}
        self.inherited = {variable.name for variable in self.variables.values()}
        self.has_patches = False

    def step(self, template: str, *values: Any) -> Step:
        """Add a step, and return it."""
        self.last = Step(next(self.numbers), template, [self._kept(value) for value in values])
        return self.last

    def next_step(self, iterator: Any) -> Step:
        """The step for `next(iterator)`, which is the last one again if that was the same."""
        last = self.last
        is_same = last and last.template == NEXT and last.values == [self.variable(iterator)]
        if last and is_same and not last.result and not last.error:
            last.times += 1
            return last
        step = self.step(NEXT, iterator)
        self.note_effects(step)
        return step

    def variable(self, proxy: Any) -> Variable:
        """The variable for a proxy. A new one is made if it has none."""
        if id(proxy) not in self.variables:
            is_class = issubclass(type(proxy), type)
            name = proxy.__name__ if is_class else self._new_name(proxy)
            self.variables[id(proxy)] = Variable(name, is_known=False)
        return self.variables[id(proxy)]

    def name_module(self, proxy: Any, name: str, step: Step | None, is_known: bool = True) -> None:
        history = History([step] if step else [])
        self.variables[id(proxy)] = Variable(name, history, is_module=True, is_known=is_known)

    def name_attribute(self, proxy: Any, owner: Any, name: str) -> None:
        """Refer to an object by where it was found."""
        parent = self.variable(owner)
        is_module = parent.is_module and callable(proxy)
        self._name_part(proxy, parent, f"{parent.name}.{name}".lstrip("."), is_module)

    def note_effects(self, step: Step) -> None:
        """Add a step to the history of each object that it names and may have changed."""
        self.calls.add(step)
        histories = {v.history for v in step.values if type(v) is Variable and not v.is_module}
        for history in histories:
            history.add(step)

    def note_result(self, step: Step, value: Any) -> None:
        """Remember data that a step gave. New objects get a name, also in a short tuple or list."""
        is_short = type(value) in (tuple, list) and len(value) <= MAX_STEPS
        if is_proxy(value):
            if id(value) not in self.variables:
                self.variables[id(value)] = self._assign(step, value)
        elif is_short and value and (is_proxy(value[0]) or is_proxy(value[-1])):
            whole = self._assign(step, value)
            for index, part in enumerate(value):
                if is_proxy(part):
                    self._name_part(part, whole, f"{whole.name}[{index}]")
        else:
            if self.results and self.results[-1][0] is step:
                self.results.pop()
            self.results.append((step, self._kept(value)))

    def note_exhausted(self, step: Step) -> None:
        """Rewrite a run of `next` calls as `list(...)`, since it has reached the end."""
        step.template = "list({0})"
        if self.results and self.results[-1][0] is step:
            self.results.pop()

    def _kept(self, value: Any) -> Any:
        if is_proxy(value):
            return self.variable(value)
        # Either side may change a shared value later, and holding on to one slows every message.
        return frozen(value, self.variable) if self.is_sharing else value

    def _assign(self, step: Step, value: Any) -> Variable:
        step.result = Variable(self._new_name(value), History([step]))
        return step.result

    def _name_part(self, proxy: Any, owner: Variable, name: str, is_module: bool = False) -> None:
        """Name a part of an object. The part shares the history of the whole object."""
        known = self.variables.get(id(proxy))
        if known is None or not known.is_known:
            history = self.of_globals[name] if owner.is_module else owner.history
            self.variables[id(proxy)] = Variable(name, history, is_module, owner)

    def _new_name(self, value: Any) -> str:
        stem = "my_" + re.sub(r"\W", "", type(value).__name__[:40]).lower()
        while True:
            self.name_counts[stem] = number = self.name_counts.get(stem, 0) + 1
            name = stem if number == 1 else f"{stem}{number}"
            if name not in self.inherited:
                return name
