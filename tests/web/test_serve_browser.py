"""A real server and a real browser: the keyboard, hostile work, small screens and a kill."""

import base64
from urllib.parse import urlsplit

import pytest
from browser import CHROMIUM, LOWEST_CONTRAST, NEEDS_BROWSER, OFFLINE, playwright
from serving import INJECTION, graded_class, key, notebook_with, server
from support import grade, write

from autograder.cli import main

pytestmark = NEEDS_BROWSER
DOT = base64.b64encode(b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\1D\0;").decode()
SCRIPT = "<script>alert(1)</script>"
SVG = (
    f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(1)">{SCRIPT}</svg>'
)
OUTPUTS = [
    {"data": {"image/gif": DOT}},
    {"data": {"image/svg+xml": [SVG]}},
    {"data": {"text/html": SCRIPT, "text/plain": "<IPython.core.display.HTML object>"}},
    {"data": {"application/javascript": "alert(2)"}},
    {"data": {"image/png": '" onerror="alert(3)'}},
    {"traceback": ["\x1b[31mKeyError\x1b[0m", INJECTION]},
    {"data": 7},
    None,
]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE.split())
        yield browser
        browser.close()


@pytest.fixture
def staff(tmp_path_factory):
    return graded_class(tmp_path_factory)


@pytest.fixture
def open_link(browser):
    """Opens a link in a browser of its own. No script may fail, alert or reach another site."""
    pages, faults = [], []

    def open_link(link):
        pages.append(page := browser.new_page())
        own = (link.partition("?")[0], "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(link)
        return page

    yield open_link
    for page in pages:
        page.close()
    assert faults == []


def press(page, *keys):
    """A key with a space at its end is text to type."""
    for each in keys:
        (page.keyboard.type if each.endswith(" ") else page.keyboard.press)(each)
        page.wait_for_selector("body:not([aria-busy]), #conflict[open]")


def test_a_class_is_marked_from_the_keyboard_alone(staff, open_link):
    with server(staff.course) as (_, links):
        page = open_link(links[0])
        assert "token" not in page.url
        press(page, "Enter", "f")
        assert page.inner_text("#student bdi") == "bob"
        press(page, "a", "2 ", "Tab", "No evidence ", "Enter", "Enter")
        press(page, "1", "c", "full of 0 facts ", "Enter")  # no letter of it is taken for a key
        press(page, "0", "u")
        assert (page.inner_text("#student bdi"), page.inner_text(".big b")) == ("dee", "?")
        press(page, "p", "7 ", "Enter")
        assert "from 0 to 5" in page.inner_text("#toast")
        press(page, "Control+a", "1,5 ", "Enter", "h")
        assert page.inner_text("#student bdi").startswith("Student ")
        press(page, "Shift+Digit1", "1 ", "Enter", "h", "0")
        assert "None is left" in page.inner_text("#toast")
        press(page, "Enter", "l", "ArrowDown", "Enter", "This never ends ", "Enter")
        assert page.inner_text(".line:has(+ .remark)").strip() == "while True: pass"
        press(page, "p", "3 ", "Enter")
        assert page.inner_text("h1") == "Nothing is left for a person"
        press(page, "s", "/", "cyd ", "Enter")
        assert page.inner_text("h1") == "cyd"
    assert staff.totals() == {"ann": "45", "bob": "41.5", "cyd": "41.5", "dee": "31.5", "eve": "33"}
    assert "full of 0 facts" in (staff.out / "feedback/cyd.html").read_text()
    assert "This never ends" in (staff.out / "feedback/eve.html").read_text()
    assert "41.5" in (staff.out / "index.html").read_text()


def test_a_conflict_is_shown_and_a_killed_server_loses_nothing(staff, open_link):
    with server(staff.course) as (process, links):
        first, second = map(open_link, links)
        press(first, "Enter")
        second.goto(first.url)
        assert "ta1 has this answer open" in second.inner_text("#marking")
        press(first, "f")
        press(second, "0")
        assert "ta1 has marked this: full marks" in second.inner_text("#conflict")
        press(second, "Escape")
        playwright.expect(second.locator(".big b")).to_have_text("5")
        press(first, "p", "2 ", "Enter")
        process.kill()
        process.wait()
        press(first, "c", "Typed meanwhile ", "Enter")
        assert "Not saved" in first.inner_text("#toast")
    with (staff.out / "marks.jsonl").open("a") as log:
        log.write('{"id": "cut off')
    with server(staff.course, urlsplit(links[0]).port) as (_, same_links):
        assert same_links == links
        press(first, "Enter")
        assert "2 of 5 marked" in first.inner_text("#progress")
    assert list(staff.totals().values())[:2] == ["45", "39.5"]
    assert "Typed meanwhile" in (staff.out / "feedback/cyd.html").read_text()


def test_every_screen_fits_can_be_read_and_shows_students_text_as_text(staff, open_link, tmp_path):
    text = f"**Bold** {INJECTION} ![x](http://127.0.0.1:1/x) [y](javascript:alert(1))"
    write(tmp_path / "in" / INJECTION, {"means.ipynb": notebook_with(OUTPUTS, text)})
    grade(staff.course, tmp_path / "in", staff.out.with_name("means"), id="means")
    dee = key("dee")
    screens = ["", "students", "groups", "checks", "pairs", "history", f"student/{dee}"]
    screens += [f"mark/{item}/{dee}" for item in ("longest", "(style)", "total", "why")]
    screens += ["waive?check=test_public::test_split[1]"]
    with server(staff.course) as (_, links):
        page, top = open_link(links[0]), links[0].partition("?")[0]
        assert page.locator("main a").all_inner_texts() == ["means", "words"]
        page.goto(f"{top}class/words/groups")
        press(page, "Enter")
        addresses = [page.url, *(f"{top}class/words/{screen}" for screen in screens)]
        for address in [*addresses, f"{top}class/means/student/{key(INJECTION)}"]:
            page.goto(address)
            assert page.locator("#page").count() == 1, address
            assert page.locator("#page :is(script, svg, [onerror], img:not(.plot))").count() == 0
            for width, theme in ((1280, "light"), (360, "dark")):
                page.set_viewport_size({"width": width, "height": 740})
                page.emulate_media(color_scheme=theme)
                assert page.evaluate("document.documentElement.scrollWidth") <= width, address
                ratio, element = page.evaluate(LOWEST_CONTRAST)
                assert ratio >= 4.5, (address, element)
        assert page.eval_on_selector_all(".plot", "all => all.map(i => i.naturalWidth)") == [1, 9]
        outputs = page.locator(".output").all_inner_texts()
        assert outputs == [SCRIPT, "alert(2)", '" onerror="alert(3)', f"KeyError\n{INJECTION}"]
        cell = page.locator(".text-cell").last
        assert cell.locator("strong").inner_text() == "Bold" and cell.locator("a").count() == 0


def test_a_port_in_use_and_a_course_without_grades_are_named(staff, tmp_path, capsys):
    with server(staff.course) as (_, links):
        port = str(urlsplit(links[0]).port)
        assert main(["--course", str(staff.course.root), "serve", "--port", port]) == 2
    assert main(["--course", str(staff.course.root), "serve", "--out", str(tmp_path)]) == 2
    errors = capsys.readouterr().err
    assert f"Port {port} cannot be used" in errors and "Nothing has been graded" in errors
