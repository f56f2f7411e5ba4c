"""The worker in a plain child process, with no sandbox: what `test.py` uses, on any system."""

import faulthandler
import os
import threading
from functools import partial

from autograder.harness.execution.worker import Worker
from autograder.harness.protocol.messages import read_in_thread, write_frame


def serve(warm_up: str) -> None:
    """Run the warm-up code, and then answer the requests that come on stdin."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null_device = os.open(os.devnull, os.O_RDWR)
    trace = os.dup(2)
    exit_process = os._exit  # the worker replaces `os._exit`
    os.dup2(null_device, 0)
    os.dup2(null_device, 1)
    exec(warm_up, {})
    os.dup2(null_device, 2)
    faulthandler.enable(trace)

    def print_stack_and_exit() -> None:
        faulthandler.dump_traceback(trace)
        exit_process(1)

    pending = read_in_thread(requests, print_stack_and_exit)
    write_frame(replies, b"ready")
    Worker(partial(write_frame, replies), pending.get).serve()
    threading.Event().wait()  # until print_stack_and_exit ends the process
