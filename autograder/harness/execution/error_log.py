"""Describes the errors of student code, and keeps those of its top-level statements."""

import traceback
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from autograder.harness.execution import doubts
from autograder.harness.execution.statements import Statement, names_in
from autograder.harness.protocol.messages import MAX_SKIPPED, Error
from autograder.harness.protocol.salvage import TOO_MANY_ERRORS
from autograder.harness.protocol.sources import safe_text

if TYPE_CHECKING:
    from autograder.harness.execution.loader import Loader

ANY_NAME = "*"


class ErrorLog:
    """Remembers which top-level statements have failed, and which names are missing for that."""

    def __init__(self, loader: "Loader") -> None:
        self.loader = loader
        self.skipped: list[Error] = []  # not yet reported to the checks
        self.causes: dict[str, Error] = {}  # why a top-level name was never bound

    def describe(self, exception: BaseException | None) -> Error:
        """Turn an exception into an `Error`, with its place in the student's code.

        For a missing name, return the earlier error that kept the name from being defined.
        """
        assert exception is not None
        kind, raised_in = type(exception), ""
        error = Error(kind.__name__, "", [base.__name__ for base in kind.__mro__[1:-1]])
        error.on_import = self.loader.importing
        with suppress(Exception):
            error.message = safe_text(str(exception)[:1000]).replace(str(self.loader.folder), ".")
        for frame, line in traceback.walk_tb(exception.__traceback__):
            if file := self.loader.own_file(frame):
                error.file, error.line, error.function = file, line or 0, frame.f_code.co_name
                raised_in = ""
            elif error.file and not raised_in:  # the library that the student's line called
                raised_in = str(frame.f_globals.get("__name__")).partition(".")[0]
        doubt = doubts.doubt_about(exception, error, self.loader.source(error.file), raised_in)
        error.doubt = safe_text(doubt)
        is_missing_name = isinstance(exception, NameError | AttributeError | ImportError)
        if is_missing_name and not error.doubt:
            # An AttributeError has the object that lacks the name. The other errors have none.
            is_global = not hasattr(exception, "obj") or isinstance(exception.obj, ModuleType)
            name = getattr(exception, "name_from", None) or getattr(exception, "name", "")
            if is_global:
                return self.causes.get(str(name)) or self.causes.get(ANY_NAME) or error
        return error

    def take_skipped(self) -> list[Error]:
        """Return the errors since the last call, and forget them."""
        skipped, self.skipped = self.skipped[:MAX_SKIPPED], []
        return skipped

    def note_in_import(
        self, statement: Statement, namespace: dict[str, Any], exception: BaseException
    ) -> None:
        """Note a statement that failed while its file was imported."""
        error = self.describe(exception)
        if not self._is_known_cause(error):
            error.on_import = True
            self.skipped.append(error)
        self.note_cause(statement, namespace, error)

    def note_in_script(
        self,
        statement: Statement,
        namespace: dict[str, Any],
        exception: BaseException,
        forgiving: bool,
    ) -> None:
        """Note a statement of a script that failed."""
        error = self.describe(exception)
        # The failure of an import is a note, until a later statement misses its names.
        is_note = statement.is_import and forgiving and not self._is_known_cause(error)
        self.skipped.append(replace(error, on_import=is_note))
        self.note_cause(statement, namespace, error)

    def note_cause(self, statement: Statement, namespace: dict[str, Any], error: Error) -> None:
        """Record this error as the cause for each name that the statement did not define."""
        names = names_in(statement.code, "STORE_NAME") - namespace.keys()
        is_star = statement.is_import and ("*",) in statement.code.co_consts
        self.causes |= dict.fromkeys({ANY_NAME} if is_star else names, error)

    def note_cause_of_any(self, error: Error) -> None:
        """Record an error that may be why any name is missing, unless there is one already."""
        self.causes.setdefault(ANY_NAME, error)

    def note_syntax_errors(self, errors: list[Error], file: str, source: str) -> list[Error]:
        """Record the syntax errors that may be no mistake. Return the errors to report."""
        if len(errors) >= TOO_MANY_ERRORS:
            doubt = f"{file} has too many syntax errors to be read in full. Remove them and try it"
            self.note_cause_of_any(replace(errors[0], doubt=doubt))
        reported = errors[:MAX_SKIPPED]
        for error in reported:
            error.doubt = doubts.about_syntax(error, source)
            if error.doubt:
                self.note_cause_of_any(error)
        return reported

    def _is_known_cause(self, error: Error) -> bool:
        return any(error is cause for cause in self.causes.values())
