"""What a fork does to itself before it sees student code."""

import ctypes
import os
import resource
import signal
import struct
import sys
import sysconfig
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs as Fs

from autograder.harness.spec import Limits
from autograder.sandbox import syscalls

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SECCOMP_MODE_FILTER = 2
ALL_SCOPES = 3  # abstract sockets and signals
CAPABILITY_VERSION_3 = 0x20080522
SYSTEM = "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache /etc/localtime"
SHARED = "/usr/share/zoneinfo /usr/share/fonts /dev/urandom"
SCRATCH = int(
    Fs.READ_FILE
    | Fs.READ_DIR
    | Fs.WRITE_FILE
    | Fs.MAKE_REG
    | Fs.MAKE_DIR
    | Fs.REMOVE_FILE
    | Fs.REMOVE_DIR
    | Fs.REFER
    | Fs.TRUNCATE
)
libc = ctypes.CDLL(None, use_errno=True)
libc.prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4


class Confinement:
    """The rules of a sandbox. They are prepared once, in the warm parent."""

    def __init__(
        self, data: list[Path], secrets: list[Path], limits: Limits, user: int | None, max_abi: int
    ) -> None:
        self.user, self.parent = user, os.getpid()
        try:
            self.abi = abi = min(landlock.get_abi_version(), max_abi)
        except landlock.LandlockError:
            if not user:
                raise
            self.abi = abi = 0  # file permissions must do
        rights = 13  # how many kinds of access this version of Landlock knows
        if abi >= 2:
            rights += 1  # REFER
        if abi >= 3:
            rights += 1  # TRUNCATE
        self.handled = (1 << rights) - 1
        self.ruleset = _ruleset(self.handled, has_scopes=abi >= 6)
        grants = [*_grants(_libraries(), secrets), *_grants(data, [])]
        grants.append((Path(os.devnull), Fs.READ_FILE | Fs.WRITE_FILE))
        self.rules = [self._rule(path, access) for path, access in grants]
        code = syscalls.program()
        self.bpf = ctypes.create_string_buffer(code)
        fprog = struct.pack("HP", len(code) // 8, ctypes.addressof(self.bpf))
        self.fprog = ctypes.create_string_buffer(fprog)
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        self.limits = {
            resource.RLIMIT_AS: in_use + int(limits.memory_mb * 2**20),
            resource.RLIMIT_FSIZE: int(limits.disk_mb * 2**20),
            resource.RLIMIT_NOFILE: 256,
            resource.RLIMIT_CORE: 0,
        }

    def enter(self, scratch: str, keep: Iterable[int]) -> None:
        """Confine this process. It may write only in `scratch`. Descriptors in `keep` stay open."""
        # Closing every possible descriptor is a million calls on some builds of Python.
        inherited = {int(name) for name in os.listdir("/proc/self/fd")} - {0, 1, 2, *keep}
        if self.user and not self.abi:
            os.chown(scratch, self.user, self.user)
            os.setgroups([])
            os.setgid(self.user)
            os.setuid(self.user)
        _checked(libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
        if os.getppid() != self.parent:
            raise OSError("the warm parent is gone")
        _checked(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        if self.abi:
            # A ruleset of its own: a shared one would open this scratch folder to later forks.
            ruleset = landlock.create_ruleset(self.ruleset)
            own_rule = self._rule(scratch, SCRATCH)
            for rule in (*self.rules, own_rule):
                landlock.add_rule(ruleset, rule)
            landlock.restrict_self(ruleset, None)
            inherited |= {ruleset, own_rule.parent_fd}
        for descriptor in inherited:
            with suppress(OSError):  # one of them was the listing's own
                os.close(descriptor)
        for limit, value in self.limits.items():
            hard = resource.getrlimit(limit)[1]
            value = value if hard == resource.RLIM_INFINITY else min(value, hard)
            resource.setrlimit(limit, (value, value))
        _checked(libc.capset(struct.pack("Ii", CAPABILITY_VERSION_3, 0), bytes(24)))
        _checked(
            libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(self.fprog), 0, 0)
        )

    def _rule(self, path: Path | str, access: int) -> landlock.PathBeneathAttr:
        return landlock.PathBeneathAttr(access & self.handled, os.open(path, os.O_PATH))


def try_confinement() -> None:
    """Confine a fork of this process as a sandbox is confined. Raises OSError if that fails."""
    reader, writer = os.pipe()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        if (pid := os.fork()) == 0:
            try:
                confinement = Confinement([], [], Limits(), None, max_abi=99)
                confinement.parent = os.getppid()
                confinement.enter(folder, keep=[writer])
                os.write(writer, b"confined")
            except Exception as error:
                os.write(writer, f"{type(error).__name__}: {error}".encode())
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader, "rb") as answers:
            answer = answers.read().decode()
        os.waitpid(pid, 0)
    if answer != "confined":
        raise OSError(answer or "a confined process died")


def _ruleset(handled: int, has_scopes: bool) -> landlock.RulesetAttr:
    """Describe a Landlock ruleset, with scopes if the kernel accepts them.

    Scopes keep signals inside the sandbox. They may be absent: seccomp does that too.
    """
    if has_scopes:
        scoped = landlock.RulesetAttr(handled, 0, ALL_SCOPES)
        # Some kernels report ABI 6, and yet refuse scopes with EINVAL. Any other cause of this
        # error shows again when the ruleset without scopes is made.
        with suppress(OSError, landlock.LandlockError):
            os.close(landlock.create_ruleset(scoped))
            return scoped
    return landlock.RulesetAttr(handled, 0, 0)


def _libraries() -> list[Path]:
    """The folders and files that Python and its libraries need to read.

    This is not all of sys.path: an editable install puts the whole course on it.
    """
    paths = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    paths += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    paths += [f"{sys.base_prefix}/lib", *SYSTEM.split(), *SHARED.split()]
    return [Path(path) for path in paths]


def _grants(paths: Iterable[Path], secrets: list[Path]) -> Iterator[tuple[Path, int]]:
    """Yield read access to each path, except to the secrets in it.

    The other files in a folder that holds a secret stay readable.
    """
    real = {path.resolve() for path in paths if path.exists()}
    for path in sorted(real):
        if path in secrets or not real.isdisjoint(path.parents):
            continue
        if any(path in secret.parents for secret in secrets):
            yield path, Fs.READ_DIR
            yield from _grants((p for p in path.iterdir() if not p.is_symlink()), secrets)
        else:
            access = (Fs.READ_FILE | Fs.READ_DIR) if path.is_dir() else Fs.READ_FILE
            yield path, access


def _checked(result: int) -> None:
    """Raise OSError if a call to the C library has failed."""
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
