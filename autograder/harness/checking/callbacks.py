"""Serves the requests of student code, when it uses a function or an object of the check."""

from typing import TYPE_CHECKING, Any

from autograder.harness.checking import lending
from autograder.harness.checking.link import JudgeLink
from autograder.harness.checking.process import InvalidMessage
from autograder.harness.protocol.messages import CannotCross, Reply, Request
from autograder.harness.protocol.patching import Patch, swapped

if TYPE_CHECKING:
    from autograder.harness.checking.session import Session

OPERATIONS = ("call", "get", "set", "special")


def answer(session: "Session", link: JudgeLink, patches: list[Patch], request: Request) -> Reply:
    """Carry out a request from student code, and return the reply.

    `patches` are the check's patches. They apply only while the check's own object runs.
    """
    values = session.decode(request, [*request.args, *request.kwargs.values()])
    args = values[: len(request.args)]
    kwargs = dict(zip(request.kwargs, values[len(args) :], strict=True))
    del values  # a value that nothing else refers to is released with the reply
    if request.operation not in OPERATIONS or not args or id(args[0]) not in link.usable:
        raise InvalidMessage
    reply = Reply(is_nested=request.is_nested)
    value: Any = None
    exception: BaseException | None = None
    try:
        with swapped(patches):
            if request.output:
                session.state.output.repeat(request.output)
            with session.guard.serving():
                value = lending.carry_out(request.operation, args, kwargs)
    except lending.Denied as denial:
        reply.refusal = str(denial)
    except (KeyboardInterrupt, CannotCross):
        raise
    except BaseException as raised:
        exception = raised
    session.require_undecided()  # a call from the check's function may have ended the process
    with link.writing(reply):
        reply.value, reply.exception = link.encode(value), link.encode(exception)
    return reply
