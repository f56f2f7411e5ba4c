"""Prepares a student's file for the app: highlighted lines, and a notebook's text and plots."""

import mimetypes
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

import msgspec
from markupsafe import Markup
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from autograder.files import decode_text
from autograder.intake.contents import Contents
from autograder.reports.excerpts import isolate
from autograder.store.records import CodeLine

MAX_LINES = 10_000  # of one file or notebook; the rest is in the plain text view
MAX_HIGHLIGHTED = 200_000  # characters
MAX_HIGHLIGHTED_LINE = 2000
MAX_OUTPUT = 20_000  # characters of one output
MAX_OUTPUTS = 100  # of one cell
MAX_CELLS = 2000
MAX_QUOTED = 300  # characters of the line that a comment is on
LANGUAGES = {
    ".py": "python",
    ".ipynb": "python",
    ".json": "json",
    ".toml": "toml",
    ".yml": "yaml",
    ".yaml": "yaml",
}
CSS_CLASSES = {  # for each kind of token; app.css gives them their colours
    Comment: "c",
    String: "s",
    Number: "m",
    Keyword: "k",
    Operator.Word: "k",
    Name.Function: "f",
    Name.Class: "f",
    Name.Decorator: "f",
}
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")
BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")


@dataclass
class Output:
    """One output of a notebook's cell."""

    text: str = ""
    image: str = ""  # a data address. In an <img>, an SVG can run no script and load nothing.


@dataclass
class Block:
    """A whole file, or one cell of a notebook."""

    cell: int  # from 1; 0 for a file
    text: str
    language: str = ""
    is_markdown: bool = False
    grade_id: str = ""  # nbgrader's name for the cell
    outputs: list[Output] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def highlighted(self) -> list[Markup]:
        return _highlighted(self.text, self.language)


@dataclass
class File:
    path: str
    blocks: list[Block]
    is_cut: bool = False

    def line(self, cell: int, number: int) -> CodeLine | None:
        """Return one line of a cell, or None if there is no such line."""
        for block in self.blocks:
            if block.cell == cell and 0 < number <= len(block.lines):
                return CodeLine(self.path, cell, number, block.lines[number - 1][:MAX_QUOTED])
        return None


class _Cell(msgspec.Struct):
    cell_type: str = "code"
    source: str | list[str] = ""
    outputs: Any = None  # grading never reads these, so they may be anything
    attachments: Any = None
    metadata: Any = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def paths_in(contents: Contents) -> list[str]:
    """Return the paths of the files that can be shown."""
    return list(dict.fromkeys([*contents.files, *contents.data]))


def text_of(contents: Contents, path: str) -> str:
    """Return a file as plain text. For a notebook, that is its JSON."""
    if path in contents.files:
        return contents.notebooks.get(path, contents.files[path])
    data = contents.data[path]
    return "This is not a text file." if b"\0\0" in data else decode_text(data)


def read_file(contents: Contents, path: str) -> File:
    """Prepare one of a student's files for showing. A very long one is cut."""
    file = File(path, [])
    lines_left = MAX_LINES
    for block in _blocks_of(contents, path):
        if lines_left <= 0 or len(file.blocks) == MAX_CELLS:
            file.is_cut = True
            break
        lines = block.lines
        file.is_cut = len(lines) > lines_left
        block.text = "\n".join(lines[:lines_left])
        file.blocks.append(block)
        lines_left -= len(lines)
    return file


def _blocks_of(contents: Contents, path: str) -> list[Block]:
    """Return the cells of a notebook, or else one block with an image or a text."""
    kind, _ = mimetypes.guess_type(f"file{PurePosixPath(path).suffix}")
    if path in contents.data and kind in IMAGE_TYPES:
        return [Block(0, "", outputs=[_picture(kind, contents.data[path])])]
    if path in contents.notebooks:
        # If it cannot be read, the code that was taken from it when it came in is shown.
        with suppress(msgspec.DecodeError, RecursionError):
            cells = msgspec.json.decode(contents.notebooks[path], type=_Notebook).cells
            return [_block(number, cell) for number, cell in enumerate(cells[: MAX_CELLS + 1], 1)]
    language = LANGUAGES.get(PurePosixPath(path.lower().removesuffix(".txt")).suffix, "")
    text = contents.files[path] if path in contents.files else text_of(contents, path)
    return [Block(0, text.removesuffix("\n"), language)]


def _block(number: int, cell: _Cell) -> Block:
    text = "".join(cell.source).replace("\r\n", "\n").replace("\r", "\n")
    language = "python" if cell.cell_type == "code" else ""
    block = Block(number, text, language, is_markdown=cell.cell_type == "markdown")
    nbgrader = cell.metadata.get("nbgrader") if isinstance(cell.metadata, dict) else None
    if isinstance(nbgrader, dict):
        block.grade_id = str(nbgrader.get("grade_id", ""))
    outputs = cell.outputs if isinstance(cell.outputs, list) else []
    if isinstance(cell.attachments, dict):
        outputs += [{"data": data} for data in cell.attachments.values()]
    block.outputs = [_output(each) for each in outputs[:MAX_OUTPUTS] if isinstance(each, dict)]
    if len(outputs) > MAX_OUTPUTS:
        block.outputs.append(Output(f"{len(outputs) - MAX_OUTPUTS} more outputs are not shown."))
    return block


def _output(output: dict[str, Any]) -> Output:
    """Return a plot as an image, and any other output as text, even HTML and scripts."""
    data = output["data"] if isinstance(output.get("data"), dict) else {}
    for kind in IMAGE_TYPES:
        encoded = _joined(data.get(kind))
        if BASE64.fullmatch(encoded):
            return Output(image=f"data:{kind};base64,{''.join(encoded.split())}")
    if drawing := _joined(data.get("image/svg+xml")):
        return _picture("image/svg+xml", drawing.encode(errors="replace"))
    plain = _joined(data.get("text/plain"))
    if not plain or plain.startswith("<IPython."):  # that only names the real output
        others = (_joined(value) for kind, value in data.items() if kind != "text/plain")
        plain = next(filter(None, others), plain)
    text = plain or _joined(output.get("text")) or _joined(output.get("traceback"), "\n")
    if len(text) > MAX_OUTPUT:
        text = f"{text[:MAX_OUTPUT]}\n{len(text) - MAX_OUTPUT:,} more characters are not shown."
    return Output(TERMINAL_COLOUR.sub("", text).rstrip())


def _picture(kind: str, data: bytes) -> Output:
    return Output(image=f"data:{kind};base64,{b64encode(data).decode()}")


def _joined(value: object, separator: str = "") -> str:
    """Return a notebook's text, which is stored as one string or as a list of them."""
    parts = value if isinstance(value, list) else [value]
    return separator.join(part for part in parts if isinstance(part, str))


@lru_cache(maxsize=64)
def _highlighted(text: str, language: str) -> list[Markup]:
    """Return each line as HTML, with syntax colours unless the text is very large."""
    plain = text.split("\n")
    is_large = len(text) > MAX_HIGHLIGHTED or max(map(len, plain)) > MAX_HIGHLIGHTED_LINE
    if not language or is_large:
        return [isolate(line) for line in plain]
    lines = [""]
    tokens = get_lexer_by_name(language).get_tokens_unprocessed(f"{text}\n")
    # Neighbours of one style are joined, so that a right-to-left phrase stays whole.
    for style, run in groupby(tokens, key=lambda token: _css_class(token[1])):
        for number, piece in enumerate("".join(value for _, _, value in run).split("\n")):
            if number > 0:  # a line break came before this piece
                lines.append("")
            shown = str(isolate(piece))
            lines[-1] += f'<i class="{style}">{shown}</i>' if style and piece else shown
    return [Markup(line) for line in lines[: len(plain)]]


@cache
def _css_class(kind: Any) -> str:
    return next((style for family, style in CSS_CLASSES.items() if kind in family), "")
