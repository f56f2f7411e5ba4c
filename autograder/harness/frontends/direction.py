"""Keeps Persian, Arabic or Hebrew words from reordering the code and values around them.

Left alone, a screen shows `{'a': 1, 'b': 2}` backwards if a and b are such words.
"""

import html
import re

RIGHT_TO_LEFT = "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefe"
# A phrase ends at a quote, a bracket, a separator of values or a gap between columns.
WITHIN_PHRASE = r"""(?:(?![,:] |  )[^'"\[\]{}=|\t\n])"""
PHRASE = re.compile(rf"([{RIGHT_TO_LEFT}](?:{WITHIN_PHRASE}*[{RIGHT_TO_LEFT}])?)")
ESCAPE = re.compile(r"(\\(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt]))")
OVERRIDE = re.compile("[\u202a-\u202e\u2066-\u2069]")  # invisible, and turns the rest of a line
LEFT_TO_RIGHT_MARK = "\u200e"
PROMPT = ">>> "
MAX_REPEATED = 400  # characters; a longer line is data to copy rather than to read


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(PHRASE.search(text))


def as_html(text: str) -> str:
    """Escaped HTML in which each phrase stands apart. Copying it adds no invisible characters."""
    if text.isascii():
        return html.escape(text)
    parts = [html.escape(part) for part in PHRASE.split(_without_overrides(text))]
    for index in range(1, len(parts), 2):
        phrase = ESCAPE.sub(r"<bdi dir=ltr>\1</bdi>", parts[index])
        parts[index] = f"<bdi>{phrase}</bdi>"
    return "".join(parts)


def as_plain_text(text: str) -> str:
    """Prepare text for a terminal, with an invisible mark after each right-to-left phrase.

    The marks keep a line in order, but break copied code. So code that needs them is shown twice:
    as a comment to read, and with escapes to run.
    """
    if text.isascii():
        return text
    lines = []
    for line in text.split("\n"):
        indentation, prompt, code = line.partition(PROMPT)
        if not prompt or indentation.strip():
            lines.append(_with_marks(line))
        elif len(code) <= MAX_REPEATED and _is_reordered(code):
            lines.append(f"{indentation}{PROMPT}# {_with_marks(code)}")
            lines.append(re.sub(f"[{RIGHT_TO_LEFT}]", _escape, line))
        else:
            lines.append(line)
    return "\n".join(lines)


def _with_marks(text: str) -> str:
    return PHRASE.sub(rf"\1{LEFT_TO_RIGHT_MARK}", _without_overrides(text))


def _is_reordered(line: str) -> bool:
    """Whether a screen would swap a right-to-left phrase with the next number or phrase."""
    after_phrases = PHRASE.split(line)[2::2]
    is_joined = any(not re.search("[A-Za-z]", text) for text in after_phrases[:-1])
    return is_joined or any(re.match(r"[\W_]*\d", text) for text in after_phrases)


def _without_overrides(text: str) -> str:
    return OVERRIDE.sub(_escape, text)


def _escape(letter: re.Match[str]) -> str:
    return f"\\u{ord(letter[0]):04x}"
