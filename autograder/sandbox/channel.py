"""The judge's end of a sandbox: it starts one, watches it from outside and ends it."""

import os
import pickle
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from autograder.harness.checking import guard
from autograder.harness.checking.local import cannot_start
from autograder.harness.protocol.messages import HEADER, MAX_MESSAGE_BYTES, Stopped, frame
from autograder.harness.spec import Handout

TICK = 0.05  # seconds between two looks at a busy sandbox
MIN_WAIT = 0.005
MAX_THREADS = 128
MIN_FREE_BYTES = 2**23  # below this, a failed write may not be the student's fault
MAX_FILES = 10_000
BOOT = """
import sys
sys.path.insert(0, sys.argv[1])
from autograder.sandbox.parent import serve
del sys.path[0]
serve(sys.argv[2])
"""


class SandboxFault(OSError):
    """A failure of the machine or of the kit. It must never become a score."""


class WarmParent:
    """The judge's handle on the process that imports the libraries once and forks sandboxes."""

    starts_quickly = True
    is_students_kernel = False

    def __init__(
        self, handout: Handout, secrets: list[Path], user: int | None, max_abi: int, more: str = ""
    ) -> None:
        """Start the process. `more` is code to run after the assignment's `warm_up`."""
        self.handout = handout
        self.libraries: set[str] = set()
        self.user = user
        self.home = os.path.realpath(tempfile.mkdtemp(prefix="autograder-"))
        self.socket, parent_socket = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        kit = Path(__file__).resolve().parents[2]
        inherited = {k: v for k, v in os.environ.items() if k in ("HOME", "LD_LIBRARY_PATH")}
        environment = handout.environment()
        if user:  # that user may be unable to read the course's folder
            os.chmod(self.home, 0o711)
            for variable in handout.spec.environment:
                environment[variable] = shutil.copytree(
                    environment[variable], f"{self.home}/{variable}"
                )
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        with parent_socket:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", BOOT, str(kit), str(parent_socket.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self.log,
                pass_fds=[parent_socket.fileno()],
                env={"PATH": os.defpath} | inherited | environment,
                cwd="/",
                start_new_session=True,  # Ctrl-C must not look like a student's crash
            )
        data = [Path(environment[variable]) for variable in handout.spec.environment]
        data += handout.shared_folders()
        secrets = [path.resolve() for path in (*secrets, Path(self.home).parent)]
        settings = (data, secrets, handout.spec.limits, user, max_abi)
        self.socket.send(pickle.dumps((handout.spec.warm_up + more, self.home, settings)))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.home))

    def remove_folder(self, folder: Path) -> None:
        try:
            shutil.rmtree(folder)
        except (OSError, RecursionError):  # folders without permissions, or nested very deep
            subprocess.run(["chmod", "-Rf", "u+rwx", folder], check=False)
            subprocess.run(["rm", "-rf", folder], check=False)
        if shutil.disk_usage(self.home).free < MIN_FREE_BYTES:
            raise SandboxFault(f"the disk of {os.path.dirname(self.home)} is full. Free some space")

    def start(self, folder: Path) -> "SandboxChannel":
        """A new sandbox, which may write in this folder alone."""
        self.wait_until_ready()
        return SandboxChannel(self, str(folder))

    def wait_until_ready(self) -> set[str]:
        """Wait until the process has imported its libraries, and return their names."""
        if not self.log.closed:
            with self.log:
                if not (loaded := self.socket.recv(2**16)):
                    self.process.wait()
                    self.log.seek(0)
                    raise cannot_start(self.handout, self.log.read().decode(errors="replace"))
            self.libraries = set(loaded.decode().split())
        return self.libraries

    def ask(self, request: bytes, descriptors: tuple[int, ...] = ()) -> int:
        """Send a request to the process. Its answer is a process id or an exit status."""
        socket.send_fds(self.socket, [request], descriptors)
        if answer := self.socket.recv(16):
            return int(answer)
        raise SandboxFault("the sandbox's parent process died")

    def close(self) -> None:
        self.socket.close()
        self.log.close()
        self.process.wait()


class SandboxChannel:
    """The connection to one sandbox. It also enforces the limits on time, threads and disk."""

    def __init__(self, parent: WarmParent, scratch: str) -> None:
        self.parent = parent
        self.disk_bytes = parent.handout.spec.limits.disk_mb * 2**20
        self.scratch = scratch
        inbox, self.requests = os.pipe()
        self.replies, outbox = os.pipe()
        self.trace, trace = os.pipe()
        try:
            self.pid = parent.ask(os.fsencode(scratch), (inbox, outbox, trace))
        finally:
            for descriptor in (inbox, outbox, trace):
                os.close(descriptor)
        os.set_blocking(self.requests, False)
        os.set_blocking(self.trace, False)
        self.clock = (~self.pid << 3) | 2  # the kernel's id for a process's CPU clock
        self.outgoing, self.incoming = memoryview(b""), bytearray()
        self.events = select.poll()
        self.events.register(self.replies, select.POLLIN)
        self.closed = False
        self.cpu = 0.0
        self.inspected = time.monotonic()
        greeting = b"it died"
        with suppress(Stopped):
            greeting = self.receive(60)[0]
        if greeting != b"confined":
            self.close()
            raise SandboxFault(f"the sandbox could not be set up: {greeting.decode()}")

    def send(self, message: bytes) -> None:
        if self.parent.user:
            _give_to_folder_owner(self.scratch)
        self.outgoing = memoryview(frame(message))
        # What the student's threads did while the judge was busy depends on the machine's load.
        self.cpu = time.clock_gettime(self.clock)

    def receive(self, seconds: float) -> tuple[bytes, float]:
        """Wait for the next message. Return it with the seconds that it took.

        Time is CPU time plus sleep. Waiting for a core is free, so load changes no grade.
        """
        used = asleep = 0.0
        deadline = time.monotonic() + 60 + 30 * seconds
        while True:
            message = self._take() if self.incoming else None
            if message is None:
                self._transfer(wait=min(TICK, max(seconds - used - asleep, MIN_WAIT)))
                message = self._take()
            now, used = time.monotonic(), time.clock_gettime(self.clock) - self.cpu
            if now - self.inspected >= TICK and message is None:
                self.inspected = now
                with guard.lifted():  # or it would seem that the check has used the folder
                    is_asleep = self._inspect()
                if is_asleep:
                    asleep += TICK
            if used + asleep > seconds or now > deadline:
                raise self._stop("time")
            if message is not None:
                self.cpu += used
                return message, used + asleep

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        try:
            self.status = self.parent.ask(b"%d" % self.pid)
        finally:
            for descriptor in (self.requests, self.replies, self.trace):
                os.close(descriptor)

    def _take(self) -> bytes | None:
        """Remove one whole message from the buffer. Return None if there is none yet."""
        if len(self.incoming) < HEADER.size:
            return None
        end = HEADER.size + HEADER.unpack_from(self.incoming)[0]
        if end > HEADER.size + MAX_MESSAGE_BYTES:
            raise ValueError("the reply is too long")
        if len(self.incoming) < end:
            return None
        message = bytes(self.incoming[HEADER.size : end])
        del self.incoming[:end]
        return message

    def _transfer(self, wait: float) -> None:
        """Write and read what the pipes allow, waiting for at most this many seconds."""
        if self.outgoing:
            try:
                self.outgoing = self.outgoing[os.write(self.requests, self.outgoing) :]
            except BlockingIOError:
                pass
            except BrokenPipeError:
                raise self._stop("") from None
        if self.outgoing:
            self.events.register(self.requests, select.POLLOUT)
        ready = dict(self.events.poll(wait * 1000))
        if self.outgoing:
            self.events.unregister(self.requests)
        if self.replies in ready:
            if not (data := os.read(self.replies, 2**16)):
                raise self._stop("")
            self.incoming += data

    def _inspect(self) -> bool:
        """Enforce what resource limits cannot, and tell whether the process is asleep."""
        fields = self._status()
        state, threads = fields[0], int(fields[17])
        if threads > MAX_THREADS:
            raise self._stop("threads")
        written = 0
        with suppress(OSError):  # not every kernel counts; the folder is measured as well
            counters = Path(f"/proc/{self.pid}/io").read_text().split()
            written = int(counters[counters.index("write_bytes:") + 1])
        if written > 4 * self.disk_bytes or _is_over_quota(self.scratch, self.disk_bytes):
            raise self._stop("disk space")
        return state == "S"

    def _status(self) -> list[str]:
        return Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()

    def _stop(self, limit: str) -> Stopped:
        """End the process, and return the exception that says where it was."""
        # SIGABRT makes Python say which line it is on. The kill that follows cannot be ignored.
        os.kill(self.pid, signal.SIGABRT)
        trace = b""
        for _ in range(100):
            with suppress(BlockingIOError):
                trace += os.read(self.trace, 2**16)
            if b"in serve\n" in trace or b"  ...\n" in trace or self._status()[0] == "Z":
                break
            time.sleep(0.01)
        with suppress(BlockingIOError):
            trace += os.read(self.trace, 2**16)
        died_by_itself = self._status()[0] == "Z"
        self.close()
        if died_by_itself and self.status in (-signal.SIGKILL, -signal.SIGTERM):
            raise SandboxFault("the sandbox was killed from outside")  # it cannot signal itself
        return Stopped(limit, trace.decode(errors="replace"))


def _give_to_folder_owner(folder: str) -> None:
    """Give the files that a check has made to the user who owns their folder."""
    owner = os.stat(folder).st_uid
    for top, folders, files in os.walk(folder):
        for name in folders + files:
            with suppress(OSError):
                os.chown(os.path.join(top, name), owner, owner, follow_symlinks=False)


def _is_over_quota(folder: str, max_bytes: float) -> bool:
    """Whether a folder holds too many files or bytes, or cannot be measured."""
    pending, files, size = [folder], 0, 0
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    files += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if files > MAX_FILES or size > max_bytes:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # what cannot be measured cannot be allowed
            return True
    return False
