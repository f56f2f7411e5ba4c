"""The judge's end of the connection: proxies come in, and the checks' objects go out."""

import io
import pickle
import types
from collections.abc import Iterable
from typing import Any

import msgspec

from autograder.harness.checking import lending
from autograder.harness.checking.mirrors import mirror_class, new_proxy
from autograder.harness.checking.proxies import Handler, ObjectProxy, is_proxy, origin_of
from autograder.harness.checking.results import Failure
from autograder.harness.protocol import classes
from autograder.harness.protocol.forms import package_of
from autograder.harness.protocol.forms.base import check
from autograder.harness.protocol.link import Link
from autograder.harness.protocol.messages import CannotCross, Encoded
from autograder.harness.protocol.sharing import is_unused

MAX_CLASSES = 5000
ORDINARY = (types.FunctionType, types.MethodType, types.ModuleType)


class Placeholder:
    """Base class for a name in a check that stands for something in each student's code."""

    __slots__ = ()

    def __resolved__(self) -> Any:
        raise NotImplementedError


def resolved(value: Any) -> Any:
    """What a value is for the student who is being checked now."""
    return value.__resolved__() if issubclass(type(value), Placeholder) else value


class _PlainPickler(pickle.Pickler):
    """Pickles only built-in collections, numbers and text. It refuses any other object."""

    def reducer_override(self, value: Any) -> Any:
        raise pickle.PicklingError


def _pickled_if_plain(value: Any) -> bytes | None:
    stream = io.BytesIO()
    pickler = _PlainPickler(stream)
    pickler.fast = True  # a part that occurs twice becomes two copies, as with the codec
    try:
        pickler.dump(value)
    except (pickle.PicklingError, ValueError, RecursionError):
        return None
    return stream.getvalue()


class JudgeLink(Link):
    """Encodes the checks' objects, and decodes the student's objects as proxies."""

    handler: Handler

    def __init__(self) -> None:
        super().__init__(first_number=0)
        self.usable: set[int] = set()  # the ids of lent objects that student code may operate on
        self.classes: set[int] = set()  # the numbers of the student's classes
        self.forgotten: list[int] = []  # the other side has not been told of these yet
        self.duplicated_proxies: list[Any] = []  # only keeps them alive, so their ids stay valid
        self.library_class_keys: dict[type, object] = {}
        self.has_begun = False  # a check has started in this process
        self.has_library_proxy = False  # a proxy in this check stands for a library's object

    def encode_call(
        self, args: Iterable[Any], kwargs: dict[str, Any]
    ) -> tuple[list[Encoded], dict[str, Encoded]]:
        if self.is_sharing:
            return super().encode_call(args, kwargs)
        copied_kwargs = {name: self._encode_copy(value) for name, value in kwargs.items()}
        return list(map(self._encode_copy, args)), copied_kwargs

    def _encode_copy(self, argument: Any) -> Encoded:
        """Encode an argument whose changes need not come back."""
        if (number := self.borrowed_numbers.get(id(argument))) is not None:
            return ["yours", number]
        # Pickling is many times quicker than the codec. Only this direction may use it.
        if type(argument) in (dict, list) and (data := _pickled_if_plain(argument)):
            return ["pickle", None, data]
        return self.encode(argument)

    def encode_object(self, value: Any) -> Encoded:
        if (number := self.borrowed_numbers.get(id(value))) is not None:
            return ["yours", number]
        if is_proxy(value):
            raise CannotCross("the object belongs to a process that has ended")
        if issubclass(type(value), Placeholder):
            return self.encode(resolved(value))
        if issubclass(type(value), BaseException):
            return self._encode_exception(value)
        lending.require_lendable(value)
        if issubclass(type(value), type):
            return self._encode_class(value)
        if lending.is_lent_object(value):
            return self._encode_lent(value, type(value))
        if data := lending.pickled_copy(value):
            return ["pickle", self.lend(value)[0], data]
        if callable(value):
            self.usable.add(id(value))
            return ["function", self.lend(value)[0], str(getattr(value, "__name__", "function"))]
        raise CannotCross(f"a {type(value).__name__} can be neither copied nor shared")

    def decode_object(self, tag: str, *payload: Any) -> Any:
        match tag, payload:
            case "class", (number, _) if number in self.borrowed:
                return self.borrowed[number].value
            case "object", (number, kind, core) if number in self.borrowed:
                # Its parts are decoded even so, since they may introduce other objects.
                self.decode_all([kind, core])
                return self._note_library_proxy(self.borrowed[number].value)
            case "yours", (number,):
                return self.lent[number]
            case "common", (name,):
                return classes.COMMON_CLASSES[name]
            case "class", (number, description):
                check(len(self.classes) < MAX_CLASSES, "number of classes")
                info = msgspec.convert(description, classes.ClassInfo)
                mirror = mirror_class(info, self.decode_all(info.bases), self.handler)
                self.classes.add(number)
                return self.borrow(number, mirror)
            case "object", (number, kind, core):
                return self._note_library_proxy(
                    self.borrow(number, new_proxy(*self.decode_all([kind, core])))
                )
        return super().decode_object(tag, *payload)

    def second_proxy(self, proxy: Any) -> Any:
        """Another proxy for the same object. Both last as long as the process."""
        duplicate = object.__new__(type(proxy))
        self.borrowed_numbers[id(duplicate)] = self.borrowed_numbers[id(proxy)]
        self.duplicated_proxies += [proxy, duplicate]
        return duplicate

    def forget_unused(self) -> None:
        """Drop the proxies that no check refers to, so that their objects can be freed."""
        unused = [n for n, e in self.borrowed.items() if n not in self.classes and is_unused(e)]
        for number in unused:
            del self.borrowed_numbers[id(self.borrowed.pop(number).value)]
        self.forgotten += unused

    def _note_library_proxy(self, proxy: Any) -> Any:
        """Record whether a proxy stands for a library's object, and return the proxy."""
        if issubclass(type(proxy), ObjectProxy):
            library_class = origin_of(proxy).library_class
            if library_class not in (None, *ORDINARY, types.GeneratorType):
                self.has_library_proxy = True
        return proxy

    def _encode_exception(self, exception: BaseException) -> Encoded:
        """Encode an exception without its traceback.

        The message of a failed assertion is replaced, since it would quote the check.
        """
        kind = type(exception)
        is_outcome = isinstance(exception, AssertionError | Failure) and exception.__traceback__
        if is_outcome or package_of(kind) in lending.JUDGE_PACKAGES:
            message = self.encode(("a function of the check did not accept this call",))
            return ["object", self.lend(exception)[0], ["common", "AssertionError"], message, None]
        is_of_a_library = lending.is_library(kind) and not classes.is_common_class(kind)
        if is_of_a_library and (data := lending.pickled_copy(exception)):
            return ["pickle", self.lend(exception)[0], data]
        self.usable.add(id(exception))
        args = self.encode(classes.exception_args(exception))
        return ["object", self.lend(exception)[0], self._encode_class(kind), args, None]

    def _encode_class(self, kind: type) -> Encoded:
        if classes.is_common_class(kind):
            return ["common", kind.__name__]
        if lending.is_library(kind) and (data := lending.pickled_copy(kind)):
            return ["pickle", self.lend(kind)[0], data]
        return self._encode_look_alike(kind)

    def _encode_look_alike(self, kind: type) -> Encoded:
        """Describe a class whose instances stay in the judge, so that it can be imitated.

        Of the bases that come from libraries, only exceptions and built-in value types are kept.
        """
        # A library's class is itself never lent: student code could call it in this process.
        key = (
            self.library_class_keys.setdefault(kind, object()) if lending.is_library(kind) else kind
        )
        number, is_new = self.lend(key)
        if not is_new:
            return ["class", number, None]
        if key is kind:
            self.usable.add(id(kind))
        own = [base for base in kind.__bases__ if not lending.is_library(base)]
        exceptions = [b for b in kind.__bases__ if issubclass(b, BaseException) and b not in own]
        kept_bases = [*own, *exceptions]
        if value_base := classes.value_base(kind):
            kept_bases.append(value_base)
        bases = [self._encode_class(base) for base in kept_bases]
        return ["class", number, classes.describe_class(kind, bases)]

    def _encode_lent(self, value: Any, kind: type) -> Encoded:
        self.usable.add(id(value))
        base = classes.value_base(kind)
        core = self.encode(classes.base_value(value, base)) if base else None
        number = self.lend(value)[0]
        return ["object", number, self._encode_look_alike(kind), core, self._claimed_class(value)]

    def _claimed_class(self, value: Any) -> Encoded:
        """The class that `isinstance` should see besides: a mock's spec, or a library's base."""
        if lending.is_mock(value):
            claimed = value.__class__ if value.__class__ is not type(value) else object
        else:
            claimed = next(base for base in type(value).__mro__ if lending.is_library(base))
        is_known_there = is_proxy(claimed) or not lending.is_library(claimed)
        if claimed is not object and (is_known_there or lending.pickled_copy(claimed)):
            return self.encode(claimed)
        return None
