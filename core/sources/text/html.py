"""HTML as text, with others' words on lines that begin with "> "."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from core.sources import limits
from core.sources.outcomes import BadRow
from core.sources.text.plain import clean

_PARAGRAPHS = frozenset(
    {"p", "pre", "hr", "table", "blockquote", "aside", "h1", "h2", "h3", "h4", "h5", "h6"}
)
_LINES = frozenset({"div", "li", "ul", "ol", "tr", "dt", "dd", "details", "summary", "section"})
_MEDIA = frozenset({"img", "video", "audio", "source", "iframe", "embed"})
_UNSEEN = frozenset({"script", "style", "svg", "template"})
_EMOJI_CLASS = re.compile("emoji|emoticon|smil(ie|ey)")
_SPACES = re.compile(r"[ \t\n\r\xa0\u200b]+")
_PICTURE = "[image]"  # like an address, no word to the models: alone, it is unread
_SHOWN_QUOTE_DEPTH = 3


def html_to_text(html: str) -> str:
    writer = _Writer()
    parser = etree.HTMLParser(target=writer, huge_tree=True)
    parser.feed(f"<body>{html}")
    text = clean(parser.close())
    # An embed that yields no words is still something for a person to look at.
    return text or (_PICTURE if re.search(r" (href|src|data-[\w-]+)=", html) else "")


@dataclass(slots=True)
class _Element:
    """An open element, with what it passes on to its children."""

    quotes: int = 0
    wraps_quote: bool = False
    unseen: bool = False
    keeps_lines: bool = False
    link: str = ""
    first_piece: int = 0
    next_item: int | None = None


class _Writer:
    """A target for lxml's parser."""

    def __init__(self) -> None:
        self._open = [_Element()]
        self._pieces: list[str] = []
        self._breaks = 0
        self._bullet = ""
        self._media = 0  # how many pieces stood after the latest image

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > limits.MARKUP_DEPTH:
            raise BadRow(f"markup is nested deeper than the limit of {limits.MARKUP_DEPTH:,}")
        outer = self._open[-1]
        classes = attributes.get("class", "").split()
        self._break_at(tag)
        element = _Element(
            quotes=outer.quotes,
            unseen=outer.unseen,
            keeps_lines=outer.keeps_lines or tag == "pre",
            first_piece=len(self._pieces),
        )
        self._open.append(element)
        if tag == "blockquote" or (tag in ("aside", "div") and "quote" in classes):
            # Discourse wraps a blockquote and its writer's name in an aside: one quotation.
            element.wraps_quote = tag != "blockquote"
            element.quotes += element.wraps_quote or not outer.wraps_quote
        elif tag == "aside" and "onebox" in classes:  # another site's words, not the member's
            self._write(attributes.get("data-onebox-src", ""))
            element.unseen = element.first_piece < len(self._pieces)
            element.quotes += 1
        elif tag in _UNSEEN or (tag == "div" and "meta" in classes):
            element.unseen = True
        elif tag in _MEDIA:
            self._write_media(attributes)
        elif tag == "a" and re.match("https?://", attributes.get("href", "")):
            element.link = attributes["href"]
        elif tag == "br":
            self._breaks = min(self._breaks + 1, 2)
        elif tag == "ol":
            start = attributes.get("start", "")
            element.next_item = int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
        elif tag == "li" and outer.next_item is not None:
            self._bullet = f"{outer.next_item}. "
            outer.next_item += 1
        elif tag == "li":
            self._bullet = "- "
        elif tag in ("td", "th"):
            self._write(" ")

    def end(self, tag: str) -> None:
        element = self._open[-1]
        if tag == "a" and element.link and self._media <= element.first_piece:
            shown = "".join(self._pieces[element.first_piece :]).strip("> \n")
            if not shown:
                self._write(f" {element.link} ")
            elif shown.removesuffix("...") not in element.link:
                self._write(f" ({element.link})")
        self._open.pop()
        self._break_at(tag)

    def data(self, text: str) -> None:
        first, *rest = text.split("\n") if self._open[-1].keeps_lines else [text]
        self._write(first)
        for line in rest:
            self._breaks = min(self._breaks + 1, 2)
            self._write(line)

    def close(self) -> str:
        return re.sub(" (?=\n)", "", re.sub("  +", " ", "".join(self._pieces)))

    def _break_at(self, tag: str) -> None:
        wanted = 2 if tag in _PARAGRAPHS else 1 if tag in _LINES else 0
        self._breaks = max(self._breaks, wanted)

    def _write_media(self, attributes: Mapping[str, str]) -> None:
        classes = attributes.get("class", "")
        if _EMOJI_CLASS.search(classes):
            self._write(attributes.get("alt") or attributes.get("title", ""))
        elif "avatar" not in classes and (address := attributes.get("src")):
            if not re.match("https?://", address):
                address = _PICTURE
            self._write(f" {address} ")
            self._media = len(self._pieces)

    def _write(self, text: str) -> None:
        element = self._open[-1]
        if element.unseen:
            return
        text = _SPACES.sub(" ", text)
        if self._breaks or not self._pieces:
            if not text.strip():
                return
            prefix = "> " * min(element.quotes, _SHOWN_QUOTE_DEPTH)
            text = "\n" * self._breaks + prefix + self._bullet + text.lstrip()
            self._breaks, self._bullet = 0, ""
        if text:
            self._pieces.append(text)
