"""Turns Markdown into safe HTML: any HTML in it stays text, and it has no links or images."""

from markdown_it import MarkdownIt
from markupsafe import Markup

MAX_LENGTH = 50_000  # longer text is shown as it was typed

parser = MarkdownIt("commonmark", {"html": False}).enable("table")
parser.disable(["image", "link", "autolink", "reference"])


def to_html(text: str) -> Markup:
    if len(text) > MAX_LENGTH:
        return Markup('<div class="prose">{}</div>').format(text)
    return Markup('<div class="markdown">{}</div>').format(Markup(parser.render(text)))
