"""The student's end of the connection: it lends out objects, and imitates those of the checks."""

import pickle
from collections.abc import Callable
from typing import Any

import msgspec

from autograder.harness.execution.doubts import PrivateAttribute
from autograder.harness.execution.simplify import is_large_table, simplified
from autograder.harness.protocol import classes
from autograder.harness.protocol.codec import SCALARS
from autograder.harness.protocol.forms import LookAlikeType
from autograder.harness.protocol.link import Link
from autograder.harness.protocol.messages import CannotCross, Encoded

NEVER_SIMPLIFIED = SCALARS | {list, tuple, dict, set}
Ask = Callable[..., Any]  # takes an operation and its arguments


class WorkerLink(Link):
    """Encodes the student's objects, and decodes the checks' objects as stand-ins."""

    trusts_other_side = True

    def __init__(self, ask: Ask) -> None:
        super().__init__(first_number=1)
        self.ask = ask
        self.simplifies = False
        self.copies: list[tuple[Any, bytes]] = []  # the checks' library objects, as they arrived
        self.claimed_classes: dict[int, type] = {}  # as `Mock(spec=...)` claims one
        self.root = _root_class(self)

    def prepared(self, value: Any) -> Any:
        """Simplify a value to plain data, if the running check wants that."""
        if not self.simplifies or type(value) in NEVER_SIMPLIFIED:
            return value
        return value if id(value) in self.borrowed_numbers else simplified(value)

    def encode(self, value: Any) -> Encoded:
        if self.simplifies and type(value) not in NEVER_SIMPLIFIED:
            value = self.prepared(value)
        return Link.encode(self, value)

    def encode_parts(self, parts: list[Any]) -> list[Encoded]:
        simplifies, self.simplifies = self.simplifies, False
        try:
            return self.encode_all(parts)
        finally:
            self.simplifies = simplifies

    def encode_result(self, value: Any, is_attribute: bool) -> tuple[Encoded, BaseException | None]:
        """The encoded value, or else what student code raised while the value was read."""
        if is_attribute and self.simplifies and is_large_table(value):
            return self.encode_object(value), None
        lent_before = self.lent_count
        try:
            return self.encode(value), None
        except (CannotCross, MemoryError):
            raise
        except Exception as exception:
            self.take_back([number for number in self.lent if number > lent_before])
            return None, exception

    def encode_object(self, value: Any) -> Encoded:
        if (number := self.borrowed_numbers.get(id(value))) is not None:
            return ["yours", number]
        kind = type(value)
        if issubclass(kind, type):
            return self._encode_class(value)
        core = None
        if base := classes.value_base(kind):
            core = self.encode(classes.base_value(value, base))
        elif issubclass(kind, BaseException):
            core = self.encode((classes.exception_args(value), value.__cause__))
        return ["object", self.lend(value)[0], self.encode_object(kind), core]

    def decode_object(self, tag: str, *payload: Any) -> Any:
        match tag, payload:
            case "yours", (number,):
                return self.lent[number]
            case "common", (name,):
                return classes.COMMON_CLASSES[name]
            case "pickle", (number, data):
                return self._unpickle(number, data)
            case "function", (number, name):
                return self.borrow(number, self._function(name))
            case "class", (number, info):
                # A class is described only the first time that it is sent.
                return self.borrow(number, self._class(info) if info else None)
            case "object", (number, kind, core, claimed):
                stand_in = self.borrow(number, _instance(self.decode(kind), self.decode(core)))
                self.claimed_classes[id(stand_in)] = self.decode(claimed) or type(stand_in)
                return stand_in
        return super().decode_object(tag, *payload)

    def require_unchanged_copies(self) -> None:
        """Raise CannotCross if student code has changed a copy of a library's object.

        The change would be lost, and the check would judge the old object.
        """
        copies, self.copies = self.copies, []
        for copy, before in copies:
            if _pickled(copy) != before:
                name = type(copy).__name__
                raise CannotCross(f"the {name} that the check passed in was changed in place")

    def _encode_class(self, kind: type) -> Encoded:
        if classes.is_common_class(kind):
            return ["common", kind.__name__]
        number, is_new = self.lend(kind)
        if not is_new:
            return ["class", number, None]
        bases = [self.encode_object(base) for base in kind.__bases__]
        return ["class", number, classes.describe_class(kind, bases)]

    def _unpickle(self, number: int | None, data: bytes) -> Any:
        try:
            copy = pickle.loads(data)
        except Exception as error:
            raise CannotCross(f"an argument could not be rebuilt ({error})") from None
        if number is None:
            return copy
        if earlier := self.borrowed.pop(number, None):
            del self.borrowed_numbers[id(earlier.value)]
        if self.is_sharing:
            self.copies.append((copy, _pickled(copy)))
        return self.borrow(number, copy)

    def _function(self, name: str) -> Callable[..., Any]:
        """Make a stand-in for a function of the check.

        It is a real function, so that it becomes a method when it is put on a class.
        """

        def function(*args: Any, **kwargs: Any) -> Any:
            return self.ask("call", function, *args, **kwargs)

        function.__name__ = function.__qualname__ = name
        return function

    def _class(self, description: Any) -> type:
        """Build the look-alike of a check's class from its description."""
        info = msgspec.convert(description, classes.ClassInfo)
        attributes: dict[str, Any] = {name: self._special(name) for name in info.special}
        attributes |= {name: classes.Forwarded(name, self._get) for name in info.own_names}
        attributes |= classes.class_attributes(info)
        bases = [base for base in self.decode_all(info.bases) if base is not object]
        if not any(issubclass(base, self.root) for base in bases):
            bases.insert(0, self.root)
        metaclass = type(self.root)
        return metaclass(info.name.rpartition(".")[2], tuple(bases), attributes)

    def _get(self, target: Any, name: str) -> Any:
        return self.ask("get", target, name)

    def _special(self, name: str) -> Callable[..., Any]:
        def special(target: Any, /, *args: Any, **kwargs: Any) -> Any:
            result = self.ask("special", target, name, *args, **kwargs)
            return classes.finished_await(result) if name == "__await__" else result

        return special


def _root_class(link: WorkerLink) -> type:
    """The base of all look-alikes of the checks' classes."""

    def get(target: Any, name: str) -> Any:
        if name.startswith("_") and name not in classes.SHARED_PRIVATE_NAMES:
            raise PrivateAttribute(f"it needs {name}, a private attribute of the check's object")
        return link.ask("get", target, name)

    def set_attribute(target: Any, name: str, value: Any) -> None:
        if name.startswith("_"):  # the student's own note on the object stays in this process
            object.__setattr__(target, name, value)
        else:
            link.ask("set", target, name, value)

    class LookAlikeClass(LookAlikeType):
        __getattr__ = get

        def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
            return link.ask("call", cls, *args, **kwargs)

        def __iter__(cls) -> Any:
            return link.ask("special", cls, "__iter__")

    class LookAlike(metaclass=LookAlikeClass):
        __getattr__ = get
        __setattr__ = set_attribute

        @property  # type: ignore[misc]
        def __class__(self) -> type:
            return link.claimed_classes.get(id(self), type(self))

    return LookAlike


def _instance(kind: type, core: Any) -> Any:
    if issubclass(kind, BaseException):
        return classes.new_exception(kind, core)
    if base := classes.value_base(kind):
        return base.__new__(kind, core)
    return object.__new__(kind)


def _pickled(value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception:  # it could be pickled when it arrived, so it has changed
        return b""
