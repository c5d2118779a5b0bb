"""Splitting a message into sentences that remember where they stood."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

# Unpunctuated text is cut here, which bounds every step that is not linear in a sentence.
LONGEST_SENTENCE = 400
_RUN_ON, _PART_WORDS = 300, (5, 8, 10, 12)
_I = {"i", "im", "i'm", "ive", "i've", "i'll"}

_LINE = re.compile(r"[^\r\n]+")
_QUOTE_MARK = re.compile(r"\s*(?:(?:>|&gt;)(?![:._<!]|&lt;)\s*)+")
_SENTENCE_END = re.compile(r"""(?<=[.!?…।؟۔])["'”’)\]]?\s+|(?<=[。！？])(?![。！？])\s*""")


Span = tuple[str, int, int]  # "title" or "body", start, end


class Line(NamedTuple):
    start: int  # after any mark
    end: int
    marked: bool  # with ">", as quotations are


class Sentence(NamedTuple):
    text: str
    field: str  # "title" or "body"
    start: int
    end: int
    quoted: bool


def stored_spans(stored: Iterable[Sequence[Any]] | None) -> tuple[Span, ...]:
    """Spans as they come back from JSON."""
    return tuple((field, start, end) for field, start, end in stored or ())


def split_message(title: str, body: str, quotations: Iterable[Span] = ()) -> list[Sentence]:
    """Every sentence of the title and then the body. `quotations` do not overlap."""
    spans = sorted(quotations)
    sentences = []
    for field, text in (("title", title), ("body", body)):
        for start, end in _split(text):
            at = bisect_right(spans, (field, start, len(text))) - 1
            quoted = at >= 0 and spans[at][0] == field and end <= spans[at][2]
            sentences.append(Sentence(text[start:end], field, start, end, quoted))
    return sentences


def run_on_parts(sentence: str) -> list[str]:
    """Where a writer uses no stops, each "I" may begin a sentence, whose end must be guessed."""
    if len(sentence) < _RUN_ON or "," in sentence:
        return []
    words = sentence.split()
    starts = [at for at, word in enumerate(words) if word.lower() in _I]
    parts = (" ".join(words[at : at + length]) for at in starts for length in _PART_WORDS)
    return list(dict.fromkeys(parts))


def lines(text: str) -> Iterator[Line]:
    for line in _LINE.finditer(text):
        mark = _QUOTE_MARK.match(text, *line.span())
        yield Line(mark.end() if mark else line.start(), line.end(), mark is not None)


def _split(text: str) -> Iterator[tuple[int, int]]:
    for start, line_end, _ in lines(text):
        ends = [end.end() for end in _SENTENCE_END.finditer(text, start, line_end)]
        for end in [*ends, line_end]:
            for left, right in _bounded(text, start, end):
                if words := text[left:right].strip():
                    first = text.index(words[0], left)
                    yield first, first + len(words)
            start = end


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        space = text.rfind(" ", start + LONGEST_SENTENCE // 2, limit)
        cut = limit if space < 0 else space
        yield start, cut
        start = cut
    yield start, end
