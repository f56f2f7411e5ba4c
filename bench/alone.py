"""Runs the students' code and its tests with no grader around them.

Each submission runs once, in a fork of a process that has loaded every library. There is no
sandbox, retry or feedback. So no grader that runs these tests can need much less.

A peer's Python runs this file, with the code that loads the libraries and one file for each
submission. Such a file is a JSON list of cells, which run in the folder that holds it. The output
is JSON: the CPU seconds per submission, and for each submission whether all of its cells ran well.
"""

import contextlib
import gc
import json
import os
import resource
import sys
from pathlib import Path
from types import ModuleType


def run(path: Path) -> bool:
    """Run the cells of one submission, and tell whether none of them failed."""
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    main = sys.modules["__main__"] = ModuleType("__main__")
    passed = True
    for cell in json.loads(path.read_text()):
        try:
            with contextlib.redirect_stdout(sys.stderr):
                exec(cell, vars(main))
        except Exception:  # As in a notebook, a failure ends only its own cell.
            passed = False
    return passed


def rehearse(path: Path) -> None:
    """Run one submission in this process and forget it, so that the libraries are fully loaded."""
    import_path = list(sys.path)
    run(path)
    sys.path[:] = import_path
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(f"{path.parent}{os.sep}"):
            del sys.modules[name]


def main() -> None:
    set_up, *files = sys.argv[1:]
    exec(set_up, {})
    rehearse(Path(files[0]))
    gc.freeze()
    passed = []
    for file in files:
        if (pid := os.fork()) == 0:
            os._exit(0 if run(Path(file)) else 1)
        passed.append(os.waitpid(pid, 0)[1] == 0)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps([(usage.ru_utime + usage.ru_stime) / len(files), passed]))


if __name__ == "__main__":
    main()
