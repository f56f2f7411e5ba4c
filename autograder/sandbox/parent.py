"""The warm parent: imports the libraries once, then forks a sandbox on request.

A fork inherits memory, so this process never reads a solution, a check or a submission.
"""

import encodings.utf_8_sig  # noqa: F401 - or each fork would import it to read the student's files
import faulthandler
import gc
import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
from functools import partial
from typing import NoReturn

from autograder.harness.execution.worker import Worker
from autograder.harness.protocol.messages import frame, read_frame, write_frame
from autograder.sandbox.confine import Confinement


def serve(descriptor: str) -> None:
    """Run the warm-up code, and then fork sandboxes until the judge closes the socket."""
    judge = socket.socket(fileno=int(descriptor))
    warm_up, home, settings = pickle.loads(judge.recv(2**20))
    try:
        exec(warm_up, {})
        confinement = Confinement(*settings)
        if len(os.listdir("/proc/self/task")) > 1:
            raise RuntimeError("warm_up started a thread. Remove that code: a fork loses threads")
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        gc.collect()
        gc.freeze()  # or each fork's collector would touch, and so copy, every page
        gc.set_threshold(20_000)
        judge.send(" ".join(name for name in sys.modules if "." not in name).encode())
        _fork_on_request(judge, confinement)
    finally:
        shutil.rmtree(home, ignore_errors=True)
    os._exit(0)  # tearing the libraries down in order would only cost time


def _fork_on_request(judge: socket.socket, confinement: Confinement) -> None:
    """Answer the judge's requests.

    A folder and three pipes ask for a new sandbox. A process id asks for the end of one.
    """
    running: set[int] = set()  # not yet waited for, so that their ids cannot be reused
    try:
        while True:
            request, pipes, _, _ = socket.recv_fds(judge, 4096, 3)
            if not request:
                return
            if not pipes:
                pid = int(request)
                running.remove(pid)
                judge.send(b"%d" % _end(pid))
                continue
            if (pid := os.fork()) == 0:
                _sandbox(confinement, os.fsdecode(request), *pipes)
            running.add(pid)
            for pipe in pipes:
                os.close(pipe)
            judge.send(b"%d" % pid)
    finally:
        for pid in running:
            _end(pid)


def _end(pid: int) -> int:
    """Kill a sandbox, and return its exit status."""
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _sandbox(
    confinement: Confinement, scratch: str, inbox: int, outbox: int, trace: int
) -> NoReturn:
    """Confine this fork, and run the worker in it."""
    exit_process = os._exit  # the worker replaces `os._exit`
    try:
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
        try:
            confinement.enter(scratch, keep=(inbox, outbox, trace))
        except Exception as error:
            os.write(outbox, frame(f"{type(error).__name__}: {error}".encode()))
            raise
        os.write(outbox, frame(b"confined"))
        faulthandler.enable(trace)
        with open(inbox, "rb") as requests, open(outbox, "wb") as replies:
            Worker(partial(write_frame, replies), partial(read_frame, requests)).serve()
    finally:
        exit_process(1)
