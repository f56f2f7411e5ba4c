"""Reads the files that sentiment.py writes, in any layout whose meaning is clear."""

import re
from functools import lru_cache
from typing import NamedTuple


class Unreadable(Exception):
    """The output may be right, but a person has to read it."""


def decode(data: bytes) -> str:
    """Return a file's text. An accent may be lost, but no graded word has one."""
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return re.sub(r"\r+\n?", "\n", data.decode(encoding, errors="replace"))


class Table(NamedTuple):
    """The contents of a feature file."""

    words: list[str]  # the header, in lower case, without the label's name
    label_name: str
    rows: list[list[float]]
    has_row_in_header: bool = False  # the line end after the header is missing


# Matches a header that is followed by a row of numbers on the same line.
HEADER_THEN_ROW = re.compile(r"\A(\s*.*[a-z])[, ]*(?=\d(?: *, *\d+){2,}[, ]*$)", re.MULTILINE)


def _cells(line: str) -> list[str]:
    cells = [cell.strip() for cell in line.strip().removesuffix(",").split(",")]
    if '"' not in line:
        return cells  # the usual case, and much faster for long rows
    return [re.sub(r'^"(\w+)"$', r"\1", cell) for cell in cells]


def read_table(data: bytes) -> Table:
    text, added_line_ends = HEADER_THEN_ROW.subn("\\1\n", decode(data).lower(), count=1)
    lines = [_cells(line) for line in text.split("\n") if line.strip()]
    header, label_name = [], ""
    if lines and not set(lines[0]).issubset({"0", "1"}):
        header = lines.pop(0)
    if header and re.search("class|label", header[-1]):
        label_name = header.pop()
    try:
        rows = [list(map(float, cells)) for cells in lines]
    except ValueError:
        raise Unreadable("its rows are not numbers with commas between them") from None
    return Table(header, label_name, rows, has_row_in_header=added_line_ends > 0)


class Results(NamedTuple):
    """The two accuracies that a program reports, as fractions."""

    train: float | None = None
    test: float | None = None
    named: bool = True  # whether the text names the file of each; if not, their order decides


# A number, and any percent sign after it.
NUMBER = re.compile(r"(?<![\w.])(?<!\d,)(\d*\.\d+|\d+)(?!\w|[.,]\d)( *%| percent)?")
RATIO = re.compile(r"(\d+) *(?:/|out of|of) *(\d+)")
# Times, dates, durations, the numbers of steps and Python's version.
OTHER_NUMBERS = re.compile(
    r"\d+:\d\d(:\d\d(,\d{3})?)?(\.\d+)?|\d+-\d+-\d+"
    r"|(?<![\d.])[\d.]+ *(ms|s|secs?|seconds?|minutes?)\b"
    r"|\b(part|task|step|run|experiment) *#?\d+(\.\d+)?(?![\d.]*%)|^ *\d+[.)] "
    r"|python \d[\d.]*",
    re.MULTILINE,
)
# Words that say what the next number measures.
MEASURE = re.compile(
    r"accura|error|wrong|incorrect|misclass|precision|recall|f-?1|time|elapsed|prior|baseline"
    r"|alpha|size"
)
# In "tested on the training set", the word "tested" does not name a set.
TESTED_ON_TRAINING = re.compile(
    r"test(?:ed|ing)?(?:[ \t_=(>'\"-]|:\s*|on|with|using|against|the|file|name|data|set|used|was"
    r"|is|accuracy|results?|preprocessed|\./)*(?=train(?!ed|ing (?:on|file)| on))"
)
# Nor does "testing" in "trainingSet.txt for testing".
USED_FOR_TESTING = re.compile(
    r"(?<=txt|set) (?:was |is )?(?:used )?(?:for|as) (?:both |the |training |data |and )*"
    r"test(?:ing)?\b"
)


class Value(NamedTuple):
    """An accuracy, and where it is in the text."""

    share: float
    start: int
    end: int


@lru_cache(64)  # several checks read each run
def read_results(text: str) -> Results:
    """Find the two accuracies in a text. If it has several pairs, the last one counts."""
    text = OTHER_NUMBERS.sub(" ", _without_tables(text.lower()))
    values = _accuracies(text)
    if not values:
        if re.search(r"\d", text):
            raise Unreadable("none of its numbers is clearly an accuracy")
        return Results()
    shares = [value.share for value in values]
    named_split = _split_named(text)
    if len(values) == 1 and named_split == "train":
        return Results(train=shares[0])
    if len(values) == 1 and named_split == "test":
        return Results(test=shares[0])
    readings = [[_split_named(part) for part in parts] for parts in _contexts(text, values)]
    half = len(values) / 2
    for splits in readings:
        if splits.count("train") == half and splits.count("test") == half:
            last = dict(zip(splits, shares, strict=True))
            return Results(last["train"], last["test"])
    fits_usual_order = not named_split or readings[0] in (["train", ""], ["", "test"])
    if len(values) == 2 and fits_usual_order:
        return Results(shares[0], shares[1], named=False)
    raise Unreadable("it is not clear which accuracy belongs to which file")


def _without_tables(text: str) -> str:
    """Rewrite each row of a table as "heading: cell; heading: cell"."""
    lines = []
    headings: list[str] = []
    for line in text.split("\n"):
        cells = re.split(r" *[;|,\t] *| {2,}", line.strip(" |;"))
        has_data = re.search(r"\d|\.txt|:", line)
        if len(cells) > 1 and not has_data and re.search("acc|test", line):
            headings = cells
            line = ""
        elif len(cells) == len(headings) and re.search(r"\d", line):
            line = "; ".join(f"{head}: {cell}" for head, cell in zip(headings, cells, strict=True))
        lines.append(line)
    return "\n".join(lines)


def _accuracies(text: str) -> list[Value]:
    """Return the accuracies in a text. A count such as 7/9 is used only if there is no other."""
    found: list[Value] = []
    previous_end = 0
    without_ratios = RATIO.sub(lambda match: " " * len(match[0]), text)
    for match in NUMBER.finditer(without_ratios):
        before, after = text[previous_end : match.start()], text[match.end() :]
        previous_end = match.end()
        if not _is_accuracy(match, before, after):
            continue
        number = float(match[1])
        # 0.95% is a fraction too: on a few sentences, no accuracy lies between 0 and 1%.
        value = Value(number / 100 if number > 1 else number, *match.span())
        if not (found and _repeats(found[-1], value, text)):
            found.append(value)
    return found or _ratios(text)


def _is_accuracy(match: re.Match[str], before: str, after: str) -> bool:
    """Decide from the text around a number whether it is an accuracy."""
    number, percent_sign = match.groups()
    measures = MEASURE.findall(before.rstrip().rpartition("\n")[2])
    measures_something_else = measures and measures[-1] != "accura"
    if measures_something_else or float(number) > 100:
        return False
    if "." in number or percent_sign:
        return True
    follows_the_word = re.search(r"accuracy(\W*|.*[:=]\s*|.* (is|was|of) )$", before)
    is_a_count = re.match(r" +(sent|sampl|exampl|review|row|line|word)", after)
    return bool(follows_the_word) and not is_a_count


def _repeats(first: Value, second: Value, text: str) -> bool:
    """Return whether the second value only repeats the first, as in "0.75 (75%)"."""
    is_adjacent = re.fullmatch(r"[ (=,]*(or)? *", text[first.end : second.start])
    return bool(is_adjacent) and abs(first.share - second.share) < 0.006


def _ratios(text: str) -> list[Value]:
    found = []
    for match in RATIO.finditer(text):
        right, total = int(match[1]), int(match[2])
        if total > 0 and right <= total:
            found.append(Value(right / total, *match.span()))
    return found


def _split_named(text: str) -> str:
    """Return "train", "test" or "" for the file that a text says the model was tested on.

    The text about the test file may name the training file too, so "test" is looked for first.
    """
    text = TESTED_ON_TRAINING.sub("", USED_FOR_TESTING.sub("", text))
    if re.search(r"(?<![a-z])test(?!ed|s\b)|[/_]test|(?<=processed)test", text):
        return "test"
    return "train" if "train" in text else ""


def _contexts(text: str, values: list[Value]) -> list[list[str]]:
    """For each possible layout, return the text that describes each value. The surest is first."""

    def around(border: str) -> list[str]:
        return [
            re.split(border, text[: v.start])[-1] + " # " + re.split(border, text[v.end :])[0]
            for v in values
        ]

    starts = [0, *(value.end for value in values)]
    ends = [*(value.start for value in values), len(text)]
    gaps = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    same_line = around("\n")
    same_paragraph = around(r"\n[-=*#_~ ]*\n")
    text_before, text_after = gaps[:-1], gaps[1:]
    nearest_line_before = [_last_line_with_split(gap) for gap in text_before]
    return [same_line, same_paragraph, text_before, nearest_line_before, text_after]


def _last_line_with_split(text: str) -> str:
    lines = [line for line in text.split("\n") if _split_named(line)]
    return lines[-1] if lines else ""
