"""Opens pages in a real browser, and measures what a reader would see."""

import os
import shutil
from contextlib import contextmanager

import pytest

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")
NEEDS_BROWSER = [
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium"),
    pytest.mark.xdist_group("browser"),
]
OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"

# The WCAG contrast ratio of the least readable text on the page, with that text.
LOWEST_CONTRAST = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const linear = c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
  const luminance = colour => {
    const [r, g, b] = channels(colour).map(c => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  let lowest = [21, ""];
  for (const element of document.body.querySelectorAll(":not(script)")) {
    const hasText = [...element.childNodes].some(n => n.nodeType === 3 && n.data.trim());
    const parts = hasText ? [""] : [];
    if (element.dataset.line) parts.push("::before");
    if (element.placeholder) parts.push("::placeholder");
    for (const part of parts) {
      const both = [getComputedStyle(element, part).color, behind(element)].map(luminance);
      const ratio = (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
      if (ratio < lowest[0]) lowest = [ratio, element.outerHTML.slice(0, 80) + part];
    }
  }
  return lowest;
}"""

# How far from the left each of some words stands in an element, as the browser lays it out.
POSITIONS = """(element, words) => words.map(word => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (!texts.nextNode().data.includes(word));
  const range = new Range(), start = texts.currentNode.data.indexOf(word);
  range.setStart(texts.currentNode, start);
  range.setEnd(texts.currentNode, start + word.length);
  return range.getBoundingClientRect().x;
})"""


@contextmanager
def visitor():
    """Gives a function that opens a page which loads nothing else, raises nothing and fits."""
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE.split())
        page, events = browser.new_page(), []
        for event in ("request", "pageerror", "dialog", "console"):
            page.on(event, lambda event: events.append(event))

        def visit(path, width=1280, theme="light", media="screen", unfold=True):
            page.goto("about:blank")  # or the last visit's search would be restored
            events.clear()
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=theme, media=media)
            page.goto(path.as_uri())
            if unfold:
                page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert len(events) == 1 and page.locator("img").count() == 0
            return page

        yield visit
        browser.close()


def is_left_to_right(element, *words):
    positions = element.evaluate(POSITIONS, words)
    return positions == sorted(positions)
