"""BBCode, and phpBB's two ways of storing it, as HTML."""

import html
import re
from collections import defaultdict
from typing import Any

import bbcode
from lxml import etree

from core.sources.outcomes import BadRow
from core.sources.text.prose import is_prose

_STYLES = (
    *("b", "i", "u", "s", "color", "size", "font", "sub", "sup", "highlight", "icode", "plain"),
    *("spoiler", "ispoiler", "user", "mention", "email", "url", "img", "media", "youtube"),
)
_HTML = {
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
_STANDALONE = ("*", "hr")

_PARSER = bbcode.Parser(install_defaults=False)
for _tag in _HTML:
    _PARSER.add_simple_formatter(_tag, "")

# The tokenizer takes the apostrophe in [quote=O'Neil] for the start of a string.
_QUOTE_OPTIONS = re.compile(r"\[quote[= ][^\[\]\n]{0,300}\]", re.I)
_PHPBB_SUFFIX = re.compile(r"(\[/?[a-z*]+(?:=[^\[\]\n]{0,2000}?)?)(?::[a-z])?:[0-9a-z]{5,10}\]")
_PHPBB_SMILEY = re.compile(r"<!-- s(\S{1,50}) --><img [^>]{0,500}><!-- s\1 -->")
_PHPBB_LINK = re.compile(r'<!-- ([mlwe]) --><a [^>]{0,50}href="([^"]{0,2000})".{0,500}?<!-- \1 -->')


def bbcode_to_html(text: str) -> str:
    """A tag with no partner stays as typed, so "[i give up]" and an open quote lose nothing."""
    tokens = _PARSER.tokenize(_QUOTE_OPTIONS.sub(lambda tag: f"{tag_prose(tag[0])}[quote]", text))
    pieces = [html.escape(typed).replace("\n", "<br>") for *_, typed in tokens]
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, (kind, tag, _, typed) in enumerate(tokens):
        if tag in _STANDALONE:
            pieces[index] = _HTML[tag][kind == _PARSER.TOKEN_TAG_END] + _said_in(typed)
        elif kind == _PARSER.TOKEN_TAG_START:
            waiting[tag].append(index)
        elif kind == _PARSER.TOKEN_TAG_END and waiting[tag]:
            start = waiting[tag].pop()
            opening, closing = _html_pair(tag, tokens[start][2])
            pieces[start] = _said_in(tokens[start][3]) + opening
            pieces[index] = closing + _said_in(typed)
    return "".join(pieces)


def tag_prose(tag: str) -> str:
    """The line of words in a tag like [spoiler="..."], unless they are only a name or a setting."""
    inside = tag.strip("[]")
    name, equals, value = inside.partition("=")
    said = value.strip("\"' ") if equals and " " not in name else inside
    return f"{said}\n" if is_prose(said) else ""


def _said_in(tag: str) -> str:
    return html.escape(tag_prose(tag)).replace("\n", "<br>")


def phpbb_to_html(text: str) -> str:
    if re.match("<[rt]>", text):  # from 3.2: XML around the text as it was typed
        try:
            root = etree.fromstring(
                re.sub("<br/>\n?", "\n", text), etree.XMLParser(resolve_entities=False)
            )
        except etree.XMLSyntaxError:
            raise BadRow("body is not well-formed phpBB text") from None
        return bbcode_to_html("".join(root.itertext()))
    text = _PHPBB_LINK.sub(r"\2", _PHPBB_SMILEY.sub(r"\1", _PHPBB_SUFFIX.sub(r"\1]", text)))
    return bbcode_to_html(html.unescape(text))


def _html_pair(tag: str, options: Any) -> tuple[str, str]:
    if tag == "url" and options and (address := options.get("url")):
        return f'<a href="{html.escape(address)}">', "</a>"
    return _HTML[tag]
