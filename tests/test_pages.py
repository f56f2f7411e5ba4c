"""Both pages in a real browser."""

import os
import shutil

import pytest
from support import ROOT, TOY, grade, submission, write, write_class

from autograder.course import Course
from bench import classes

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")
pytestmark = [
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium"),
    pytest.mark.xdist_group("browser"),
]
OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
INJECTION = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def visit():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE.split())
        page, events = browser.new_page(), []
        for event in ("request", "pageerror", "dialog", "console"):
            page.on(event, lambda event: events.append(event))

        def visit(path, width=1280):
            """Opens a page that loads nothing else, raises nothing and fits the screen."""
            events.clear()
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(path.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert len(events) == 1 and page.locator("img").count() == 0
            return page

        yield visit
        browser.close()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    unlisted = submission(longest=f"print({INJECTION!r})\nreturn {INJECTION!r}")
    work = {
        INJECTION: unlisted,
        "twin": unlisted,
        "Öne": submission(split="return re.findall('[A-Za-z]+', text)"),
        "broken": submission(split="return ['کتاب', 'نو']", longest="return (words"),
        "looping": submission(count="while True: pass"),
        "right": submission(),
        "script": submission(report="print('different 9')"),
    }
    write(folder / "out/marking", {"a.csv": f"student,item,points,comment\ntwin,,,{INJECTION}\n"})
    grade(Course(TOY), write_class(folder / "in", work), folder / "out")
    return folder / "out"


def test_feedback_shows_call_values_hint_and_what_was_carried(visit, out):
    page = visit(out / "feedback/Öne.html", width=360)
    text = page.inner_text("body")
    for part in ("words.split('The end.')", "at [0]: expected 'the', got 'The'", "one word?"):
        assert part in text
    assert "Right, once split is fixed" in text and "twin" not in page.content()
    assert page.locator(".got mark").first.inner_text() == "'The'"


def test_a_syntax_error_comes_first_with_its_line_marked(visit, out):
    page = visit(out / "feedback/broken.html")
    assert page.locator("section").first.get_attribute("id") == "item-longest"
    assert page.locator(".marked").inner_text().strip() == "return (words"
    first, second = (page.locator(".got bdi").nth(n).bounding_box()["x"] for n in (0, 1))
    assert first < second  # a list of Persian words keeps its order


def test_a_failed_script_shows_what_it_was_given(visit, out):
    assert "input.txt\nA a b" in visit(out / "feedback/script.html").inner_text("section")


def test_users_text_stays_text(visit, out):
    assert visit(out / "feedback/twin.html").inner_text("body").count(INJECTION) >= 3
    page = visit(out / "index.html")
    page.locator("#class a").first.click()
    assert page.inner_text("h1") == INJECTION


def test_the_class_page_sorts_searches_and_groups(visit, out):
    page = visit(out / "index.html")
    assert "looping" in page.inner_text("#urgent") and "keeps-case" in page.inner_text("body")
    assert "2 students in longest" in page.inner_text("body")
    totals = page.locator("#class tbody tr:visible td:nth-child(4)")
    page.get_by_role("button", name="total").click()
    assert totals.all_inner_texts() == ["20", "30", "30", "30", "35", "40", ""]
    page.get_by_role("button", name="total").click()
    assert totals.all_inner_texts() == ["40", "35", "30", "30", "30", "20", ""]
    page.fill("#search", "one graded")
    assert totals.all_inner_texts() == ["35", "30"]  # Öne, and "onerror"


@pytest.mark.full
@pytest.mark.parametrize("id", Course(ROOT).ids())
def test_a_class_of_300(visit, tmp_path, id):
    assignment = Course(ROOT).assignment(id)
    source = classes.write_class(assignment, classes.make_class(assignment, 300), tmp_path / "in")
    grades = grade(assignment.course, source, tmp_path / "out", id=id)
    for width in (360, 1280):
        assert visit(tmp_path / "out/index.html", width).locator("#class tbody tr").count() == 300
    for student in [name for name in grades if name.endswith("wrong")][:25]:
        assert visit(tmp_path / f"out/feedback/{student}.html", 360).locator("section").count() == 1
