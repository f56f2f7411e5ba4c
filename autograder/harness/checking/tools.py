"""Makes `inspect`, `importlib` and `runpy` work on the student's code, in the student's process."""

import importlib
import inspect
import os
import runpy
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any

from autograder.harness.checking.link import resolved
from autograder.harness.checking.proxies import is_proxy, origin_of
from autograder.harness.checking.session import Session
from autograder.harness.protocol.patching import Patch, swapped

_getsourcelines, _reload = inspect.getsourcelines, importlib.reload
_run_module, _run_path = runpy.run_module, runpy.run_path


def redirected(session: Session) -> AbstractContextManager[Any]:
    """Redirect these tools to the student's process, for one check."""
    files = session.workspace.spec.files

    def run_module(name: str, init_globals: Any = None, run_name: Any = None, **more: Any) -> Any:
        file = name.replace(".", "/") + ".py"
        if file not in files:
            return _run_module(name, init_globals, run_name, **more)
        return session.request("run_module", (file, run_name or name)).result()

    def run_path(path: Any, init_globals: Any = None, run_name: Any = None) -> Any:
        file = os.path.basename(path)
        if file not in files:
            return _run_path(path, init_globals, run_name)
        return session.request("run_module", (file, run_name or "<run_path>")).result()

    return swapped(
        [
            Patch(inspect, "getsourcelines", _source_lines),
            Patch(importlib, "reload", _reloaded),
            Patch(runpy, "run_module", run_module),
            Patch(runpy, "run_path", run_path),
        ]
    )


def _source_lines(thing: Any) -> Any:
    thing = resolved(thing)
    if not is_proxy(thing):
        return _getsourcelines(thing)
    return origin_of(thing).handler.request_unrecorded("source_lines", thing)


def _reloaded(module: ModuleType) -> ModuleType:
    target = resolved(module)
    if not is_proxy(target):
        return _reload(module)
    origin_of(target).handler.request_unrecorded("reload", target)
    return module
