"""Sends one request to the student's process, and reads the reply without trusting it."""

from functools import partial
from typing import TYPE_CHECKING, Any

from autograder.harness.checking import callbacks, problems
from autograder.harness.checking.calls import Call, marked
from autograder.harness.checking.link import JudgeLink
from autograder.harness.checking.process import Ended, InvalidMessage
from autograder.harness.protocol.messages import CannotCross, Reply, Request
from autograder.harness.protocol.patching import Patch, swapped
from autograder.harness.spec import UsageError

if TYPE_CHECKING:
    from autograder.harness.checking.session import Session


def exchange(session: "Session", request: Request, args: Any, kwargs: dict[str, Any]) -> Call:
    """Send a request with these arguments, and return what the call gave."""
    state, guard = session.state, session.guard
    # This may run inside a function that student code has called. The stricter rules for such a
    # function must not apply to the kit's own work, such as stopping the student's process.
    was_serving, guard.is_serving = guard.is_serving, False
    try:
        if originals := state.watcher.replaced():
            # The check's patches may break the kit's own code, so they are lifted meanwhile.
            session.transcript.has_patches = True
            with swapped(originals) as patches:
                call, reply = _send_and_read(session, request, args, kwargs, patches)
        else:
            call, reply = _send_and_read(session, request, args, kwargs, [])
    finally:
        guard.is_serving = was_serving
    if not request.is_nested:
        if reply.output:
            state.output.repeat(reply.output)
        call.printed = state.output.printed
    if call.error and call.error.type == CannotCross.__name__:
        raise session.refuse(call.error.message)  # it met a limit of the kit inside student code
    if call.error and call.exception is not None:
        call.exception = marked(call.exception, call.error, state.as_local)
        state.exceptions.append(call.exception)
        state.note_error(call.error, session.places)
    return call


def _send_and_read(
    session: "Session", request: Request, args: Any, kwargs: Any, patches: list[Patch]
) -> tuple[Call, Reply]:
    """Send a request and decode its reply. If that fails, end the process."""
    state = session.state
    try:
        process, link = session.connected()
        request.is_nested = link.is_busy
        if session.needs_begin or state.unsent:
            _add_pending_updates(session, request, link)
        with link.writing(request):
            if not request.is_nested:
                request.surroundings = state.watcher.changes(patches, link.encode)
            request.args, request.kwargs = link.encode_call(args, kwargs)
        if not state.open_requests:  # the output of a nested request belongs to the outer one
            state.output.start_call()
        state.open_requests += 1
        try:
            serve = partial(callbacks.answer, session, link, patches)
            reply = process.exchange(request, state.budget, serve)
        finally:
            state.open_requests -= 1
        if reply.refusal:
            raise CannotCross(reply.refusal)
        if request.begin and request.begin.asks_about_state:
            session.was_undisturbed &= reply.was_as_loaded and not session.guard.has_used_folder
        return _read_reply(session, reply), reply
    except (Ended, InvalidMessage, CannotCross, OSError, UsageError) as cause:
        session.end_process()
        raise session.give_up(cause) from None
    except BaseException:  # the two sides may no longer agree on what has crossed
        session.end_process()
        raise


def _add_pending_updates(session: "Session", request: Request, link: JudgeLink) -> None:
    """Add to a request the start of the check and the files that are not sent yet."""
    state = session.state
    if session.needs_begin:
        forgotten, link.forgotten = link.forgotten, []
        request.begin = state.as_message(forgotten, sorted(session.kept))
        request.begin.reseeds = session.seeds_each_check or not link.has_begun
        request.begin.asks_about_state, session.asks_about_state = session.asks_about_state, False
        link.has_begun = True
        session.needs_begin = False
    request.files, state.unsent = state.unsent, {}
    session.workspace.written |= request.files


def _read_reply(session: "Session", reply: Reply) -> Call:
    """Decode a reply, and keep its notes on skipped statements and banned libraries."""
    value, exception, *args = session.decode(reply, [reply.value, reply.exception, *reply.args])
    workspace = session.workspace
    if reply.error:
        if not issubclass(type(exception), BaseException):
            raise InvalidMessage
        problems.tidy(reply.error, workspace.files)
    if reply.skipped:
        workspace.note_skipped(reply.skipped)
    if reply.uses:
        workspace.note_uses(reply.uses, session.state.item.id)
    return Call(value, reply.error, "", args, exception if reply.error else None)
