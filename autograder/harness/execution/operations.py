"""What the checks can ask of the student's process. Each public method is one operation."""

import copy
import dataclasses
import importlib
import inspect
import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.harness.execution import simplify
from autograder.harness.execution.capture import Capture
from autograder.harness.execution.files import Files
from autograder.harness.execution.loader import Loader
from autograder.harness.execution.precompiled import precompile
from autograder.harness.execution.scripts import run_script


class NamesOfModule:
    """Stands for `vars(module)`. Its values may be large, so they are sent one by one."""

    def __init__(self, module: ModuleType) -> None:
        self.names = vars(module)

    def __getitem__(self, name: str) -> Any:
        return self.names[name]

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.names))

    def __getattr__(self, method: str) -> Any:
        return getattr(self.names, method)


class Operations:
    def __init__(self, loader: Loader, files: Files, capture: Capture) -> None:
        self._loader = loader
        self._files = files
        self._capture = capture
        self._loop: Any = None

    def nothing(self) -> None:
        """Do nothing. The request only starts the process, or writes the files that it carries."""

    def precompile(self) -> bytes:
        """Compile the assignment's Python files, as they are run and as they are imported."""
        loader = self._loader
        files = [f for f in loader.setup.declared if f.endswith(".py") and f in loader.files]
        sources = [(loader.source(file), file) for file in files]
        sources += [(loader.imported_source(file), file) for file in files]
        return precompile(list(dict.fromkeys(sources)))

    def module(self, name: str, stop: int) -> ModuleType:
        return self._loader.import_module(name, stop)

    def reload(self, module: ModuleType) -> None:
        importlib.reload(module)

    def run_module(self, file: str, name: str) -> Any:
        """Run a file again under this `__name__`, as `runpy` does, and give its variables."""
        module = ModuleType(name)
        if exception := self._loader.run_script(file, vars(module), forgiving=False):
            raise exception
        return NamesOfModule(module)

    def get(self, target: Any, name: str) -> Any:
        return getattr(target, name)

    def set(self, target: Any, name: str, value: Any) -> None:
        setattr(target, name, value)

    def delete(self, target: Any, name: str) -> None:
        delattr(target, name)

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def call_method(self, target: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(target, name)(*args, **kwargs)

    def special(self, target: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call a special method as Python does, through the class."""
        method = getattr(type(target), name, None)
        if method is None:
            raise TypeError(f"'{type(target).__name__}' object has no {name}")
        if not callable(method) or not hasattr(method, "__get__"):
            return getattr(target, name)(*args, **kwargs)  # as with a mock's special methods
        return method(target, *args, **kwargs)

    def members(self, target: Any) -> Any:
        if isinstance(target, ModuleType):
            return NamesOfModule(target)
        return dict(vars(target)) if isinstance(target, type) else vars(target)

    def names(self, target: Any) -> list[str]:
        return dir(target)

    def contents(self, value: Any) -> Any:
        return simplify.contents(value)

    def simplified(self, value: Any) -> Any:
        return simplify.simplified(value)

    def fields(self, value: Any) -> dict[str, Any]:
        """The fields by which a dataclass compares."""
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}

    def copy(self, value: Any, is_deep: bool) -> Any:
        return copy.deepcopy(value) if is_deep else copy.copy(value)

    def source_lines(self, value: Any) -> tuple[list[str], int]:
        return inspect.getsourcelines(value)

    def parameters(self, function: Any) -> tuple[tuple[str, int, dict[str, Any]], ...] | None:
        """The name, the kind, and any default and annotation of each parameter."""
        try:
            found = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            return None
        return tuple((p.name, int(p.kind), _details(p)) for p in found)

    def wait_for(self, awaitable: Any) -> Any:
        import asyncio

        async def wait() -> Any:
            return await awaitable

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(wait())

    def unpack_function(self, data: bytes, attached: tuple[Any, ...]) -> Any:
        """Unpickle an author's function. It refers to the `attached` objects by position."""
        unpickler = _Unpickler(io.BytesIO(data))
        unpickler.attached = attached
        return unpickler.load()

    def run_script(
        self, argv: tuple[str, ...], stdin: bytes | None, outputs: tuple[str, ...]
    ) -> tuple[int, dict[str, bytes]]:
        """Run a script. Return its exit status, and the files that match `outputs`."""
        folder = Path(self._loader.folder)
        status = run_script(self._loader, self._files, self._capture, list(argv), stdin)
        found = (path for pattern in outputs for path in folder.glob(pattern) if path.is_file())
        return status, {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def _details(parameter: inspect.Parameter) -> dict[str, Any]:
    details = {"default": parameter.default, "annotation": parameter.annotation}
    return {key: value for key, value in details.items() if value is not parameter.empty}


class _Unpickler(pickle.Unpickler):
    attached: tuple[Any, ...]

    def persistent_load(self, position: int) -> Any:
        return self.attached[position]
