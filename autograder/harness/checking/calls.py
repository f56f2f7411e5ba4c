"""What a call to student code gave, and how its exception is raised again in the check."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from autograder.harness.checking import problems
from autograder.harness.checking.results import Failure
from autograder.harness.protocol.classes import exception_args, is_common_class, new_exception
from autograder.harness.protocol.messages import Error

ERROR_ATTRIBUTE = "__student_error__"


@dataclass
class Call:
    """What one call to student code gave."""

    value: Any
    error: Error | None
    printed: str
    args: Any  # as they were afterwards
    exception: BaseException | None = None

    def result(self) -> Any:
        """The value. If the call raised an exception, that is raised here."""
        if self.exception is not None:
            raise self.exception
        return self.value


def marked(exception: BaseException, error: Error, as_local: bool) -> BaseException:
    """Return the exception to raise in the check, with the student's error attached."""
    kind: Any = type(exception)
    if not as_local and is_common_class(kind):
        exception = new_exception(_as_failure(kind), exception_args(exception))
    vars(exception)[ERROR_ATTRIBUTE] = error
    if isinstance(exception, Failure):
        vars(exception)["problem"] = problems.raised(error)
    return exception


def error_behind(exception: BaseException) -> Error | None:
    """Where an exception was raised in student code, if it comes from there."""
    error: Error | None = vars(exception).get(ERROR_ATTRIBUTE)
    return error


@cache
def _as_failure(kind: Any) -> type[BaseException]:
    """Make a subclass of a built-in exception that `except Failure` catches too."""
    bases = (Failure,) if issubclass(Failure, kind) else (kind, Failure)
    return type(kind.__name__, bases, {"__module__": "builtins"})
