"""What authors write checks with: `work`, `attempt`, `expect_error` and `in_sandbox`."""

import functools
import io
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.harness.checking import problems
from autograder.harness.checking.calls import Call
from autograder.harness.checking.deferred import current_session
from autograder.harness.checking.handler import ProxyHandler
from autograder.harness.checking.link import Placeholder, resolved
from autograder.harness.checking.proxies import is_proxy, origin_of
from autograder.harness.checking.results import Failure, Problem
from autograder.harness.checking.scripts import Program, note_run, run_program
from autograder.harness.checking.session import Session
from autograder.harness.checking.showing import fingerprint, show
from autograder.harness.checking.transcript import literal
from autograder.harness.protocol.messages import Error
from autograder.harness.spec import require_library

Files = Mapping[str, str | bytes]


@dataclass
class Run:
    """What a script did."""

    printed: str
    error: Error | None
    files: dict[str, bytes]
    stderr: str = ""


class Work:
    """The work of whichever student is being checked."""

    def module(self, name: str, files: Files | None = None) -> Any:
        """One of the student's modules. `files` are put beside it first."""
        session = current_session()
        session.write(_encoded(files or {}))
        return session.module(name)

    def write(self, name: str, text: str | bytes) -> str:
        """Write a file beside the student's code, and return its name."""
        session = current_session()
        mode = "'w', encoding='utf-8'" if isinstance(text, str) else "'wb'"
        step = session.transcript.step(f"open({{}}, {mode}).write({{}})", name, text)
        session.transcript.files[name] = step
        session.write(_encoded({name: text}))
        if session.state.as_local:  # the check may read it back
            session.request("nothing", ())
        return name

    def run(self, script: str, files: Files | None = None, outputs: Iterable[str] = ()) -> Run:
        """Run a script in a new folder that holds `files`. Equal runs are shared between checks."""
        session = current_session()
        files, outputs = files or {}, list(outputs)
        session.transcript.step(literal(f"python {script}")).inputs = files
        session.use_count += 1
        key = (script, *files.items(), *outputs, session.state.hide_debug)
        if key not in session.runs:
            # Results that were handed in are not this run's output.
            own = session.workspace.files.items()
            kept = {name: data for name, data in own if not any(map(Path(name).match, outputs))}
            program = Program([script], kept | _encoded(files), outputs)
            session.runs[key] = run_program(session, program)
        finished = session.runs[key]
        note_run(session, finished)
        printed, stderr = finished.output.printed, finished.output.stderr
        if not printed.strip() and not finished.error:
            printed = stderr  # a program may report through `logging`
        return Run(printed, finished.error, finished.files, stderr)


def attempt(function: Any, /, *args: Any, **kwargs: Any) -> Call:
    """Call one of the student's functions, and keep an exception instead of raising it."""
    function = resolved(function)
    if not is_proxy(function):
        raise Failure(Problem("wrong", "This should be a function.", actual=show(function)))
    handler = origin_of(function).handler
    assert isinstance(handler, ProxyHandler)
    return handler.attempt(function, "", args, kwargs, return_args=True)


def expect_error(kind: type[BaseException], function: Any, /, *args: Any, **kwargs: Any) -> None:
    """Fail the check unless the call raises an exception of this kind."""
    call, name = attempt(function, *args, **kwargs), resolved(kind).__name__
    if call.error is None:
        problem = Problem("wrong", f"It should raise {name}.", expected=name)
        problem.actual, problem.fingerprint = show(call.value), fingerprint("no error")
        raise Failure(problem)
    if name not in (call.error.type, *call.error.bases):
        problem = problems.raised(call.error)
        problem.expected = name
        raise Failure(problem)


def in_sandbox(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make an author's function run beside the student's code, and return its result from there.

    Student code can read and change whatever runs there. So the function should return data for
    the check to compare, and hold no expected value.
    """

    @functools.wraps(function)
    def run_there(*args: Any, **kwargs: Any) -> Any:
        session = current_session()
        data, attached = _packed(function)
        proxy = session.request("unpack_function", (data, tuple(attached))).result()
        if not is_proxy(proxy):
            raise Failure(problems.invalid_message())
        _name_for_try_it(session, proxy, function)
        return proxy(*args, **kwargs)

    return run_there


def _name_for_try_it(session: Session, proxy: Any, function: Callable[..., Any]) -> None:
    """Choose how "Try it" refers to an `in_sandbox` function.

    A student can import a function of the public checks, and call it without the sandbox.
    """
    transcript, name = session.transcript, function.__name__
    file, public = Path(function.__code__.co_filename), Path(session.places.folders[0])
    if function.__qualname__ != name or not file.is_relative_to(public):
        transcript.name_module(proxy, name, None, is_known=False)
        return
    module = ".".join(file.relative_to(public.parent).with_suffix("").parts)
    step = transcript.step(f"from {module} import {name}")
    is_decorated = function.__globals__.get(name) is not function
    transcript.name_module(proxy, f"{name}.__wrapped__" if is_decorated else name, step)


def _packed(function: Callable[..., Any]) -> tuple[bytes, list[Any]]:
    """Pickle a function with its helpers. Also return the student's objects that it uses."""
    require_library("cloudpickle")
    import cloudpickle

    attached: list[Any] = []

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not is_proxy(value) and not issubclass(type(value), Placeholder):
                return None
            attached.append(value)
            return len(attached) - 1

    # The sandbox cannot import the checks, so their functions and classes travel whole.
    checks = sys.modules[function.__module__.partition(".")[0]]
    cloudpickle.register_pickle_by_value(checks)
    stream = io.BytesIO()
    try:
        Pickler(stream).dump(function)
    finally:
        cloudpickle.unregister_pickle_by_value(checks)
    return stream.getvalue(), attached


def _encoded(files: Files) -> dict[str, bytes]:
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
