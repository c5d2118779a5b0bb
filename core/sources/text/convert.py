"""One door for every markup."""

import re

from core.sources.options import Markup
from core.sources.text.bbcode import bbcode_to_html, phpbb_to_html
from core.sources.text.html import html_to_text
from core.sources.text.markdown import markdown_to_html

# Most posts are plain prose, which need not go through a parser.
_MARKDOWN = re.compile(r"[*_`~\[<>&\\#\u200b]|^(?: {4}|\t| *(?:[-+=]|\d+[.)]))", re.M)
_WRAPPED_IN_HTML = re.compile(r"<(p|div|blockquote)[ >].*>$", re.I | re.S)
_QUOTATION_END = re.compile(r"</blockquote>|\[/quote\]", re.I)


def to_text(text: str, markup: Markup, *, raw_html: bool = False) -> str:
    if markup is Markup.HTML:
        return html_to_text(text)
    if markup is Markup.PHPBB:
        return html_to_text(phpbb_to_html(text))
    if markup is Markup.BBCODE and "[" in text:
        return html_to_text(bbcode_to_html(text))
    if markup is Markup.MARKDOWN and _MARKDOWN.search(text):
        return html_to_text(markdown_to_html(text, raw_html=raw_html))
    return text


def is_wrapped_in_html(text: str) -> bool:
    return _WRAPPED_IN_HTML.match(text) is not None


def with_quotations_marked(text: str) -> str:
    """A text of unnamed markup stays as typed, unless that would hide that it quotes someone."""
    if "/" not in text or not (end := _QUOTATION_END.search(text)):
        return text
    if end[0].startswith("["):
        return to_text(text, Markup.BBCODE)
    return html_to_text(text if is_wrapped_in_html(text) else text.replace("\n", "<br>"))
