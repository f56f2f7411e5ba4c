"""Runs "Try it" lines as a student would, each in a fresh process in the student's folder.

`replay` starts this file as a program, so that the student's code never meets the tests' imports.
"""

import ast
import contextlib
import io
import math
import os
import pickle
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

IMPORT = re.compile(r"(?m)^((?:import|from) (\w+).*)")
FLOAT = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?)")
CUT = re.compile(r" \.\.\. \[(?:and more|[\d,]+ more characters)\]$")


def replay(folder, problems, notebook=None, environment=None):
    """How each problem's lines differ from what it says. `notebook` is code to run first."""
    command = [sys.executable, __file__]
    env = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"} | (environment or {})
    env["PYTHONPATH"] = os.pathsep.join([str(folder), str(Path(__file__).parents[1])])
    task = pickle.dumps((problems, notebook))
    done = subprocess.run(command, input=task, cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return [line for line in done.stdout.decode().splitlines() if line.startswith("DIFFERS")]


def run_lines(lines, names):
    """The value of the last line, or the exception that it raises, and what it prints."""
    *setup, last = ast.parse("\n".join(lines)).body
    exec(compile(ast.Module(setup, []), "setup", "exec"), names)
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            if isinstance(last, ast.Expr):
                value = eval(compile(ast.Expression(last.value), "last", "eval"), names)
            else:
                value = exec(compile(ast.Module([last], []), "last", "exec"), names)
        except Exception as error:
            return None, type(error).__name__, printed.getvalue()
    return value, "", printed.getvalue()


def run_script(problem):
    with tempfile.TemporaryDirectory() as scratch:
        given = {Path(name).parts[0] for name in problem.inputs}
        copy = Path(scratch, "copy")
        shutil.copytree(".", copy, symlinks=True, ignore=shutil.ignore_patterns(*given))
        for name, text in problem.inputs.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(text.encode())
        os.chdir(copy)
        sys.path[0], sys.argv = str(copy), shlex.split(problem.calls[0])[1:]
        sys.stdin = io.StringIO(problem.inputs.get("The input", ""))
        lines = ["import runpy, sys", "_ = runpy.run_path(sys.argv[0], run_name='__main__')"]
        return run_lines(lines, {})


def reads_the_same(one, other):
    """The last digits of a float depend on the processor's routines, and may move a cut."""
    parts = [FLOAT.split(CUT.sub("", text)) for text in (one, other)]
    if CUT.search(one) or CUT.search(other):
        length = min(map(len, parts)) - 2
        parts = [each[:length] for each in parts] if length > 0 else parts
    first, second = parts
    numbers = zip(first[1::2], second[1::2], strict=False)
    is_close = all(math.isclose(float(a), float(b), abs_tol=1e-12) for a, b in numbers)
    return first[::2] == second[::2] and is_close


def difference(problem, names):
    from autograder.harness.checking.showing import show

    if problem.calls[0].startswith("python "):
        value, error, printed = run_script(problem)
    else:
        value, error, printed = run_lines(problem.calls, names)
    # The feedback then says which name is missing, or that the error came before these lines.
    if problem.kind == "unwritten" or "The error comes earlier" in problem.caveat:
        return "" if error else "it does not fail"
    if error != (problem.error.type if problem.error else ""):
        return f"it raises {error or 'nothing'}, not {problem.error}"
    if problem.actual and not reads_the_same(show(value), problem.actual):
        return f"it gives {show(value, 200)}, not {problem.actual[:200]}"
    lost = [line for line in problem.chatter.splitlines()[1:] if line not in printed]
    return f"it does not print {lost[0]!r}" if lost else ""


def load_libraries():
    """Import what the student's files do. That takes long, so the forks share it."""
    for path in Path().glob("*.py"):
        for line, package in IMPORT.findall(path.read_text("utf-8")):
            is_own = Path(package).is_dir() or Path(f"{package}.py").exists()
            if not is_own and package != "autograder":
                with contextlib.suppress(ImportError, SyntaxError):
                    exec(line, {})


def main():
    problems, notebook = pickle.load(sys.stdin.buffer)
    names = {"__name__": "__main__"}
    load_libraries()
    for cell in notebook or []:
        with contextlib.suppress(Exception):
            exec(cell, names)
    distinct = {repr([p.calls, p.inputs, p.actual, p.error, p.chatter]): p for p in problems}
    for problem in distinct.values():
        sys.stdout.flush()
        if os.fork() == 0:
            try:
                found = difference(problem, names)
            except BaseException as error:
                found = f"it cannot be run: {error!r}"
            if found:
                print(f"\nDIFFERS {problem.calls[-1][:200]!r}: {found!r}", flush=True)
            os._exit(0)
        assert os.wait()[1] == 0


if __name__ == "__main__":
    main()
