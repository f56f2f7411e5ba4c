"""Turns IPython's own syntax into plain Python, line for line.

IPython can do this too, but it is slow to import, changes line numbers, and can take minutes over a
long cell. The tests compare the two.
"""

import re
import textwrap

# The magics that change what later cells find become the calls that IPython makes of them.
# `execution/shell.py` answers those calls.
RUN_CALL = "get_ipython().run_line_magic('run', "
WRITE_CALL = "get_ipython().run_cell_magic('writefile', "

CELL_MAGIC = re.compile(r"(\s*+)%%(\w++)(?!\?)([^\n]*+)")
WRAPPING = ("time", "capture", "prun")  # their cell runs as usual
WRITING = ("writefile", "file")
LINE = r"(?:[^\n\\]++|\\\n?)*+"  # with the lines that a backslash adds to it
TARGETS = r"""(?:[\w., \t*()]|\[[^\n\]=]*+\])++=[ \t]*+"""
MAGIC = re.compile(rf"(?P<targets>{TARGETS}(?=!|%\w))?(?P<command>[!%?,;/]{LINE})")
HELP = re.compile(r"[\w.*\[\]-]++\?\??[ \t]*+(?=\n|\Z)")
TIMED = re.compile(r"%(?:time|prun)[ \t]++(?:-[qs][ \t]++|--no-raise-error[ \t]++)*+(?=\S)")
RUN = re.compile(r"%run[ \t]++(.+)", re.DOTALL)
# Alone in its cell, a magic needs no percent sign.
WITHOUT_SIGN = re.compile(
    r"\s*+(?=(?:run|pip|conda|cd|ls) (?!if |and |or |i[ns] |not )\w.*+\s*+\Z)"
)
INDENTED_START = re.compile(r"\n*+( ++)\w")
INDENT = re.compile(r"[ \t\f]*+")
COMMENT_OR_STRING = re.compile(
    r"""
      \#[^\n]*+
    | "{3} (?: [^"\\]++ | \\.? | "(?!"") )*+ (?:"{3})?
    | '{3} (?: [^'\\]++ | \\.? | '(?!'') )*+ (?:'{3})?
    | " (?: [^"\\\n]++ | \\.? )*+ "?
    | ' (?: [^'\\\n]++ | \\.? )*+ '?
    """,
    re.VERBOSE | re.DOTALL,
)
PYTHON_PART = re.compile(
    COMMENT_OR_STRING.pattern + r"| \\\n | [()\[\]{}\n]", COMMENT_OR_STRING.flags
)
MAX_STACKED = 5  # magics that wrap each other


def plain_cell(code: str) -> str:
    """Turn one cell into plain Python. Shell commands and most magics become comments."""
    code = textwrap.dedent(code.replace("\r\n", "\n"))
    if first := INDENTED_START.match(code):  # Jupyter forgives a space before the first line
        code = re.sub(f"(?m)^{first[1]}", "", code)
    if sign := WITHOUT_SIGN.match(code):
        code = f"{sign[0]}%{code[sign.end() :]}"
    above = ""
    for _ in range(MAX_STACKED):
        if not (magic := CELL_MAGIC.match(code)):
            break
        space, name, arguments = magic.groups()
        above += "\n" * space.count("\n")
        body = code[magic.end() :]
        if name in WRITING:
            return above + _writing_call(arguments, body[1:]) + _commented(body)
        if name not in WRAPPING:  # another language, or a trial that keeps no names
            return above + _commented(code[len(space) :])
        code = textwrap.dedent(body)
    return above + plain_lines(code)


def plain_lines(code: str) -> str:
    """Turn line magics into plain Python. Strings and brackets stay as they are."""
    if not any(sign in code for sign in "!%?"):
        return code
    parts = []
    position = 0
    while position < len(code):
        start = _end_of(INDENT, code, position)
        parts.append(code[position:start])
        text, position = _statement(code, start)
        parts.append(text)
    return "".join(parts)


def _statement(code: str, start: int) -> tuple[str, int]:
    """The plain form of the line that begins at `start`, and where it ends."""
    targets = ""
    for _ in range(MAX_STACKED):
        magic = MAGIC.match(code, start)
        if not magic or not TIMED.match(magic["command"]):
            break
        targets += magic["targets"] or ""
        start = _end_of(TIMED, code, magic.start("command"))
    if found := MAGIC.match(code, start) or HELP.match(code, start):
        if run := RUN.match(found[0]):
            arguments = run[1].replace("\\\n", " ").strip()
            return f"{RUN_CALL}{arguments!r})" + "\n" * found[0].count("\n"), found.end()
        return "pass  # " + found[0].rstrip(" ").replace("\n", "\n# "), found.end()
    end = _end_of_python(code, start)
    return targets + code[start:end], end


def _end_of_python(code: str, start: int) -> int:
    """Where a line of Python ends, with all that its strings and brackets add to it."""
    depth = 0
    for part in PYTHON_PART.finditer(code, start):
        if part[0] in ("(", "[", "{"):
            depth += 1
        elif part[0] in (")", "]", "}"):
            depth = max(depth - 1, 0)
        elif part[0] == "\n" and not depth:
            return part.end()
    return len(code)


def _end_of(pattern: re.Pattern[str], code: str, start: int) -> int:
    match = pattern.match(code, start)
    return match.end() if match else start


def _writing_call(arguments: str, text: str) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    return f"{WRITE_CALL}{arguments.strip()!r}, {text!r})"


def _commented(code: str) -> str:
    return textwrap.indent(code, "# ")
