"""Any markup as text. BBCode and Markdown go by way of HTML.

Where it is in doubt whose words they are, they stay the writer's own.
"""

import html
import re
from collections import defaultdict
from functools import cache
from typing import Any

import bbcode
from lxml import etree
from markdown_it import MarkdownIt

from core.sources.options import Markup
from core.sources.outcomes import BadRow
from core.sources.text.html import html_to_text
from core.sources.text.prose import is_prose

_STYLES = (
    *("b", "i", "u", "s", "color", "size", "font", "sub", "sup", "highlight", "icode", "plain"),
    *("spoiler", "ispoiler", "user", "mention", "email", "url", "img", "media", "youtube"),
)
_HTML_OF_TAG = {
    **dict.fromkeys(_STYLES, ("", "")),
    **dict.fromkeys(("center", "left", "right", "indent", "heading"), ("<div>", "</div>")),
    **{tag: (f"<{tag}>", f"</{tag}>") for tag in ("table", "tr", "td", "th")},
    **dict.fromkeys(("attach", "attachment"), ('<img src="file"><template>', "</template>")),
    "quote": ("<blockquote>", "</blockquote>"),
    "code": ("<pre>", "</pre>"),
    "list": ("<ul>", "</ul>"),
    "*": ("<li>", ""),
    "hr": ("<hr>", ""),
}
_STANDALONE_TAGS = ("*", "hr")

_BBCODE_PARSER = bbcode.Parser(install_defaults=False)
for _tag in _HTML_OF_TAG:
    _BBCODE_PARSER.add_simple_formatter(_tag, "")

# The tokenizer takes the apostrophe in [quote=O'Neil] for the start of a string.
_QUOTE_OPTIONS = re.compile(r"\[quote[= ][^\[\]\n]{0,300}\]", re.I)
_PHPBB_SUFFIX = re.compile(r"(\[/?[a-z*]+(?:=[^\[\]\n]{0,2000}?)?)(?::[a-z])?:[0-9a-z]{5,10}\]")
_PHPBB_SMILEY = re.compile(r"<!-- s(\S{1,50}) --><img [^>]{0,500}><!-- s\1 -->")
_PHPBB_LINK = re.compile(r'<!-- ([mlwe]) --><a [^>]{0,50}href="([^"]{0,2000})".{0,500}?<!-- \1 -->')


_MARKDOWN_DEPTH = 50
_QUOTE = re.compile(r"\[quote(?:=[^\]\n]{0,300})?\]|\[/quote\]", re.I)
_DETAILS = re.compile(r'\[details(?:="?([^\]\n]{0,300}?)"?)?\]|\[/details\]', re.I)
_STYLE = re.compile(r"\[/?(?:spoiler|b|i|u|s)\](?!\()", re.I)
_SPOILER = re.compile(r">!|!<(?![3/])")  # at a line's start, it would pass for a quotation
_MASKING_STAR = re.compile(r"(?<=\w)\*+(?=\w)")  # k*ll is a spelling, not emphasis
_FACE = re.compile(r"^>(?=[.:_;][<(/)\[])", re.M)
# Markdown runs a quotation on into an unmarked line, which is nearly always the answer to it.
_QUOTE_THEN_ANSWER = re.compile(r"^( {0,3}>.*\n)(?! {0,3}>)", re.M)
_BRACKET_OR_BREAK = re.compile(r"[\[\]]|\n\n|\Z")
_LINK_SEARCH_CHARACTERS = 200_000  # beyond one reading of the text
# Most posts are plain prose, which need not go through a parser.
_MARKDOWN = re.compile(r"[*_`~\[<>&\\#\u200b]|^(?: {4}|\t| *(?:[-+=]|\d+[.)]))", re.M)
_WRAPPED_IN_HTML = re.compile(r"<(p|div|blockquote)[ >].*>$", re.I | re.S)
_QUOTATION_END = re.compile(r"</blockquote>|\[/quote\]", re.I)


def to_text(text: str, markup: Markup, *, raw_html: bool = False) -> str:
    if markup is Markup.HTML:
        return html_to_text(text)
    if markup is Markup.PHPBB:
        return html_to_text(_phpbb_to_html(text))
    if markup is Markup.BBCODE and "[" in text:
        return html_to_text(_bbcode_to_html(text))
    if markup is Markup.MARKDOWN and _MARKDOWN.search(text):
        return html_to_text(_markdown_to_html(text, raw_html=raw_html))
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


def _bbcode_to_html(text: str) -> str:
    """A tag with no partner stays as typed, so "[i give up]" and an open quote lose nothing."""
    tokens = _BBCODE_PARSER.tokenize(
        _QUOTE_OPTIONS.sub(lambda tag: f"{_tag_prose(tag[0])}[quote]", text)
    )
    pieces = [html.escape(typed).replace("\n", "<br>") for *_, typed in tokens]
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, (kind, tag, _, typed) in enumerate(tokens):
        if tag in _STANDALONE_TAGS:
            pieces[index] = _HTML_OF_TAG[tag][kind == _BBCODE_PARSER.TOKEN_TAG_END] + _said_in(
                typed
            )
        elif kind == _BBCODE_PARSER.TOKEN_TAG_START:
            waiting[tag].append(index)
        elif kind == _BBCODE_PARSER.TOKEN_TAG_END and waiting[tag]:
            start = waiting[tag].pop()
            opening, closing = _html_pair(tag, tokens[start][2])
            pieces[start] = _said_in(tokens[start][3]) + opening
            pieces[index] = closing + _said_in(typed)
    return "".join(pieces)


def _tag_prose(tag: str) -> str:
    """The line of words in a tag like [spoiler="..."], unless they are only a name or a setting."""
    inside = tag.strip("[]")
    name, equals, value = inside.partition("=")
    said = value.strip("\"' ") if equals and " " not in name else inside
    return f"{said}\n" if is_prose(said) else ""


def _said_in(tag: str) -> str:
    return html.escape(_tag_prose(tag)).replace("\n", "<br>")


def _phpbb_to_html(text: str) -> str:
    if re.match("<[rt]>", text):  # from 3.2: XML around the text as it was typed
        try:
            root = etree.fromstring(
                re.sub("<br/>\n?", "\n", text), etree.XMLParser(resolve_entities=False)
            )
        except etree.XMLSyntaxError:
            raise BadRow("body is not well-formed phpBB text") from None
        return _bbcode_to_html("".join(root.itertext()))
    text = _PHPBB_LINK.sub(r"\2", _PHPBB_SMILEY.sub(r"\1", _PHPBB_SUFFIX.sub(r"\1]", text)))
    return _bbcode_to_html(html.unescape(text))


def _html_pair(tag: str, options: Any) -> tuple[str, str]:
    if tag == "url" and options and (address := options.get("url")):
        return f'<a href="{html.escape(address)}">', "</a>"
    return _HTML_OF_TAG[tag]


@cache
def _markdown_parser(*, raw_html: bool, links: bool) -> MarkdownIt:
    options = {"html": raw_html, "breaks": True, "maxNesting": _MARKDOWN_DEPTH}
    unwanted = ["reference"] if links else ["reference", "link", "image"]
    return MarkdownIt("commonmark", options).enable("strikethrough").disable(unwanted)


def _links_are_affordable(text: str) -> bool:
    """The parser reads on from every "[" to its "]", or else to the end of the paragraph."""
    allowed, depth, position = len(text) + _LINK_SEARCH_CHARACTERS, 0, 0
    for mark in _BRACKET_OR_BREAK.finditer(text):
        allowed -= depth * (mark.start() - position)
        if allowed < 0:
            return False
        depth = {"[": depth + 1, "]": max(depth - 1, 0)}.get(mark[0], 0)
        position = mark.start()
    return True


def _markdown_to_html(text: str, *, raw_html: bool = False) -> str:
    """`raw_html` is for Discourse, which also takes HTML and [quote] in a post."""
    parser = _markdown_parser(raw_html=raw_html, links=_links_are_affordable(text))
    source = _FACE.sub(r"\\>", _SPOILER.sub("", text) if ">!" in text else text)
    source = _MASKING_STAR.sub(lambda stars: r"\*" * len(stars[0]), source)
    source = _QUOTE_THEN_ANSWER.sub("\\1\n", source)
    if raw_html and source.lower().count("[quote") == source.lower().count("[/quote]"):
        source = _QUOTE.sub(_blockquote, source)
    if raw_html and "[/" in source:
        source = _STYLE.sub("", _DETAILS.sub(r"\n\1\n", source))
    tokens = parser.parse(source)
    if any(
        token.level >= _MARKDOWN_DEPTH - 1 for token in tokens
    ):  # the parser drops what lies deeper
        return f"<pre>{html.escape(text)}</pre>"
    for token in tokens:
        if token.type == "fence" and is_prose(token.info):  # where a language's name belongs
            token.content, token.info = f"{token.info}\n{token.content}", ""
    return str(parser.renderer.render(tokens, parser.options, {}))


def _blockquote(tag: re.Match[str]) -> str:
    if tag[0].startswith("[/"):
        return "\n\n</blockquote>\n\n"
    return f"\n\n{_tag_prose(tag[0])}\n<blockquote>\n\n"
