"""Markdown as HTML, erring towards words being the writer's own."""

import html
import re
from functools import cache

from markdown_it import MarkdownIt

from core.sources.text.bbcode import tag_prose
from core.sources.text.prose import is_prose

_DEPTH = 50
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


@cache
def _parser(*, raw_html: bool, links: bool) -> MarkdownIt:
    options = {"html": raw_html, "breaks": True, "maxNesting": _DEPTH}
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


def markdown_to_html(text: str, *, raw_html: bool = False) -> str:
    """`raw_html` is for Discourse, which also takes HTML and [quote] in a post."""
    parser = _parser(raw_html=raw_html, links=_links_are_affordable(text))
    source = _FACE.sub(r"\\>", _SPOILER.sub("", text) if ">!" in text else text)
    source = _MASKING_STAR.sub(lambda stars: r"\*" * len(stars[0]), source)
    source = _QUOTE_THEN_ANSWER.sub("\\1\n", source)
    if raw_html and source.lower().count("[quote") == source.lower().count("[/quote]"):
        source = _QUOTE.sub(_blockquote, source)
    if raw_html and "[/" in source:
        source = _STYLE.sub("", _DETAILS.sub(r"\n\1\n", source))
    tokens = parser.parse(source)
    if any(token.level >= _DEPTH - 1 for token in tokens):  # the parser drops what lies deeper
        return f"<pre>{html.escape(text)}</pre>"
    for token in tokens:
        if token.type == "fence" and is_prose(token.info):  # where a language's name belongs
            token.content, token.info = f"{token.info}\n{token.content}", ""
    return str(parser.renderer.render(tokens, parser.options, {}))


def _blockquote(tag: re.Match[str]) -> str:
    if tag[0].startswith("[/"):
        return "\n\n</blockquote>\n\n"
    return f"\n\n{tag_prose(tag[0])}\n<blockquote>\n\n"
