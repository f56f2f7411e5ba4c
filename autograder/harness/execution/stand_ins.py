"""Stand-ins for libraries that only draw or talk to a browser, which no check needs."""

import dis
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

UNPACK = dis.opmap["UNPACK_SEQUENCE"]


class Inert:
    """Takes any call, index, attribute or arithmetic, and does nothing."""

    def _absorb(self, *args: Any, **kwargs: Any) -> "Inert":
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = __neg__ = _absorb
    __add__ = __radd__ = __sub__ = __rsub__ = _absorb
    __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _absorb

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        pass

    def __iter__(self) -> Iterator["Inert"]:
        """Give as many parts as the caller unpacks, as in `left, right = axes`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        if operation != UNPACK:
            return iter([])
        return iter([self] * count)


class _Importer:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        is_ours = any(f"{name}.".startswith(f"{silenced}.") for silenced in self.names)
        return ModuleSpec(name, loader, is_package=True) if is_ours else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = Inert().__getattr__


@contextmanager
def without(*libraries: str) -> Iterator[None]:
    """Hide libraries during an import that does not need them, so that forks stay small."""
    hidden = [name for name in libraries if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def silence(*libraries: str) -> None:
    """Make these libraries and their submodules import as stand-ins, installed or not."""
    sys.meta_path.insert(0, _Importer(libraries))
