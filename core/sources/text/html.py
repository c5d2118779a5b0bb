"""HTML as text, with others' words on lines that begin with "> "."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from lxml import etree
from lxml.html import defs

from core.sources import limits
from core.sources.outcomes import BadRow
from core.sources.text.prose import is_personal, is_prose
from core.stored_text import clean

_PARAGRAPHS = frozenset(
    {"p", "pre", "hr", "table", "blockquote", "aside", "h1", "h2", "h3", "h4", "h5", "h6"}
)
_LINES = frozenset({"div", "li", "ul", "ol", "tr", "dt", "dd", "details", "summary", "section"})
_MEDIA = frozenset({"img", "video", "audio", "source", "iframe", "embed"})
_UNSEEN = frozenset({"script", "style", "svg", "template"})
_EMOJI_CLASS = re.compile("emoji|emoticon|smil(ie|ey)")
_EMOJI_CODE = re.compile(r"(?<!\d)(:[a-z0-9_+-]{1,60}:)(?:t[1-6]:)?")  # t: a skin tone
_SPACES = re.compile(r"(?: [ \t\n\r\xa0\u200b]|[\t\n\r\xa0\u200b])[ \t\n\r\xa0\u200b]*")
PICTURE = "[image]"  # like an address, no word to the models: alone, it is unread
_SHOWN_QUOTE_DEPTH = 3
_BETWEEN_LETTERS = re.compile(r"(?<=\b\w)\u200b(?=\w\b)")

# A parser takes "<four hours. I give up" and "<I am done>" for tags, and their words with them.
_ELEMENTS = "|".join(sorted({*defs.tags, *_MEDIA, *_UNSEEN, "picture", "main", "path", "use"}))
_VALUE = r"""[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++)"""
_SWITCH = r"""(?:\w++-[\w-]++|allowfullscreen|alt|async|autoplay|checked|controls|defer|disabled
    |download|hidden|itemscope|loop|muted|nowrap|open|playsinline|reversed|seamless|selected)\b"""
_STRAY_BRACKET = re.compile(
    rf"""<(?! /[a-z][\w:-]*+\s*+> | !-- | !doctype\ html
    | (?:(?:{_ELEMENTS})(?![\w:-]) | [a-z]++[:-][\w:-]++ | [a-z]\w*+(?=\s++{_VALUE}))
      (?:\s*+(?:{_VALUE}|{_SWITCH})){{0,60}}+ \s*+/?> )""",
    re.I | re.X,
)
_LAYOUT_ATTRIBUTES = frozenset({"class", "style", "rel", "sizes", "allow", "sandbox", "d"})


def html_to_text(html: str) -> str:
    writer = _Writer()
    parser = etree.HTMLParser(target=writer, huge_tree=True)
    parser.feed(f"<body>{_STRAY_BRACKET.sub('&lt;', html)}")
    text = clean(parser.close())
    # An embed that yields no words is still something for a person to look at.
    return text or (PICTURE if re.search(r" (href|src|data-[\w-]+)=", html) else "")


def with_emoji(text: str) -> str:
    """A forum stores the emoji that a member picked as a code, such as :pill:."""
    if ":" not in text or not _EMOJI_CODE.search(text):
        return text
    from emoji import emojize  # slow to import

    def picture(code: re.Match[str]) -> str:
        shown = emojize(code[1], language="alias")
        return code[0] if shown == code[1] else shown

    return _EMOJI_CODE.sub(picture, text)


@dataclass(slots=True)
class _Element:
    """An open element, with what it passes on to its children."""

    quotes: int = 0
    wraps_quote: bool = False
    unseen: bool = False
    borrowed: bool = False  # another site's words, as in a link's preview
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
        self._unshown: dict[str, None] = {}  # sentences in comments, attributes and the like
        self._unseen_text: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > limits.MARKUP_DEPTH:
            raise BadRow(f"markup is nested deeper than the limit of {limits.MARKUP_DEPTH:,}")
        outer = self._open[-1]
        classes = attributes.get("class", "").split()
        self._break_at(tag)
        element = _Element(
            quotes=outer.quotes,
            unseen=outer.unseen,
            borrowed=outer.borrowed,
            keeps_lines=outer.keeps_lines or tag == "pre",
            first_piece=len(self._pieces),
        )
        self._open.append(element)
        for name, value in attributes.items():
            if " " not in value and "%" not in value and value.isascii() and value.isprintable():
                continue
            is_address = name in ("href", "src")
            said = unquote(value) if is_address and "/" not in value else value
            if name not in _LAYOUT_ATTRIBUTES or is_personal(said):
                self._keep_if_prose(said, describes=tag in _MEDIA or "lightbox" in classes)
        if tag == "blockquote" or (tag in ("aside", "div") and "quote" in classes):
            # Discourse wraps a blockquote and its writer's name in an aside: one quotation.
            element.wraps_quote = tag != "blockquote"
            element.quotes += element.wraps_quote or not outer.wraps_quote
        elif tag == "aside" and "onebox" in classes:
            self._write(attributes.get("data-onebox-src", ""))
            element.unseen = element.borrowed = element.first_piece < len(self._pieces)
            element.quotes += 1
        elif tag in _UNSEEN or (tag == "div" and "meta" in classes):
            element.unseen = True
        elif tag in _MEDIA or tag == "li-emoji":  # the second is Lithium's
            self._write_media(tag, attributes)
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
        if self._unseen_text:
            unseen, self._unseen_text = "".join(self._unseen_text), []
            is_code = tag in ("script", "style") and re.search("[{;=(]", unseen)
            if is_personal(unseen) or not is_code:
                self._keep_if_prose(unseen, describes=True)
        self._open.pop()
        self._break_at(tag)

    def comment(self, text: str) -> None:
        self._keep_if_prose(text)

    def data(self, text: str) -> None:
        if self._open[-1].unseen:
            self._unseen_text.append(text)  # the parser hands it over in pieces
            return
        first, *rest = text.split("\n") if self._open[-1].keeps_lines else [text]
        self._write(first)
        for line in rest:
            self._breaks = min(self._breaks + 1, 2)
            self._write(line)

    def close(self) -> str:
        shown = re.sub("  +", " ", "".join(self._pieces)).replace(" \n", "\n")
        return "\n\n".join([shown.rstrip(), *self._unshown])

    def _keep_if_prose(self, text: str, *, describes: bool = False) -> None:
        element = self._open[-1]
        if element.borrowed or not is_prose(text):
            return
        text = _SPACES.sub(" ", text).strip()
        if describes and not is_personal(text):
            text = f"[image: {text}]"  # so that a picture alone still waits for a person
        self._unshown["> " * min(element.quotes, _SHOWN_QUOTE_DEPTH) + text] = None

    def _break_at(self, tag: str) -> None:
        wanted = 2 if tag in _PARAGRAPHS else 1 if tag in _LINES else 0
        self._breaks = max(self._breaks, wanted)

    def _write_media(self, tag: str, attributes: Mapping[str, str]) -> None:
        classes = attributes.get("class", "")
        if _EMOJI_CLASS.search(f"{tag} {classes}"):
            self._write(with_emoji(attributes.get("alt") or attributes.get("title", "")))
        elif "avatar" not in classes and (address := attributes.get("src")):
            if not re.match("https?://", address):
                address = PICTURE
            self._write(f" {address} ")
            self._media = len(self._pieces)

    def _write(self, text: str) -> None:
        element = self._open[-1]
        if element.unseen:
            return
        if not text.isprintable():  # quicker than the patterns, and `close` joins plain spaces
            text = _SPACES.sub(" ", _BETWEEN_LETTERS.sub("", text) if "\u200b" in text else text)
        if self._breaks or not self._pieces:
            if not text.strip():
                return
            prefix = "> " * min(element.quotes, _SHOWN_QUOTE_DEPTH)
            text = "\n" * self._breaks + prefix + self._bullet + text.lstrip()
            self._breaks, self._bullet = 0, ""
        if text:
            self._pieces.append(text)
