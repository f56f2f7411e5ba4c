"""A notebook as one Python text, so that it loads, splices and compares like any other file."""

import ast
import re
import warnings

import msgspec

from autograder.harness.magics import RUN_CALL, WRITE_CALL, plain_cell, plain_lines
from autograder.harness.protocol.commands import place_to_write, read_command
from autograder.harness.protocol.salvage import UNPARSABLE
from autograder.harness.protocol.sources import is_code, is_notebook, safe_text, source_text

MAX_CODE_BYTES = 2**20
CELL = "# %% cell"
COLAB_NOTE = "# Commented out IPython magic to ensure Python compatibility."
COLAB_CELL_MAGIC = re.compile(r"(?m)^# %%(?:time|capture|prun|writefile|file)\b.*+\n(?:#.*+\n)*+")
COLAB_PARAGRAPH = re.compile(rf"(?m)^{re.escape(COLAB_NOTE)}\n(?:.++\n)++")
COLAB_LINE_MAGIC = re.compile(r"(?m)^([ \t]*+)# ([ \t]*+%(?:run|time) )")
STRING = r"""(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")"""
RUNS = re.compile(rf"(?m)^([ \t]*+){re.escape(RUN_CALL)}({STRING})\)$")
WRITES = re.compile(rf"(?m)^{re.escape(WRITE_CALL)}({STRING}), ({STRING})\)$")
MODULE_PATH = re.compile(r"(?:\w{1,50}/){0,5}[\w-]{1,50}\.py")
JUPYTER_WRAPPED = re.compile(
    rf"(?m)^get_ipython\(\)\.run_cell_magic\('(?:time|capture|prun)', {STRING}, ({STRING})\)$"
)


class Cell(msgspec.Struct):
    cell_type: str = "code"
    source: str | list[str] = ""


class Notebook(msgspec.Struct):
    cells: list[Cell]  # outputs and metadata are never read


def notebook_text(json: str | bytes) -> str:
    """Join a notebook's code cells into Python. Raises ValueError if it is not a notebook."""
    try:
        cells = msgspec.json.decode(json, type=Notebook).cells
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not a valid notebook ({error})") from None
    if sum(len("".join(c.source)) for c in cells if c.cell_type == "code") > MAX_CODE_BYTES:
        raise ValueError(f"its code is larger than {MAX_CODE_BYTES >> 20} MB")
    return "".join(
        f"{CELL} {number}\n{plain_cell(''.join(cell.source))}\n"
        for number, cell in enumerate(cells, 1)
        if cell.cell_type == "code"
    )


def exported_text(script: str) -> str:
    """Turn a notebook that was saved as .py into plain Python.

    Colab and Jupyter both hide the code under a magic, so it is brought back.
    """

    def uncomment_cell(cell: re.Match[str]) -> str:
        return plain_cell(re.sub(r"(?m)^# ?", "", cell[0]))

    def uncomment_lines(paragraph: re.Match[str]) -> str:
        return COLAB_LINE_MAGIC.sub(r"\1\2", paragraph[0])

    script = script.replace("\r\n", "\n")
    script = COLAB_CELL_MAGIC.sub(uncomment_cell, script)
    script = COLAB_PARAGRAPH.sub(uncomment_lines, script)
    script = JUPYTER_WRAPPED.sub(lambda call: plain_cell(_text_of(call[1])), script)
    return plain_lines(script)


def with_runs_as_imports(source: str) -> str:
    """Rewrite `%run tools.py` as `from tools import *`, for code that is read but not run."""

    def as_import(call: re.Match[str]) -> str:
        path = place_to_write(read_command(_text_of(call[2])))
        parts = re.sub(r"\.(py|ipynb)$", "", path).split("/")
        parts = [re.sub(r"[- ]", "_", part) for part in parts]
        if not all(part.isidentifier() for part in parts):
            return f"{call[1]}get_ipython().run_line_magic('run', {path!r})"
        return f"{call[1]}from {'.'.join(parts)} import *"

    return RUNS.sub(as_import, source) if RUN_CALL in source else source


def written_modules(files: dict[str, bytes]) -> dict[str, bytes]:
    """The modules that the notebooks among these files make with `%%writefile`."""
    written: dict[str, bytes] = {}
    for notebook in filter(is_code, files):
        if WRITE_CALL.encode() not in files[notebook]:
            continue
        for call in WRITES.finditer(source_text(files[notebook])):
            command, text = read_command(_text_of(call[1])), _text_of(call[2])
            name = place_to_write(command)
            if name in files and name != notebook and not is_notebook(notebook):
                continue  # a file that was handed in beside a script is graded as it came
            if not command.appends:
                written[name] = safe_text(text).encode()
            elif name in written:
                written[name] += safe_text(text).encode()
    return {name: data for name, data in written.items() if MODULE_PATH.fullmatch(name)}


def place(file: str, line: int, source: str) -> str:
    """A line of a file, as its author would look for it."""
    lines = source.split("\n")[:line]
    if is_notebook(file):
        for start in reversed(range(len(lines))):
            if lines[start].startswith(CELL):
                return f"{file}, {lines[start].removeprefix('# %% ')}, line {line - start - 1}"
    return f"{file}, line {line}"


def _text_of(literal: str) -> str:
    """The value of a string literal. Empty if it is not valid."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(literal))
    except UNPARSABLE:
        return ""
