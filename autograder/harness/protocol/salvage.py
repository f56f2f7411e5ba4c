"""Parses as much of a file with syntax errors as can be trusted, keeping its line numbers."""

import ast
import re
import time

from autograder.harness.protocol.messages import Error

DEF = re.compile(r"\s*(?:async\s+)?def\s+(\w+)")
METHOD = re.compile(r"\s*def\s+\w+\s*\(\s*(self|cls)\b")
MEMBER = re.compile(rf"{METHOD.pattern}|\s*@(static|class)method")
CLASS = re.compile(r"class\s+(\w+)")
CONTINUATION = re.compile(r"\s*(#|$|[)\]}](?!\s*def\b)|(else|elif|except|finally)\b)")
UNFINISHED = ("unterminated triple-quoted", "was never closed", "unexpected EOF")
MAX_EXTENSIONS = 300  # unindented lines within one string or bracket
MAX_ERRORS = 20  # after so many, the end of an open bracket is no longer searched for
TOO_MANY_ERRORS = 1000  # after so many, only definitions and imports are looked for
DEFINITION = re.compile(r"\s*(@|(async|def|class|import|from)\s)")
MAX_SECONDS = 2  # for a process that no one else limits
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def salvage(source: str, file: str, thorough: bool = True) -> tuple[list[ast.stmt], list[Error]]:
    """Return the statements that parse, and the errors of the others.

    A broken function is replaced by one that raises its error.

    Some errors show only when code is compiled, which can take exponential time. So only a
    process under limits may be `thorough`.
    """
    lines = source.split("\n")
    body: list[ast.stmt] = []
    errors: list[Error] = []
    owner: ast.ClassDef | None = None
    start = 0
    deadline = time.process_time() + MAX_SECONDS
    while start < len(lines):
        if not thorough and time.process_time() > deadline:
            raise RecursionError("the file is too broken to be read")
        line = lines[start]
        is_passed_over = len(errors) >= TOO_MANY_ERRORS and not DEFINITION.match(line)
        if is_passed_over or not line.strip() or line.lstrip().startswith("#"):
            start += 1
            continue
        nodes, end, error = _block(lines, start, file, thorough, len(errors) < MAX_ERRORS)
        if error:
            nodes = _stand_in(line, error)
            if error.type != "IndentationError" or not CLASS.match(line):
                errors.append(error)
        for node in nodes:
            is_function = isinstance(node, ast.FunctionDef)
            is_indented = _indent(line) > 0
            is_member = METHOD.match(line) or (is_indented and _belongs_in_class(node))
            if owner and is_member:
                owner.body.append(node)
            elif is_function or not is_indented:
                body.append(node)
                if isinstance(node, ast.ClassDef):
                    owner = node
                elif is_function:
                    owner = None
            else:
                errors.append(Error("IndentationError", "unexpected indent", [], file, start + 1))
        start = end
    return body, errors


def _belongs_in_class(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.Assign | ast.AnnAssign)


def _indent(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip())


def _block(
    lines: list[str], start: int, file: str, thorough: bool, may_extend: bool
) -> tuple[list[ast.stmt], int, Error | None]:
    """The statement that begins at `start`, where it ends, and its error if it is broken."""
    head = start
    while lines[head].lstrip().startswith("@") and head + 1 < len(lines):
        head += 1
    depth = _indent(lines[start])

    def next_end(after: int) -> int:
        for index in range(after + 1, len(lines)):
            if _indent(lines[index]) <= depth and not CONTINUATION.match(lines[index]):
                return index
        return len(lines)

    end = first_end = next_end(head)
    attempts = MAX_EXTENSIONS if may_extend else 0
    for _ in range(attempts):
        nodes, error = _parse(lines, start, end, file, thorough)
        if error is None:
            return nodes, end, None
        if "unicode error" in error.message and lines[start].startswith(('"""', "'''")):
            return [], end, error  # prose with LaTeX in it, as Colab exports text cells
        if end == len(lines) or not any(words in error.message for words in UNFINISHED):
            break
        end = next_end(end)
    # Stop at the next method, so that one broken method does not take the others with it.
    member = MEMBER if DEF.match(lines[head]) else DEF
    end = next((i for i in range(head + 1, first_end) if member.match(lines[i])), first_end)
    while end - 1 > head and lines[end - 1].lstrip().startswith("@"):
        end -= 1
    nodes, error = _parse(lines, start, end, file, thorough)
    return nodes, end, error


def _parse(
    lines: list[str], start: int, end: int, file: str, thorough: bool
) -> tuple[list[ast.stmt], Error | None]:
    """Parse some lines on their own. Return their statements, or else their error."""
    indented = lines[start][0].isspace()
    text = ("if 1:\n" if indented else "\n") + "\n".join(lines[start:end]) + "\n"
    try:
        tree = ast.parse(text, file)
        if thorough:
            compile(tree, file, "exec", dont_inherit=True)
    except UNPARSABLE as error:
        # The text has one extra line at its top. The error must lie within the block.
        line = (getattr(error, "lineno", 0) or 2) + start - 1
        line = min(max(line, start + 1), end)
        message = re.sub(r"\(detected at line \d+\)| on line \d+", "", getattr(error, "msg", ""))
        name = type(error).__name__ if isinstance(error, SyntaxError) else "SyntaxError"
        return [], Error(name, message.strip() or str(error), [], file, line)
    ast.increment_lineno(tree, start - 1)
    first = tree.body[0] if tree.body else None
    if indented and isinstance(first, ast.If):
        return first.body, None
    return tree.body, None


def _stand_in(line: str, error: Error) -> list[ast.stmt]:
    """A replacement for the broken function or class that begins on this line."""
    if function := DEF.match(line):
        text = f"def {function[1]}(*args, **kwargs): raise {error.type}({error.message!r})"
    elif header := CLASS.match(line):
        text = f"class {header[1]}: pass"
    else:
        return []
    try:
        return ast.increment_lineno(ast.parse(text), error.line - 1).body
    except SyntaxError:  # the name itself is the fault
        return []
