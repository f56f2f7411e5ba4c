"""Runs the students' code and its tests with no grader around them, and prints the CPU time.

Each submission runs once, in a fork of a process that has loaded every library. There is no
sandbox, retry or feedback. So no grader that runs these tests can need much less.

A peer's Python runs this file, with the code that loads the libraries and one file for each
submission. Such a file is a JSON list of cells, which run in the folder that holds it.
"""

import contextlib
import gc
import json
import os
import resource
import sys
from pathlib import Path
from types import ModuleType


def run(path: Path) -> None:
    """Run the cells of one submission. As in a notebook, a failure ends only its own cell."""
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    main = sys.modules["__main__"] = ModuleType("__main__")
    for cell in json.loads(path.read_text()):
        with contextlib.suppress(Exception), contextlib.redirect_stdout(sys.stderr):
            exec(cell, vars(main))


def rehearse(path: Path) -> None:
    """Run one submission in this process and forget it, so that the libraries are fully loaded."""
    run(path)
    sys.path.remove(str(path.parent))
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(f"{path.parent}{os.sep}"):
            del sys.modules[name]


def main() -> None:
    set_up, *files = sys.argv[1:]
    exec(set_up, {})
    rehearse(Path(files[0]))
    gc.freeze()
    for file in files:
        if (pid := os.fork()) == 0:
            run(Path(file))
            os._exit(0)
        os.waitpid(pid, 0)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print((usage.ru_utime + usage.ru_stime) / len(files))


if __name__ == "__main__":
    main()
