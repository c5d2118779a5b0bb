"""What is read of a message, given the earlier ones in its thread.

Words are a quotation when they are marked as one (a line that begins with ">", or a reply's title)
and stand earlier in the thread. All other words are the writer's own.
"""

import html
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, tee
from typing import NamedTuple

from classifiers.records import Text
from classifiers.text.sentences import Span, lines, split_message
from classifiers.text.spelling import LINK

SHORT_MESSAGE = 160  # characters
LONGEST_LEAD_IN = 4  # messages
# Fewer words stand earlier by chance, so they count only when all that is marked with them does.
_FEWEST_WORDS = 3
# Bounds the search. Marked words past this are read as the writer's own, which is the safe side.
_MOST_PASSAGES = 1000

_WORD = re.compile("[^\\W_]+|[\u2600-\u27bf\U0001f000-\U0001faff]")
_WITHIN_WORDS = re.compile("['’‘ʼ`´\u00ad\u200b-\u200f\u2060\ufeff]")
_OMISSION = re.compile(r"\.\s?\.\s?\.|…|\[snip\]", re.IGNORECASE)
_REPLY_PREFIX = re.compile(r"(?:\s*(?:re|aw|sv|fwd?)\s?(?:\[\d+\])?\s?:)*", re.IGNORECASE)
_NAME = r"\S{1,40}(?: \S{1,40}){0,2}"
_DATE = (
    r"(?:[ ,]{1,2}(?:\d[\d/:.-]{0,10}(?:st|nd|rd|th|am|pm)?|at|on|[ap]m|today|yesterday"
    r"|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}))"
)
_ATTRIBUTION = re.compile(
    rf"(?:on{_DATE}{{1,9}},? )?{_NAME}\s(?:wrote|said|writes|says){_DATE}{{0,9}}\s?:"
    rf"|(?:originally posted by|quote from:?) {_NAME}$|\S{{1,40}}:$|click to expand\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, repr=False)  # no repr: members' words stay out of logs
class Post:
    """A message as it was written. One that is gone has no words."""

    author: Hashable
    title: str
    body: str
    quoted: tuple[Span, ...] = ()  # its quotations, when they were last looked for

    @property
    def is_gone(self) -> bool:
        return not (self.title or self.body)

    @property
    def is_short(self) -> bool:
        return max(len(self.title), len(self.body)) <= SHORT_MESSAGE

    @property
    def has_marks(self) -> bool:
        """Whether any of it could be a quotation."""
        may_be_marked = ">" in self.body or "&gt;" in self.body
        return bool(self.title) or (may_be_marked and any(line.marked for line in lines(self.body)))

    @cached_property
    def folded(self) -> str:
        return f"{_fold(self.title)}{_fold(self.body)} "


class _Passage(NamedTuple):
    span: Span
    pieces: tuple[str, ...]  # folded, and split where words were left out

    @property
    def is_brief(self) -> bool:
        return sum(len(piece.split()) for piece in self.pieces) < _FEWEST_WORDS


class _MarkedLine(NamedTuple):
    whole: _Passage
    sentences: list[_Passage]  # people also go on in their own words, on the same line


def text_in_thread(post: Post, earlier: Iterable[Post]) -> Text:
    """`earlier` goes from the latest message back, and is read no further than is needed."""
    before, sources = tee(earlier)
    lead_in: list[str] = []
    while post.is_short and len(lead_in) < LONGEST_LEAD_IN:
        last = next((each for each in before if not each.is_gone), None)
        if last is None or last.author != post.author or not last.is_short:
            break
        before, its_sources = tee(before)
        own = Text(last.title, last.body, _quotations(last, its_sources)).own_sentences()
        lead_in.insert(0, "\n".join(sentence.text for sentence in own))
    return Text(post.title, post.body, _quotations(post, sources), tuple(filter(None, lead_in)))


def texts_of_thread(posts: Iterable[Post]) -> Iterator[Text]:
    earlier: list[Post] = []
    for post in posts:
        yield text_in_thread(post, reversed(earlier))
        earlier.append(post)


def _quotations(post: Post, earlier: Iterable[Post]) -> tuple[Span, ...]:
    if not post.has_marks:
        return ()
    earlier, again = tee(earlier)
    blocks = list(_marked_blocks(post))
    found = _standing([line for block, _ in blocks for line in block], earlier)
    spans: list[Span] = []
    for block, attributions in blocks:
        if all(line.whole in found for line in block):
            quoted = [line.whole for line in block]
        elif _opens_with_own_words(post, block[0], found):
            continue
        else:
            quoted = [
                passage
                for line in block
                for passage in ([line.whole] if line.whole in found else line.sentences)
                if passage in found and not passage.is_brief
            ]
        if quoted:
            spans += [passage.span for passage in quoted] + attributions
    # Deleting a message does not make its words those of the people who had quoted it.
    if not set(post.quoted) <= set(spans) and any(each.is_gone for each in again):
        spans = _outermost([*spans, *post.quoted])
    if spans and all(each.quoted for each in split_message(post.title, post.body, spans)):
        # Someone who posts another's crisis and adds nothing may be saying "me too".
        spans = [span for span in spans if span[0] == "title"]
    return tuple(sorted(set(spans)))


def _opens_with_own_words(post: Post, first: _MarkedLine, found: set[_Passage]) -> bool:
    """Some people begin each of their lines with ">". What they then repeat is still their own."""
    _, start, end = first.whole.span
    introduces = post.body[start:end].rstrip().endswith(":")
    return not introduces and found.isdisjoint((first.whole, *first.sentences))


def _outermost(spans: Iterable[Span]) -> list[Span]:
    kept: list[Span] = []
    for field, start, end in sorted(spans, key=lambda span: (span[0], span[1], -span[2])):
        if not kept or kept[-1][0] != field or kept[-1][2] < end:
            kept.append((field, start, end))
    return kept


def _marked_blocks(post: Post) -> Iterator[tuple[list[_MarkedLine], list[Span]]]:
    """The title and each stretch of marked lines, with the lines that only say who wrote them."""
    if post.title:
        prefix = _REPLY_PREFIX.match(post.title)
        title = _passage(("title", 0, len(post.title)), post.title[prefix.end() if prefix else 0 :])
        yield [_MarkedLine(title, [])], []
    above: list[Span] = []
    for marked, stretch in groupby(lines(post.body), lambda line: line.marked):
        block: list[_MarkedLine] = []
        attributions = above
        for start, end, _ in stretch:
            span, words = ("body", start, end), post.body[start:end].strip()
            if not words:
                continue
            said = _ATTRIBUTION.match(words)
            rest = words[said.end() :] if said else words
            if not marked:
                above = [] if rest else [span]
            elif (whole := _passage(span, rest)).pieces:
                sentences = [
                    _passage(("body", start + each.start, start + each.end), each.text)
                    for each in split_message("", post.body[start:end])
                ]
                block.append(_MarkedLine(whole, sentences))
            else:
                attributions.append(span)
        if marked:
            yield block, attributions
            above = []


def _standing(marked: Collection[_MarkedLine], earlier: Iterable[Post]) -> set[_Passage]:
    every = ((line, passage) for line in marked for passage in (line.whole, *line.sentences))
    sought = {passage: line.whole for line, passage in islice(every, _MOST_PASSAGES)}
    sought = {passage: line for passage, line in sought.items() if passage.pieces}
    found: set[_Passage] = set()
    for post in earlier if sought else ():
        if here := {passage for passage in sought if _stands_in(passage, post.folded)}:
            found |= here
            sought = {each: line for each, line in sought.items() if not {each, line} & here}
            if not sought:
                break
    return found


def _stands_in(passage: _Passage, folded: str) -> bool:
    at = 0
    for piece in passage.pieces:
        at = folded.find(piece, at)
        if at < 0:
            return False
        at += len(piece) - 1
    return True


def _passage(span: Span, words: str) -> _Passage:
    *cut_short, last = map(_fold, _OMISSION.split(words))
    # A forum that shortens a line may do so within a word, so only the last word must be whole.
    return _Passage(span, tuple(filter(None, (*cut_short, last and f"{last} "))))


def _fold(text: str) -> str:
    """Each word after a space, without its case, punctuation or typography."""
    plain = _WITHIN_WORDS.sub("", LINK.sub(" ", html.unescape(text)))
    words = _WORD.findall(unicodedata.normalize("NFKC", plain).casefold())
    return " ".join(["", *words])
