"""Searches a handout for copies of what students must not get."""

import ast
import io
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from autograder.authoring.as_set import as_set
from autograder.authoring.markers import marker_word, without_markers
from autograder.authoring.stubs import Region, regions
from autograder.course import Assignment, files_in
from autograder.harness.notebook import Notebook
from autograder.harness.spec import UsageError
from autograder.intake.archives import UNREADABLE

RUN = 6  # tokens in a row that must agree
SHORTEST = 8  # a piece with fewer tokens may well occur by chance
SHORT = 25  # a piece with fewer tokens must occur whole
SHARE = 0.7  # of the runs of a longer piece
MAX_MEMBER_BYTES = 2**24
Runs = set[tuple[str, ...]]


class Piece(NamedTuple):
    """One function's solution, one helper, or one paragraph of a model answer."""

    place: str
    runs: Runs
    needed: float  # how many of its runs make a copy


def copies(assignment: Assignment, files: dict[str, bytes]) -> Iterator[str]:
    """What is wrong with these files of the handout."""
    pieces = list(_pieces(assignment))
    secret_runs = set().union(*(piece.runs for piece in pieces))
    staff_files = _staff_files(assignment)
    for name, data in _opened(files):
        text = _text(name, data)
        if text.strip() in staff_files:
            yield f"{name} is a copy of {staff_files[text.strip()]}. Take it out of the handout."
            continue
        found = secret_runs.intersection(_runs(_tokens(text)))
        copied = [piece.place for piece in pieces if len(piece.runs & found) >= piece.needed]
        marked = [n for n, line in enumerate(text.split("\n"), 1) if marker_word(line) == "BEGIN"]
        if copied:
            yield f"{name} holds the solution from {copied[0]}. Take it out of the handout."
        elif marked:
            yield (
                f"{name}, line {marked[0]}: this solution would be handed out. "
                "Markers are removed only from the files listed under `files`."
            )


def _pieces(assignment: Assignment) -> Iterator[Piece]:
    spec = assignment.spec
    for file, source in as_set(assignment).items():
        for region in regions(source, file, spec):
            place = f"{file.replace('.ipynb', '.py')}, line {region.begin}"
            for text in _texts(region, source):
                tokens = _tokens(text)
                runs = set(_runs(tokens))
                if len(tokens) >= SHORTEST:
                    yield Piece(place, runs, len(runs) * (1 if len(tokens) < SHORT else SHARE))


def _texts(region: Region, source: str) -> Iterator[str]:
    """The parts of a region that are worth a search. Imports and constants alone are not."""
    lines = source.split("\n")[region.begin : region.end - 1]
    text = without_markers("\n".join(lines))
    if region.is_prose:
        yield from re.split(r"\n[#\s]*\n", text)
        return
    if region.function:
        yield re.sub(r"(?m)(^|\s)#.*", "", text)
        return
    yield "\n".join(line for line in lines if line.startswith("#"))
    statements = [n for n in ast.parse(source).body if region.begin < n.lineno < region.end]
    definitions = [n for n in statements if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    for node in definitions:
        yield ast.get_source_segment(source, node) or ""
    if region.item and not definitions and len(_tokens(text)) >= SHORT:
        yield "\n".join(line for line in lines if not re.match("import |from |#", line))


def _tokens(text: str) -> list[str]:
    """Words and signs. Comment signs and quotes are left out, since copies change them."""
    return re.findall(r"\w+|[^\w\s#'\">]", text)


def _runs(tokens: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(RUN)), strict=False)


def _staff_files(assignment: Assignment) -> dict[str, str]:
    """The hidden checks, the known mistakes, the right variants and the seed, by their text."""
    work = {name.replace(".ipynb", ".py") for name in assignment.spec.files}
    paths = [
        path
        for path in files_in(assignment.solution)
        if path.name in work | {"mistakes.toml"} or path.match("test_*.py")
    ]
    root = assignment.course.root
    paths += root.glob("course.seed")
    texts = {_text(path.name, path.read_bytes()).strip(): path for path in paths}
    return {text: path.relative_to(root).as_posix() for text, path in texts.items() if text}


def _opened(files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """The files, with a zip replaced by its members."""
    for name, data in files.items():
        if not data.startswith(b"PK\x03\x04"):
            yield name, data
            continue
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                for member in archive.infolist():
                    if member.file_size <= MAX_MEMBER_BYTES:
                        yield f"{name}/{member.filename}", archive.read(member)
        except UNREADABLE as error:
            raise UsageError(f"{name} belongs in the handout, but is damaged: {error}") from None


def _text(name: str, data: bytes) -> str:
    """The text of a file; of a notebook, that of all its cells."""
    if name.endswith(".ipynb"):
        try:
            cells = msgspec.json.decode(data, type=Notebook).cells
            return "\n".join("".join(cell.source) for cell in cells)
        except msgspec.DecodeError:
            pass  # then it is searched as it is
    return data.decode(errors="replace").replace("\r\n", "\n")
