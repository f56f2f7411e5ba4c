"""Writes a value as Python that makes it again, with the imports which that needs."""

import math
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from autograder.harness.checking.freezing import MAPPINGS, SEQUENCES, TABLES, Large, Named
from autograder.harness.checking.link import resolved
from autograder.harness.checking.proxies import is_proxy
from autograder.harness.checking.showing import MAX_DEPTH, show
from autograder.harness.protocol.codec import SCALARS
from autograder.harness.protocol.forms import package_of

MAX_CODE = 20_000  # characters for one value
FIRST_ELEMENTS = 1200  # of an array, by which its length as text is judged
TOO_LARGE = "a value that is too large to show"
USUAL_DTYPES = ("float64", "int64", "bool", "torch.float32", "torch.int64", "torch.bool")
IMPORT_NUMPY, IMPORT_PANDAS = "import numpy as np", "import pandas as pd"
# The `repr` of these is code, once this line has run.
IMPORTS_FOR_REPR = {
    "builtins": "",
    "datetime": "import datetime",
    "decimal": "from decimal import Decimal",
    "fractions": "from fractions import Fraction",
    "uuid": "from uuid import UUID",
}


class CannotRetype(Exception):
    """A value cannot be written as code. The message says why."""


def _outline(value: Any) -> str:
    """A short description of a value that cannot be written as code."""
    if package_of(type(value)) in TABLES and getattr(value, "shape", None):
        return repr(Large(type(value), tuple(value.shape)))
    if callable(value) and isinstance(name := getattr(value, "__name__", None), str):
        return name
    return show(value, 200)


class Writer:
    """Writes the values of one transcript."""

    def __init__(self, name_of: Callable[[Any], Named]) -> None:
        self.name_of = name_of
        self.imports: set[str] = set()
        self.named: list[Any] = []  # the student's objects that the code refers to
        self.obstacle = ""  # what could not be written, if anything

    def code(self, value: Any) -> str:
        """Python for a value, or else an outline of it."""
        self.characters_left = MAX_CODE
        try:
            text = self._write(value, 0)
            self._spend(len(text) - (MAX_CODE - self.characters_left))
            return text
        except CannotRetype as obstacle:
            self.obstacle = self.obstacle or str(obstacle)
        except Exception:  # a library's value of an unusual kind
            self.obstacle = self.obstacle or "a value that cannot be written out"
        return _outline(value)

    def _spend(self, characters: int) -> None:
        """Count characters against the limit for one value."""
        self.characters_left -= characters
        if self.characters_left < 0:
            raise CannotRetype(TOO_LARGE)

    def _write(self, value: Any, depth: int) -> str:
        """Write Python code that gives this value. `depth` is how deeply it is nested."""
        value = resolved(value)
        if is_proxy(value):
            value = self.name_of(value)
        kind = type(value)
        if issubclass(kind, Named):
            self.named.append(value)
            return str(value.name)
        if kind is Large or depth > MAX_DEPTH:
            raise CannotRetype(TOO_LARGE)
        self._spend(1)
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if kind in (str, bytes):
            self._spend(len(value))
        if kind in SCALARS:
            return repr(value)
        if kind in SEQUENCES:
            return self._sequence(value, depth + 1)
        if kind in MAPPINGS:
            return self._mapping(value, depth + 1)
        if callable(value):
            return self._library_function(value)
        if package_of(kind) in TABLES:
            self._spend(math.prod(getattr(value, "shape", ())))
            writers = {
                "numpy": self._numpy,
                "pandas": self._pandas,
                "scipy": self._scipy,
                "torch": self._torch,
            }
            return writers[package_of(kind)](value, depth + 1)
        return self._other(value)

    def _each(self, values: Iterable[Any], depth: int) -> list[str]:
        return [self._write(value, depth) for value in values]

    def _sequence(self, value: Any, depth: int) -> str:
        kind, parts = type(value), self._each(value, depth)
        if kind in (set, frozenset):
            text = "{" + ", ".join(sorted(parts)) + "}" if parts else "set()"
            return text if kind is set else f"frozenset({text})"
        inside = ", ".join(parts)
        if kind is tuple:
            return f"({inside},)" if len(parts) == 1 else f"({inside})"
        if kind is deque:
            self.imports.add("from collections import deque")
            return f"deque([{inside}], maxlen={value.maxlen})"
        return f"[{inside}]"

    def _mapping(self, value: Any, depth: int) -> str:
        kind = type(value)
        pairs = zip(self._each(value, depth), self._each(value.values(), depth), strict=True)
        text = "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}"
        if kind is dict:
            return text
        self.imports.add(f"from collections import {kind.__name__}")
        if kind is defaultdict:
            return f"defaultdict({self._write(value.default_factory, depth)}, {text})"
        return f"{kind.__name__}({text})"

    def _library_function(self, function: Any) -> str:
        """The code for a function or class that can be imported. The checks' own cannot."""
        name = getattr(function, "__qualname__", None)
        home = getattr(getattr(function, "__objclass__", function), "__module__", None)
        if isinstance(name, str) and isinstance(home, str):
            package = home.partition(".")[0]
            with suppress(AttributeError, KeyError):
                found = sys.modules[home]
                for part in name.split("."):
                    found = getattr(found, part)
                if found is function and package == "builtins":
                    return name
                if found is function and (package in TABLES or package in sys.stdlib_module_names):
                    self.imports.add(f"import {home}")
                    return f"{home}.{name}"
        raise CannotRetype("a function or object of its own")

    def _other(self, value: Any) -> str:
        package = package_of(type(value))
        if package == "pathlib":
            self.imports.add("from pathlib import Path")
            return f"Path({value.as_posix()!r})"
        if package not in IMPORTS_FOR_REPR or (text := repr(value)).startswith(("<", "dict_")):
            raise CannotRetype("an object of its own")
        self.imports.add(IMPORTS_FOR_REPR[package])
        return text

    def _numpy(self, value: Any, depth: int) -> str:
        if type(value).__name__ == "Generator":
            return self._generator(value.bit_generator)
        if not hasattr(value, "tolist"):
            raise CannotRetype("an object of its own")
        dtype = value.dtype
        is_integer = dtype.kind in "iub"
        is_finite = dtype.char in "fd" and sys.modules["numpy"].isfinite(value).all()
        if is_integer or is_finite:
            if value.size > FIRST_ELEMENTS:  # most such arrays are too long: find that out early
                start = repr(value.flat[:FIRST_ELEMENTS].tolist())
                if len(start) > MAX_CODE:
                    raise CannotRetype(TOO_LARGE)
            data = repr(value.tolist())  # much quicker than number by number
        else:
            data = self._write(value.tolist(), depth)
        if type(value).__name__ not in ("ndarray", "matrix"):
            return data  # a single number or string
        self.imports.add(IMPORT_NUMPY)
        is_usual = (dtype.name in USUAL_DTYPES or dtype.kind == "U") and value.size
        maker = "np.matrix" if type(value).__name__ == "matrix" else "np.array"
        text = f"{maker}({data})" if is_usual else f"{maker}({data}, dtype={str(dtype)!r})"
        return text if value.size or value.ndim < 2 else f"{text}.reshape({value.shape})"

    def _generator(self, bits: Any) -> str:
        seed = getattr(bits.seed_seq, "entropy", None)
        if bits.state != sys.modules["numpy"].random.default_rng(seed).bit_generator.state:
            raise CannotRetype("a random generator that it had drawn from before")
        self.imports.add(IMPORT_NUMPY)
        return f"np.random.default_rng({seed})"

    def _scipy(self, value: Any, depth: int) -> str:
        self.imports.add("from scipy import sparse")
        return f"sparse.{type(value).__name__}({self._write(value.toarray(), depth)})"

    def _torch(self, value: Any, depth: int) -> str:
        self.imports.add("import torch")
        if type(value).__name__ == "dtype":
            return str(value)
        if type(value).__name__ == "Size":
            return f"torch.Size({list(value)})"
        parts = [self._write(value.tolist(), depth)]
        if str(value.dtype) not in USUAL_DTYPES or not value.numel():
            parts.append(f"dtype={value.dtype}")
        if value.requires_grad:
            parts.append("requires_grad=True")
        text = f"torch.tensor({', '.join(parts)})"
        return text if value.numel() else f"{text}.reshape({tuple(value.shape)})"

    def _pandas(self, value: Any, depth: int) -> str:
        self.imports.add(IMPORT_PANDAS)
        kind = type(value).__name__
        if kind == "Timestamp":
            return f"pd.Timestamp({str(value)!r})"
        if kind in ("NAType", "NaTType"):
            return f"pd.{kind.removesuffix('Type')}"
        if kind == "DataFrame" and value.columns.is_unique:
            columns = (f"{self._write(n, depth)}: {self._column(value[n], depth)}" for n in value)
            parts = ["{" + ", ".join(columns) + "}"]
        elif kind == "Series":
            parts = [self._column(value, depth)]
            if value.name is not None:
                parts.append(f"name={self._write(value.name, depth)}")
        else:
            return f"pd.Index({self._write(list(value.to_numpy(dtype=object)), depth)})"
        if (index := value.index.tolist()) != list(range(len(value))):
            parts.append(f"index={self._write(index, depth)}")
        return f"pd.{kind}({', '.join(parts)})"

    def _column(self, column: Any, depth: int) -> str:
        data, dtype = self._write(column.tolist(), depth), str(column.dtype)
        is_usual = dtype in (*USUAL_DTYPES, "object", "str")
        return data if is_usual else f"pd.array({data}, dtype={dtype!r})"
