"""Both pages in a real browser, for one small class that has a bit of everything."""

import shutil

import large_classes
import pytest
from browser import LOWEST_CONTRAST, NEEDS_BROWSER, is_left_to_right, visitor
from semester import LATE
from support import ROOT, TOY, grade, submission, write, write_class

from autograder.course import Course

pytestmark = NEEDS_BROWSER
INJECTION = "<img src=x onerror=alert(1)>"
PERSIAN = "علی کریمی"
COPIED = """
# Written by Original Author
def summary(rows, width=3):
    best = max(len(row) for row in rows if row) // width + 17
    table = {row[0]: sorted(row[1:], reverse=True)[:best] for row in rows}
    while best > 2 and not all(table.values()):
        best -= sum(abs(value) ** 2 for value in table.get(best, [])) % 5
    return [(key, round(min(table[key]) / best, 4)) for key in table if key != "total"]
"""
UNLISTED = submission(longest=f"print({INJECTION!r})\nreturn {INJECTION!r}", bottom=COPIED)
WORK = {
    INJECTION: UNLISTED,
    "twin": UNLISTED,
    "Öne Müller": submission(split="return re.findall('[A-Za-z]+', text)"),
    "broken": submission(split="return ['کتاب', 'نو']", longest="return (words"),
    "looping": submission(count="while True: pass"),
    "late": submission(),
    "script": submission(report="print('different 9')", split="raise NotImplementedError"),
    PERSIAN: submission(count="return {'مبل': 11, 'میز': 22}"),
}
ROSTER = "name,id,excused\n" + "".join(f"{name},s{n:03},\n" for n, name in enumerate(WORK))
MARKS = f"student,item,points,comment\ntwin,,,{INJECTION}\nbroken,longest,4,\n"


@pytest.fixture(scope="module")
def visit():
    with visitor() as visit:
        yield visit


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    course = Course(shutil.copytree(TOY, folder / "course"))
    times = (f"{name},2027-03-{'20' if name == 'late' else '01'} 12:00\n" for name in WORK)
    files = {
        "course/policy.toml": LATE,
        "course/roster.csv": ROSTER + "Søren O'Brien,s900,\nAway,s901,yes\n",
        "out/marking/a.csv": MARKS,
        "times.csv": "student,time\n" + "".join(times),
    }
    write(folder, files)
    grade(course, write_class(folder / "in", WORK), folder / "out", "--times", folder / "times.csv")
    return folder / "out"


def listed(page):
    return page.locator("#class tbody tr:visible th").all_inner_texts()


def test_feedback_shows_call_values_hint_and_what_was_carried(visit, out):
    page = visit(out / "feedback/Öne Müller.html", width=360)
    text = page.inner_text("body")
    for part in ("words.split('The end.')", "at [0]: expected 'the', got 'The'", "one word?"):
        assert part in text
    assert "Right, once split is fixed" in text and "twin" not in page.content()
    assert page.locator(".got mark").first.inner_text() == "'The'"


def test_a_syntax_error_comes_first_with_its_line_marked(visit, out):
    page = visit(out / "feedback/broken.html")
    assert page.locator("section").first.get_attribute("id") == "item-longest"
    assert page.locator(".marked").inner_text().strip() == "return (words"


def test_a_failed_script_shows_what_it_was_given(visit, out):
    assert "input.txt\nA a b" in visit(out / "feedback/script.html").inner_text("section")


def test_users_text_stays_text(visit, out):
    assert visit(out / "feedback/twin.html").inner_text("body").count(INJECTION) >= 3
    page = visit(out / "index.html")
    page.locator("#class a", has_text="onerror").click()
    page.wait_for_url("**/feedback/*")
    assert page.inner_text("h1") == INJECTION


def test_persian_words_keep_the_order_of_a_list_and_a_dictionary(visit, out):
    page = visit(out / "feedback/broken.html")
    assert is_left_to_right(page.locator("#item-split .got").first, "کتاب", "نو")
    page = visit(out / f"feedback/{PERSIAN}.html")
    for part in (".got", ".listing"):
        assert is_left_to_right(page.locator(part).first, "مبل", "11", "میز", "22")
    assert page.locator(".got").first.inner_text() == "{'مبل': 11, 'میز': 22}"


def test_the_class_page_sorts_and_puts_unknown_scores_last(visit, out):
    page = visit(out / "index.html")
    totals = page.locator("#class tbody tr:visible td:nth-child(4)")
    known = ["0", "20", "24", "30", "30", "30", "35"]
    page.get_by_role("button", name="total").click()
    assert totals.all_inner_texts() == [*known, "", "", ""]
    page.get_by_role("button", name="total").click()
    assert totals.all_inner_texts() == [*reversed(known), "", "", ""]


def test_search_finds_a_name_however_it_is_typed(visit, out):
    page = visit(out / "index.html")
    spellings = {
        "Öne Müller": ["muller", "MUELLER", "Müller, Öne", "Mu\u0308ller", "s002", "müller graded"],
        PERSIAN: ["علي كريمي", "كريمي، علي", "علی\u200cکریمی", "کـــریمی", "عَلی", "s۰۰۷"],
        "Søren O'Brien": ["soren", "Soeren", "O’Brien", "obrien", "missing", " s900 "],
    }
    for name, typed in spellings.items():
        for text in typed:
            page.fill("#search", text)
            assert listed(page) == [name], text
    assert page.get_by_role("status").inner_text() == "1 of 10"


def test_back_brings_back_the_search_and_the_order(visit, out):
    page = visit(out / "index.html")
    page.fill("#search", "graded")
    page.get_by_role("button", name="total").click()
    before = listed(page)
    page.locator("#class a:visible").first.click()
    page.wait_for_url("**/feedback/*")
    page.go_back()
    assert page.input_value("#search") == "graded" and listed(page) == before
    assert len(before) == 7 and before[0] == "late"


def test_names_and_headers_stay_in_view_on_a_phone(visit, out):
    page = visit(out / "index.html", width=360)
    box = page.locator(".scroll:has(#class)")
    box.evaluate("box => { box.style.maxHeight = '9rem'; box.scrollTo(9999, 9999) }")
    assert box.evaluate("box => box.scrollLeft") > 100
    frame = box.bounding_box()
    name = page.locator("#class tbody th").last.bounding_box()
    assert abs(name["x"] - frame["x"]) < 2 and name["width"] < frame["width"] / 2
    assert abs(page.locator("#class thead th").last.bounding_box()["y"] - frame["y"]) < 2


def test_the_class_page_names_all_that_needs_a_person_with_what_to_do(visit, out):
    text = visit(out / "index.html").inner_text("#needs")
    assert "looping" in text and "give the points for count" in text
    assert "1 pair of similar submissions, 1 of them identical" in text
    assert "1 student handed in nothing" in text and "Søren" in text
    assert "Away" not in text and "Nothing." not in text


def test_the_class_page_explains_totals_and_lists_mistakes(visit, out):
    page = visit(out / "index.html")
    changes = dict(zip(listed(page), page.locator("td.changes").all_inner_texts(), strict=True))
    assert changes["late"] == "19 days late (−40)" and changes["twin"] == ""
    assert changes["broken"] == "longest changed from 0 to 4"
    assert "keeps-case" in page.inner_text("#known")
    assert "2 submissions in longest" in page.inner_text("#shared")
    assert "test_public::test_longest" in page.inner_text("#shared")
    assert page.inner_text("#unwritten tbody").split() == ["split", "1", "script"]
    assert "hidden/test_hidden::test_report" in page.inner_text("#checks")


def test_a_pair_shows_its_comments_and_that_it_is_identical(visit, out):
    page = visit(out / "index.html")
    assert page.inner_text("#pairs summary").startswith("Identical")
    assert page.inner_text(".same-text") == "# Written by Original Author"
    assert page.locator("#pairs .marked", has_text="Original Author").count() == 2


@pytest.mark.parametrize(
    "name", ["index", "feedback/broken", "feedback/Öne Müller", "feedback/late"]
)
def test_a_page_can_be_read_in_both_themes_on_a_phone_and_on_paper(visit, out, name):
    backgrounds = []
    for theme in ("light", "dark"):
        page = visit(out / f"{name}.html", width=320, theme=theme)
        ratio, text = page.evaluate(LOWEST_CONTRAST)
        assert ratio >= 4.5, text
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds[0] != backgrounds[1]
    assert page.locator("table:not(:has(th[scope]))").count() == 0

    page = visit(out / f"{name}.html", width=700, theme="dark", media="print", unfold=False)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == backgrounds[0]
    is_lost = "part => !part.checkVisibility() || part.scrollHeight > part.clientHeight + 1"
    assert (
        page.locator("pre, table, .scroll").evaluate_all(f"parts => parts.filter({is_lost})") == []
    )


@pytest.mark.full
@pytest.mark.parametrize("id", Course(ROOT).ids())
def test_a_class_of_300(visit, tmp_path, id):
    assignment = Course(ROOT).assignment(id)
    students = large_classes.make_class(assignment, 300)
    source = large_classes.write_class(assignment, students, tmp_path / "in")
    grades = grade(assignment.course, source, tmp_path / "out", id=id)
    for width in (360, 1280):
        assert visit(tmp_path / "out/index.html", width).locator("#class tbody tr").count() == 300
    for student in [name for name in grades if name.endswith("wrong")][:25]:
        assert visit(tmp_path / f"out/feedback/{student}.html", 360).locator("section").count() == 1
