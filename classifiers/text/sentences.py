"""Splitting a message into sentences that remember where they stood."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Unpunctuated text is cut here, which bounds every step that is not linear in a sentence.
LONGEST_SENTENCE = 400

_LINE = re.compile(r"[^\r\n]+")
_QUOTE_MARK = re.compile(r"\s*(?:(?:>|&gt;)(?![:._<!]|&lt;)\s*)+")
_SENTENCE_END = re.compile(r"""(?<=[.!?…。])["'”’)\]]?\s+""")


class Sentence(NamedTuple):
    text: str
    field: str  # "title" or "body"
    start: int
    end: int
    quoted: bool


def split_message(title: str, body: str) -> list[Sentence]:
    """Every sentence of the title and then the body.

    A message of nothing but quotations counts as the writer's own: some people write that way.
    """
    sentences = [*_split(title, "title"), *_split(body, "body")]
    if all(sentence.quoted for sentence in sentences):
        return [sentence._replace(quoted=False) for sentence in sentences]
    return sentences


def _split(text: str, field: str) -> Iterator[Sentence]:
    for line in _LINE.finditer(text):
        start, line_end = line.span()
        mark = _QUOTE_MARK.match(text, start, line_end) if field == "body" else None
        if mark:
            start = mark.end()
        ends = [end.end() for end in _SENTENCE_END.finditer(text, start, line_end)]
        for end in [*ends, line_end]:
            for left, right in _bounded(text, start, end):
                if words := text[left:right].strip():
                    first = text.index(words[0], left)
                    yield Sentence(words, field, first, first + len(words), mark is not None)
            start = end


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        space = text.rfind(" ", start + LONGEST_SENTENCE // 2, limit)
        cut = limit if space < 0 else space
        yield start, cut
        start = cut
    yield start, end
