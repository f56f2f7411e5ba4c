"""Searches a handout for copies of what students must not get."""

import ast
import io
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from autograder.authoring.assigned import assigned_reference
from autograder.authoring.markers import (
    marker_word,
    reference_line,
    reference_name,
    without_markers,
)
from autograder.authoring.stubs import Region, regions
from autograder.course import Assignment, files_in
from autograder.harness.notebook import Notebook
from autograder.harness.spec import UsageError
from autograder.intake.archives import UNREADABLE

NGRAM_SIZE = 6  # tokens in a row that must agree
MIN_TOKENS = 8  # a piece with fewer tokens may well occur by chance
LONG_PIECE_TOKENS = 25  # a piece with fewer tokens must occur whole
COPIED_SHARE = 0.7  # how much of a long piece must occur
MAX_MEMBER_BYTES = 2**24
NGrams = set[tuple[str, ...]]


class Piece(NamedTuple):
    """One function's solution, one helper, or one paragraph of a model answer."""

    place: str
    ngrams: NGrams
    needed: float  # a file with this many of its n-grams holds a copy


def copies(assignment: Assignment, files: dict[str, bytes]) -> Iterator[str]:
    """Yield a message for each of these handout files that holds something secret."""
    pieces = list(_pieces(assignment))
    secret_ngrams = set().union(*(piece.ngrams for piece in pieces))
    staff_files = _staff_files(assignment)
    for name, data in _unzipped(files):
        text = _text(name, data)
        if text.strip() in staff_files:
            yield f"{name} is a copy of {staff_files[text.strip()]}. Take it out of the handout."
            continue
        found = secret_ngrams.intersection(_ngrams(_tokens(text)))
        copied = [piece.place for piece in pieces if len(piece.ngrams & found) >= piece.needed]
        marked = [n for n, line in enumerate(text.split("\n"), 1) if marker_word(line) == "BEGIN"]
        if copied:
            yield f"{name} holds the solution from {copied[0]}. Take it out of the handout."
        elif marked:
            yield (
                f"{name}, line {marked[0]}: this solution would be handed out. Delete it, or "
                "list the file under `files`: solutions are removed only from those files."
            )


def _pieces(assignment: Assignment) -> Iterator[Piece]:
    for file, source in assigned_reference(assignment).items():
        for region in regions(source, file, assignment.spec):
            for text in _texts(region, source):
                tokens = _tokens(text)
                if len(tokens) < MIN_TOKENS:
                    continue
                ngrams = set(_ngrams(tokens))
                share = 1 if len(tokens) < LONG_PIECE_TOKENS else COPIED_SHARE
                yield Piece(reference_line(file, region.begin), ngrams, len(ngrams) * share)


def _texts(region: Region, source: str) -> Iterator[str]:
    """Yield the parts of a region to search for. Imports and constants alone are left out."""
    lines = source.split("\n")[region.begin : region.end - 1]
    text = without_markers("\n".join(lines))
    if region.is_prose:
        yield from re.split(r"\n[#\s]*\n", text)  # its paragraphs
        return
    if region.function:
        yield re.sub(r"(?m)(^|\s)#.*", "", text)  # without comments
        return
    yield "\n".join(line for line in lines if line.startswith("#"))
    statements = [node for node in ast.parse(source).body if node.lineno in region.inner_lines]
    definitions = [n for n in statements if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    for node in definitions:
        yield ast.get_source_segment(source, node) or ""
    if region.item and not definitions and len(_tokens(text)) >= LONG_PIECE_TOKENS:
        yield "\n".join(line for line in lines if not re.match("import |from |#", line))


def _tokens(text: str) -> list[str]:
    """Split a text into words and punctuation, without #, > and quotes, which copies change."""
    return re.findall(r"\w+|[^\w\s#'\">]", text)


def _ngrams(tokens: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(NGRAM_SIZE)), strict=False)


def _staff_files(assignment: Assignment) -> dict[str, str]:
    """Map the text of each file that only staff may see to that file's path."""
    work = {reference_name(name) for name in assignment.spec.files}
    paths = [
        path
        for path in files_in(assignment.solution)
        if path.name in work | {"mistakes.toml"} or path.match("test_*.py")
    ]
    root = assignment.course.root
    paths += root.glob("course.seed")
    texts = {_text(path.name, path.read_bytes()).strip(): path for path in paths}
    return {text: path.relative_to(root).as_posix() for text, path in texts.items() if text}


def _unzipped(files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and contents of each file, with a zip replaced by its members."""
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
            raise UsageError(
                f"{name} belongs in the handout, but is damaged ({error}). Replace it."
            ) from None


def _text(name: str, data: bytes) -> str:
    """Return the text of a file. For a notebook, this is the text of all its cells."""
    if name.endswith(".ipynb"):
        try:
            cells = msgspec.json.decode(data, type=Notebook).cells
            return "\n".join("".join(cell.source) for cell in cells)
        except msgspec.DecodeError:
            pass  # then it is searched as it is
    return data.decode(errors="replace").replace("\r\n", "\n")
