"""Carries out what a check does with a proxy, and notes it in the transcript."""

from types import FrameType
from typing import TYPE_CHECKING, Any

from autograder.harness.checking import equality
from autograder.harness.checking.calls import Call
from autograder.harness.checking.check_files import readable
from autograder.harness.checking.link import JudgeLink, resolved
from autograder.harness.checking.proxies import is_dunder, is_proxy
from autograder.harness.checking.transcript import Step, literal
from autograder.harness.protocol.classes import ARITHMETIC, ORDERINGS, finished_await

if TYPE_CHECKING:
    from autograder.harness.checking.session import Session

_SYMBOLS = {
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "add": "+", "sub": "-"},
    **{"mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"},
    **{"and": "&", "or": "|", "xor": "^"},
}
_FUNCTIONS = "len bool str int float abs iter reversed"
# How a transcript writes a special method. Those that are not here are left out of it.
TEMPLATES = {
    **{f"__{name}__": f"{{0}} {symbol} {{1}}" for name, symbol in _SYMBOLS.items()},
    **{f"__r{name}__": f"{{1}} {symbol} {{0}}" for name, symbol in _SYMBOLS.items()},
    **{f"__i{name}__": f"{{0}} {symbol}= {{1}}" for name, symbol in _SYMBOLS.items()},
    **{f"__{name}__": f"{name}({{0}})" for name in _FUNCTIONS.split()},
    **{"__getitem__": "{0}[{1}]", "__setitem__": "{0}[{1}] = {2}", "__delitem__": "del {0}[{1}]"},
    **{"__contains__": "{1} in {0}", "__neg__": "-{0}"},
}
CHANGING_METHODS = {"__setitem__", "__delitem__"} | {f"__i{name}__" for name in _SYMBOLS}
# With these, an object that is given the expected value could make any comparison come out right.
DECIDING = ARITHMETIC | ORDERINGS | {"__bool__"}
WORDS = {"__bool__": "a truth test", "__eq__": "a comparison of two of its objects"}


class ProxyHandler:
    """The handler of the proxies of one process."""

    def __init__(self, session: "Session", link: JudgeLink) -> None:
        self.session = session
        self.link = link
        self.transcript = session.transcript
        # The functions and classes of the rubric are fetched once. Only a check replaces them.
        items = session.workspace.spec.items
        self.defined = {name.partition(".")[0] for item in items for name in item.defines}
        self.definitions: dict[tuple[int, str], Any] = {}

    def get(self, target: Any, name: str) -> Any:
        if is_dunder(name):  # pytest asks for these when it explains a failure
            return self.request_unrecorded("get", target, name)
        self.session.state.used_names.add(name)
        if (known := self.definitions.get((id(target), name))) is not None:
            self.session.use_count += 1
            return known
        step = self.transcript.step(f"{{}}.{literal(name)}", target)
        value = self._incidental(step, "get", (target, name))
        if not is_proxy(value):
            self.session.state.last_value = value
            self._note_outcome(step, Call(value, None, "", ()))
        else:
            self.transcript.name_attribute(value, target, name)
            is_of_a_module = any(target is module for module in self.session.modules.values())
            if is_of_a_module and name in self.defined and callable(value):
                self.definitions[id(target), name] = value
        return value

    def set(self, target: Any, name: str, value: Any) -> None:
        step = self.transcript.step(f"{{}}.{literal(name)} = {{}}", target, value)
        self.transcript.note_effects(step)
        if (variable := self.transcript.variable(target)).is_module:
            variable.history.add(step)
        self.definitions.pop((id(target), name), None)
        self._incidental(step, "set", (target, name, value))

    def delete(self, target: Any, name: str) -> None:
        step = self.transcript.step(f"del {{}}.{literal(name)}", target)
        self.transcript.note_effects(step)
        self.definitions.pop((id(target), name), None)
        self._incidental(step, "delete", (target, name))

    def call(self, target: Any, name: str, args: Any, kwargs: Any) -> Any:
        """Call the target, or its method if `name` is given."""
        return self.attempt(target, name, args, kwargs).result()

    def attempt(
        self, target: Any, name: str, args: Any, kwargs: Any, return_args: bool = False
    ) -> Call:
        """Call the target or its method, and return the outcome without raising its exception."""
        slots = ", ".join(["{}"] * len(args) + [f"{literal(key)}={{}}" for key in kwargs])
        template = f"{{}}.{literal(name)}({slots})" if name else f"{{}}({slots})"
        step = self.transcript.step(template, target, *args, *kwargs.values())
        step.callee = name or self.transcript.variable(target).name.rpartition(".")[2]
        self.session.state.used_names.update(step.names())
        self.transcript.note_effects(step)
        if self.session.state.as_local:
            args = [readable(self.session, argument) for argument in args]
            kwargs = {key: readable(self.session, value) for key, value in kwargs.items()}
        if name:
            operation, leading_args = "call_method", [target, name]
        else:
            operation, leading_args = "call", [target]
        call = self._request(operation, (*leading_args, *args), kwargs, return_args)
        if return_args:
            call.args = tuple(call.args[len(leading_args) :])
        self.session.state.last_value = call.value
        self._note_outcome(step, call)
        is_yes_or_no_answer = type(call.value) is bool and (args or kwargs)
        if is_yes_or_no_answer and not self.transcript.variable(target).is_module:
            self.session.note_answer("a method", is_given_a_value=True)
        return call

    def special(self, target: Any, name: str, args: Any, kwargs: Any) -> Any:
        """Carry out a special method, such as `__len__` or `__eq__`, of the student's object."""
        if name == "__call__":
            return self.call(target, "", args, kwargs)
        if name == "__eq__":
            return equality.equals(self, target, *args)
        if name == "__ne__":
            is_equal = equality.equals(self, target, *args)
            return is_equal if is_equal is NotImplemented else not is_equal
        if name == "__await__":
            return finished_await(self.request_unrecorded("wait_for", target))
        if name == "__exit__" or name == "__aexit__":
            args = (*args[:2], None)  # a traceback leads to the check's frames
        if name == "__contains__":
            return self._contains(target, *args)
        if name in DECIDING:
            return self.answered_by_student(target, name, args)
        return self._special(target, name, args, kwargs)

    def answered_by_student(self, target: Any, name: str, args: Any) -> Any:
        """Run an operator in student code, and note that its result may decide an assertion."""
        is_given_a_value = not all(is_proxy(resolved(argument)) for argument in args)
        if is_given_a_value or name not in ARITHMETIC:
            self.session.note_answer(WORDS.get(name, f"its {name}"), is_given_a_value)
        return self._special(target, name, args, {})

    def request_unrecorded(self, operation: str, /, *args: Any) -> Any:
        """Send a request without recording it in the transcript."""
        if operation == "reload":
            self.definitions.clear()
        return self._request(operation, args).result()

    def refuse(self, reason: str) -> Exception:
        return self.session.refuse(reason)

    def is_check(self, frame: FrameType) -> bool:
        return self.session.places.is_check(frame)

    def _special(self, target: Any, name: str, args: Any, kwargs: Any) -> Any:
        step = None
        if name == "__next__":
            step = self.transcript.next_step(target)
        elif name in TEMPLATES:
            step = self.transcript.step(TEMPLATES[name], target, *args)
        if step and name in CHANGING_METHODS:
            self.transcript.note_effects(step)
        call = self._request("special", (target, name, *args), kwargs)
        if step and name == "__next__" and call.error and call.error.type == "StopIteration":
            self.transcript.note_exhausted(step)
        elif step:
            self._note_outcome(step, call)
            if not call.error:
                self.session.state.last_value = call.value
        return call.result()

    def _contains(self, target: Any, element: Any) -> bool:
        """Evaluate `element in target`. The answer is trusted if the target's contents agree."""
        answer = bool(self._special(target, "__contains__", (element,), {}))
        contents = self.request_unrecorded("contents", target)
        is_collection = type(contents) in (list, dict, set)
        if not is_collection or (element in contents) != answer:
            self.session.note_answer("its __contains__", is_given_a_value=not is_proxy(element))
        return answer

    def _incidental(self, step: Step, operation: str, args: Any) -> Any:
        """Carry out a step that seldom explains a failure. It may only undo a patch."""
        call = self._request(operation, args)
        step.is_incidental, step.error = True, call.error
        return call.result()

    def _note_outcome(self, step: Step, call: Call) -> None:
        # The check's own functions may have taken other steps meanwhile.
        self.transcript.last = self.transcript.last_answered = step
        step.is_incidental, step.error = False, call.error
        if not call.error:
            self.transcript.note_result(step, call.value)

    def _request(
        self, operation: str, args: Any, kwargs: Any = None, return_args: bool = False
    ) -> Call:
        if self.link is not self.session.link:
            raise self.refuse("the object belongs to a process that has ended")
        return self.session.request(operation, args, kwargs, return_args)
