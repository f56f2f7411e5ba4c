"""Right-to-left words in code and values, as a browser lays them out."""

import ast
import html
import re

import pytest
from browser import NEEDS_BROWSER, is_left_to_right, visitor
from hypothesis import given
from hypothesis import strategies as st

from autograder.harness.frontends.direction import as_html, as_plain_text

pytestmark = NEEDS_BROWSER
IN_ORDER = {
    "{'مبل': 11, 'میز': 22}": ["مبل", "11", "میز", "22"],
    "[('שלום', 11), ('עולם', 22)]": ["שלום", "11", "עולם", "22"],
    "{مبل: 11, میز: 22}": ["مبل", "11", "میز", "22"],
    "[مبل, میز]": ["مبل", "میز"],
    "مبل   11   میز": ["مبل", "11", "میز"],
    "at 'مبل': 11": ["at", "مبل", "11"],
    "['١١', '٢٢']": ["١١", "٢٢"],
    "\u202eone two": ["one", "two"],
    "'مبل راحتی' == 11": ["راحتی", "مبل", "11"],  # a phrase still reads from the right
}
TEXTS = st.text(st.sampled_from("مبل ۱1a'\"\\<&,:\u200c"), max_size=12)


def test_values_keep_their_order_as_html_and_as_plain_text(tmp_path):
    forms = {
        "html": as_html,
        "plain": lambda text: html.escape(as_plain_text(text)),
        "untreated": html.escape,
    }
    lines = (
        f"<pre class={name}>{form(text)}</pre>" for name, form in forms.items() for text in IN_ORDER
    )
    (path := tmp_path / "page.html").write_text("<meta charset=utf-8>" + "".join(lines), "utf-8")
    with visitor() as visit:
        page = visit(path)
        for name in forms:
            pairs = zip(page.locator(f".{name}").all(), IN_ORDER.values(), strict=True)
            found = [is_left_to_right(line, *words) for line, words in pairs]
            assert found == [name != "untreated"] * len(IN_ORDER), name


@given(st.dictionaries(TEXTS, TEXTS | st.integers(), max_size=3))
def test_code_that_is_copied_from_a_page_or_a_terminal_is_unchanged(value):
    assert html.unescape(re.sub("</?bdi.*?>", "", as_html(repr(value)))) == repr(value)
    copied = as_plain_text(f"  >>> {value!r}").replace("  >>> ", "")
    assert ast.literal_eval(copied) == value


@pytest.mark.parametrize("call, lines", [("f('مبل میز')", 1), ("f({'مبل': 1})", 2)])
def test_a_terminal_repeats_a_call_only_if_it_would_be_scrambled(call, lines):
    assert len(as_plain_text(f">>> {call}").splitlines()) == lines
