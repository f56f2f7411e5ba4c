"""Imports a student's file that has the name of a standard module, such as `statistics.py`.

Student code gets the student's file, and libraries still get Python's module.
"""

import builtins
import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.harness.execution.loader import Loader

# Python has imported these before it looks at a script's folder, so no file can hide them.
ALWAYS_LOADED = {
    *sys.builtin_module_names,
    "abc",
    "codecs",
    "encodings",
    "io",
    "os",
    "site",
    "stat",
}


class Shadowing:
    """Handles the names that both the student's folder and Python have."""

    def __init__(self, loader: "Loader") -> None:
        self.loader = loader
        self.names: set[str] = set()

    def install(self) -> None:
        own = {file.removesuffix(".py") for file in self.loader.files if file.endswith(".py")}
        self.names = own & (sys.stdlib_module_names - ALWAYS_LOADED)
        if self.names:
            self.usual_import = builtins.__import__
            builtins.__import__ = self._import

    def module(self, name: str) -> ModuleType:
        """Load the student's file of this name, unless that has been done."""
        if name not in self.loader.modules:
            module = self.loader.new_module(name, f"{name}.py")
            # The student may not have meant to hide Python's module, so fall back on it.
            vars(module)["__getattr__"] = lambda key: getattr(importlib.import_module(name), key)
            self.loader.exec_module(module)
        return self.loader.modules[name]

    def _import(self, name: str, globals: Any = None, *args: Any, **kwargs: Any) -> ModuleType:
        caller = self.loader.own_file(sys._getframe(1))
        if name in self.names and caller and caller != f"{name}.py":
            return self.module(name)
        return self.usual_import(name, globals, *args, **kwargs)
