"""Tells an exception that proves a mistake from one that may come from this machine.

Right code can fail here because it needs another Python, a library, a file or more room than it
gets. Such a failure is no evidence, and a person must look at it.
"""

import difflib
import errno
import re
import sys
from types import ModuleType

from autograder.harness.protocol.messages import CannotCross, Error

VERSION = "Python {}.{}".format(*sys.version_info)
OWN_FAULTS = (errno.EEXIST, errno.EISDIR, errno.EBADF)  # the same on every machine
NO_SPACE = (errno.ENOSPC, errno.EFBIG)
# Syntax that handouts allow, with the version that brought it.
NEWER_SYNTAX = [
    ((3, 12), re.compile(r"^\s*(type\s+\w+\s*(\[.*\])?\s*=|((async\s+)?def|class)\s+\w+\s*\[)")),
    ((3, 13), re.compile(r"^\s*(type|def|class)\s+\w+\s*\[[^\]]*=")),
    ((3, 14), re.compile(r"""^\s*except\*?\s+[\w.]+\s*,|(?<![\w"'])r?tr?["']""")),
    ((3, 15), re.compile(r"^\s*lazy\s+(import|from)\b|[\[({]\s*\*\*?\w.*\sfor\s")),
]
F_STRING = re.compile(r"""(?i)(?<!\w)r?fr?["'].*\{""")
# What later versions added to built-in types and to paths, as Python's errors name it.
NEWER_METHODS = re.compile(
    r"'(int|bool)' object has no attribute 'is_integer'|Path'( object)? has no attribute"
    r"|(replace|map|batched|read_text|glob|relative_to)\(\) (takes no|got an unexpected) keyword"
)


class Unfinished(Exception):
    """Raised in place of a function that overran its own item, to spare later items the wait."""


class PrivateAttribute(AttributeError):
    """Student code asked a check's object for something that is not shared."""


def doubt_about(exception: BaseException, error: Error, source: str, raised_in: str) -> str:
    """Explain why the code may be right despite its exception. Empty if there is no doubt.

    `source` is that of the error's file. `raised_in` is the library that raised it, if one did.
    """
    if isinstance(exception, Unfinished | PrivateAttribute | CannotCross):
        return error.message
    if raised_in in ("multiprocessing", "subprocess"):
        return f"it uses {raised_in}, which cannot run here"
    if isinstance(exception, MemoryError):
        return "it ran out of memory"
    if isinstance(exception, OSError):
        return _about_the_system(exception, raised_in)
    if isinstance(exception, SyntaxError):
        return about_syntax(error, source)
    if isinstance(exception, ModuleNotFoundError):
        return f"it needs {exception.name}, which is not installed or handed in"
    if type(exception) is LookupError and raised_in:
        return f"{raised_in} lacks some data that it needs. Install that, and grade again"
    missing = _missing_from_a_library(exception)
    if not missing and NEWER_METHODS.search(error.message):
        missing = "something"
    if missing:
        return f"it uses {missing} that this machine's {VERSION} and libraries do not have"
    return ""


def about_syntax(error: Error, source: str) -> str:
    """Explain why a syntax error may be right code for a newer Python. Empty if it cannot be."""
    line = "".join(source.split("\n")[error.line - 1 : error.line])
    is_newer = any(sys.version_info < since and new.search(line) for since, new in NEWER_SYNTAX)
    # From 3.12 on, an f-string may hold quotes of its own kind, backslashes and line breaks.
    if sys.version_info < (3, 12) and re.search("f-string|unterminated string", error.message):
        is_newer = is_newer or "backslash" in error.message or _has_f_string(source, error.line)
    if not is_newer:
        return ""
    return (
        f"line {error.line} of {error.file} seems to be written for a newer version than {VERSION}"
        ". Try it with that version"
    )


def _has_f_string(source: str, line: int) -> bool:
    """Whether an f-string starts on this line or just above.

    Python reports such an error at the end of the statement, which may be some lines further.
    """
    return any(map(F_STRING.search, source.split("\n")[max(line - 5, 0) : line]))


def _about_the_system(exception: OSError, raised_in: str) -> str:
    """Explain why an OSError may be caused by this machine. Empty if it cannot be."""
    if exception.errno in NO_SPACE:
        return "it ran out of disk space"
    if isinstance(exception, FileNotFoundError) and exception.errno:
        return "it needs a file that is not here, and may exist on its author's machine"
    is_from_outside = exception.errno or raised_in in ("urllib", "requests")
    if is_from_outside and exception.errno not in OWN_FAULTS:
        return "it needs a file, a connection or a program that the sandbox does not allow"
    return ""


def _missing_from_a_library(exception: BaseException) -> str:
    """Describe a name that a library lacks here, such as `itertools.batched`.

    The result is empty if the name is only a misspelling of one that exists.
    """
    if isinstance(exception, ImportError):
        module = sys.modules.get(exception.name or "")
        found = re.search(r"cannot import name '(\w+)'", str(exception))
        name = found[1] if found else ""
    else:
        module, name = getattr(exception, "obj", None), getattr(exception, "name", "")
    if not isinstance(exception, ImportError | AttributeError) or not name:
        return ""
    if not isinstance(module, ModuleType) or not _is_library(module):
        return ""
    if module.__name__.partition(".")[0] in sys.stdlib_module_names:
        alike = [known for known in vars(module) if abs(len(known) - len(name)) < 2]
        if difflib.get_close_matches(name, alike, cutoff=0.8):
            return ""
    return f"{module.__name__}.{name}, a name"


def _is_library(module: ModuleType) -> bool:
    loader = getattr(vars(module).get("__spec__"), "loader", None)
    return loader is not None and not type(loader).__module__.startswith("autograder.")
