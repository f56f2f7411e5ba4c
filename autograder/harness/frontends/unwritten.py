"""Lets Run All pass the cells that are not written yet, with one line in place of a traceback.

The line is still an error in the cell's output, which is what nbgrader looks at.
"""

import sys
import traceback
from pathlib import Path
from types import TracebackType
from typing import Any

from autograder.harness.spec import Handout, UsageError


def running_shell() -> Any:
    """IPython's shell, if this code runs in one."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def let_run_all_go_on(error: BaseException) -> None:
    """Mark an error so that it does not stop Run All."""
    vars(error)["is_only_unwritten"] = True


class UnwrittenCells:
    """Hooks into IPython to shorten the errors of cells that are not written yet."""

    def __init__(self, shell: Any) -> None:
        self.follows_unwritten_cell = False
        shell.set_custom_exc((NotImplementedError, NameError), self._error_handler())
        shell.events.register("post_run_cell", self._after_cell)

    def _error_handler(self) -> Any:
        """Make the handler for IPython. It is a plain function, since IPython binds it."""

        def show(shell: Any, kind: type, error: Exception, trace: Any, **options: Any) -> None:
            if line := self._one_line(error, trace):
                vars(error)["_render_traceback_"] = lambda: [line]
                let_run_all_go_on(error)
            shell.showtraceback((kind, error, trace), tb_offset=1)

        return show

    def _one_line(self, error: Exception, trace: TracebackType) -> str:
        """What to say if an error only means that something is unwritten. Otherwise nothing."""
        frame, _ = list(traceback.walk_tb(trace))[-1]
        if frame.f_globals.get("__name__") != "__main__":
            return ""
        if isinstance(error, NameError):
            if error.name and (self.follows_unwritten_cell or error.name in _graded_names()):
                return f"This cell needs `{error.name}`. Write and run the cell that defines it."
            return ""
        if error.args:  # no stub has a message
            return ""
        function = frame.f_code.co_qualname
        if function.startswith("<"):
            return "To do: write this cell."
        return f"To do: write `{function}`."

    def _after_cell(self, result: Any) -> None:
        error = getattr(result, "error_in_exec", None)
        self.follows_unwritten_cell = type(error) is NotImplementedError
        if getattr(error, "is_only_unwritten", False):
            result.error_in_exec = None  # or the kernel would drop the cells that are waiting


def _graded_names() -> set[str]:
    try:
        return {name for item in Handout(Path.cwd()).spec.items for name in item.defines}
    except UsageError:
        return set()
