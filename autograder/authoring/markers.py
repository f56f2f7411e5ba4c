"""Finds the solution markers in a reference, and refuses lines that look like mistyped markers."""

import ast
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from autograder.harness.notebook import is_notebook
from autograder.harness.spec import UsageError, is_code

# Any punctuation may surround the words: `###`, `#`, `<!-- -->`, `===` or `**`.
MARKER = re.compile(r"[\W_]*+(?i:(BEGIN|END)[\s_-]+SOLUTION)(?![^\W_])(.*)")
LINE_MARKER = re.compile(r"[ \t]*#+ ?SOLUTION(?: NO PROMPT)?[ \t]*$")  # Otter's, after code
STAFF_ONLY = re.compile(r"[\W_]*+(?i:BEGIN (HIDDEN TESTS?|MARK(?:ING)? SCHEME))[\W_]*$")
LABEL = re.compile(r"[\W_]*+SOLUTION(?: NO PROMPT)?(?:[\W_]*$|\**:)")
# Other tools' markers, such as START CODE HERE and END CODE HERE.
OTHER_OPENING = re.compile(r"[\W_]*+(?:BEGIN|START)[ _](?:YOUR[ _])?(?:CODE|ANSWER|HID|SOL|SECRET)")
OTHER_CLOSING = re.compile(r"[\W_]*+(END|STOP)(\b|_)")
EDGE_WORDS = ("begin", "start", "end", "stop")
SOLUTION_WORDS = ("solution", "soln", "sol", "answer")
HOW_TO_MARK = "Write `### BEGIN SOLUTION` and `### END SOLUTION`, each on a line of its own"


class Span(NamedTuple):
    """A part of the reference that students do not get: the lines between `begin` and `end`."""

    begin: int
    end: int
    is_prose: bool = False  # in a text file, or in a text cell of a notebook
    has_marker_lines: bool = True  # otherwise `# SOLUTION` ends one of its own lines

    def includes(self, number: int) -> bool:
        """Return whether the line is in this part, or is one of its markers."""
        return self.begin <= number <= self.end


def marker_word(line: str) -> str:
    """Return "BEGIN" or "END" if the line is a marker, and otherwise ""."""
    match = MARKER.match(line)
    if not match:
        return ""
    # A marker in capitals may have a remark after it. In lower case, that would be a sentence.
    is_in_capitals = "SOLUTION" in line[: match.start(2)]
    remark = re.sub(r"(?i)no prompt|[\W_]", "", match[2])
    if remark and not is_in_capitals:
        return ""
    return match[1].upper()


def has_marker(text: str) -> bool:
    return any(marker_word(line) or _ends_in_marker(line) for line in text.split("\n"))


def without_markers(source: str) -> str:
    lines = (line for line in source.split("\n") if not marker_word(line))
    return "\n".join(LINE_MARKER.sub("", line) for line in lines)


def spans(source: str, file: str) -> list[Span]:
    """Return the marked parts, in order. Raises UsageError for what may be a faulty marker."""
    lines = source.split("\n")
    is_prose = _prose_lines(lines, file)
    _refuse_mistyped_markers(lines, is_prose, file)
    found = _paired(lines, is_prose, file)
    marked_lines = []
    for number, line in enumerate(lines, 1):
        if any(span.includes(number) for span in found):
            continue
        is_just_above_region = any(span.begin in (number + 1, number + 2) for span in found)
        if _ends_in_marker(line) and not is_prose[number - 1]:
            marked_lines.append(number)
        elif STAFF_ONLY.match(line):
            advice = "Put marking notes in a solution region, and hidden tests in checks/"
            raise _error(file, number, f"what follows `{line.strip()}` is not removed. {advice}")
        elif LABEL.match(line) and not is_just_above_region:
            raise _error(file, number, f"`{line.strip()[:60]}` would be handed out. {HOW_TO_MARK}")
    _refuse_other_pairs(lines, found, file)
    return sorted(found + _marked_statements(source, marked_lines, file))


def with_standard_markers(source: str, file: str) -> str:
    """Return the source with every marker in nbgrader's spelling, on a line of its own."""
    lines = source.split("\n")
    for span in reversed(spans(source, file)):
        inside = lines[span.begin : span.end - 1]
        if span.is_prose:
            prefix = "# " if is_notebook(file) else ""
        else:
            # A comment may start at the margin, but the stub that replaces it may not.
            code = (line for line in inside if line.strip() and not line.lstrip().startswith("#"))
            marker_indent = _indent(lines[span.begin - 1]) if span.has_marker_lines else ""
            prefix = marker_indent or _indent(next(code, ""))
        begin, end = f"{prefix}### BEGIN SOLUTION", f"{prefix}### END SOLUTION"
        if span.has_marker_lines:
            lines[span.begin - 1], lines[span.end - 1] = begin, end
        else:
            inside = [LINE_MARKER.sub("", line) for line in inside]
            lines[span.begin : span.end - 1] = [begin, *inside, end]
    return "\n".join(lines)


def reference_name(file: str) -> str:
    """Return the name of a file in solutions/, where a notebook is kept as a .py file."""
    return file.replace(".ipynb", ".py")


def reference_line(file: str, number: int) -> str:
    """Name a line of the reference, for a message."""
    return f"{reference_name(file)}, line {number}"


def parse(source: str, file: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise UsageError(f"{file}, line {error.lineno}: {error.msg}") from None


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _error(file: str, number: int, message: str) -> UsageError:
    return UsageError(f"{reference_line(file, number)}: {message}.")


def _prose_lines(lines: list[str], file: str) -> list[bool]:
    """Return for each line whether it is text, and not code."""
    found, is_prose = [], not is_code(file)
    for line in lines:
        if is_notebook(file) and line.startswith("# %%"):
            is_prose = "[markdown]" in line
        found.append(is_prose)
    return found


def _paired(lines: list[str], is_prose: list[bool], file: str) -> list[Span]:
    """Return a span for each pair of BEGIN and END markers."""
    no_end = "this BEGIN SOLUTION has no END SOLUTION"
    found = []
    begin = None  # the line of the BEGIN marker that is open
    for number, line in enumerate(lines, 1):
        word = marker_word(line)
        if word and not is_prose[number - 1] and not line.lstrip().startswith("#"):
            raise _error(file, number, f"in code, a marker must be a comment. {HOW_TO_MARK}")
        if begin and is_notebook(file) and line.startswith("# %%"):
            raise _error(file, begin, f"{no_end} in its cell. Add one")
        if word == "BEGIN":
            if begin:
                raise _error(file, begin, f"{no_end}. Add one")
            begin = number
        elif word == "END":
            if not begin:
                raise _error(file, number, "this END SOLUTION has no BEGIN SOLUTION. Add one")
            found.append(Span(begin, number, is_prose[number - 1]))
            begin = None
    if begin:
        raise _error(file, begin, f"{no_end}. Add one")
    return found


def _ends_in_marker(line: str) -> bool:
    return bool(LINE_MARKER.search(line)) and not line.lstrip().startswith("#")


def _refuse_mistyped_markers(lines: list[str], is_prose: list[bool], file: str) -> None:
    in_region = False
    for number, line in enumerate(lines, 1):
        if word := marker_word(line):
            in_region = word == "BEGIN"
        elif in_region and not line.isupper():
            continue  # it is removed in any case
        elif _is_mistyped_marker(line, is_prose[number - 1]):
            message = f"`{line.strip()}` looks like a mistyped marker. {HOW_TO_MARK}"
            raise _error(file, number, message)


def _is_mistyped_marker(line: str, is_prose: bool) -> bool:
    if re.search(r"\b(BEGIN|END)[\s_-]+SOLUTION\b", line):
        return True  # it shares its line with something else, and nbgrader would act on it
    if is_prose:
        code, comment = "", line
    else:
        code, _, comment = line.partition("#")
    words = [w for w in re.findall(r"[^\W\d_]+", comment.lower()) if w not in ("of", "the")]
    if code.strip() and len(words) == 1 and not _ends_in_marker(line):
        return _is_similar(words[0], "solution")
    if not words or len(words) > 3:
        return False
    if any(_is_similar("".join(words), f"{edge}solution", 0.9) for edge in EDGE_WORDS):
        return True
    if len(words) != 2:
        return False
    if any(word in EDGE_WORDS for word in words):
        return any(_is_similar(word, known) for word in words for known in SOLUTION_WORDS)
    has_edge = any(_is_similar(word, edge, 0.65) for word in words for edge in EDGE_WORDS)
    return has_edge and any(_is_similar(word, "solution") for word in words)


def _is_similar(word: str, known: str, min_ratio: float = 0.75) -> bool:
    if abs(len(word) - len(known)) > 1:
        return False
    return SequenceMatcher(None, word, known).ratio() >= min_ratio


def _refuse_other_pairs(lines: list[str], found: list[Span], file: str) -> None:
    """Refuse a pair such as START CODE HERE and END CODE HERE with no real markers between."""
    begin = None
    for number, line in enumerate(lines, 1):
        if any(span.includes(number) for span in found):
            begin = None
        elif OTHER_OPENING.match(line):
            begin = number
        elif begin and OTHER_CLOSING.match(line):
            if any(inner.strip() for inner in lines[begin : number - 1]):
                message = f"what follows `{lines[begin - 1].strip()}` would be handed out"
                raise _error(file, begin, f"{message}. {HOW_TO_MARK}")
            begin = None


def _marked_statements(source: str, numbers: list[int], file: str) -> list[Span]:
    """Return a span for the statement at each of these lines. Adjacent statements share one."""
    if not numbers:
        return []
    nodes = [node for node in ast.walk(parse(source, file)) if isinstance(node, ast.stmt)]
    found: list[Span] = []
    for number in numbers:
        around = [node for node in nodes if node.lineno <= number <= (node.end_lineno or 0)]
        if not around:
            raise _error(file, number, f"this marker is not part of a statement. {HOW_TO_MARK}")
        # Take the statement that starts on the latest line. Of several there, take the first.
        node = max(around, key=lambda node: (node.lineno, -node.col_offset))
        begin, end = node.lineno - 1, (node.end_lineno or number) + 1
        while found and begin < found[-1].end:
            earlier = found.pop()
            begin, end = min(begin, earlier.begin), max(end, earlier.end)
        found.append(Span(begin, end, has_marker_lines=False))
    return found
