"""Understanding what someone typed, and finding it in a text. No string is an error."""

import re

from core.search.words import WORD, fold, words_in
from db.search.matching import Query, Term

MOST_WORDS = 40  # any after these are ignored
SHORTEST_PREFIX = 3  # a shorter one would match most of the index

_PIECE = re.compile(r'(-?)(?:["“”„]([^"“”„]*)["“”]?(\*?)|([^\s"“”„]+))')

Span = tuple[int, int]


def parse_query(typed: str, unmasked: bool = False) -> Query:
    """All of the words; `"a phrase"`; `this OR that`; `-without`; `begin*`."""
    wanted: list[tuple[Term, ...]] = []
    unwanted: list[Term] = []
    room, is_alternative = MOST_WORDS, False
    for minus, phrase, star, bare in _PIECE.findall(typed):
        if wanted and bare in ("OR", "AND"):
            is_alternative = bare == "OR"
            continue
        words = tuple(words_in(phrase or bare)[:room])
        if not words:
            continue
        room -= len(words)
        starred = (star or phrase or bare).endswith("*")
        term = Term(words, starred and len(words[-1]) >= SHORTEST_PREFIX)
        if minus:
            unwanted.append(term)
        elif is_alternative:
            wanted[-1] += (term,)
        else:
            wanted.append((term,))
        is_alternative = False
    return Query(tuple(wanted), tuple(unwanted), unmasked)


def find_in(text: str, query: Query) -> list[Span] | None:
    """Where the wanted terms stand, in order. `None` unless each group has one."""
    found = [(word, match) for match in WORD.finditer(text) if (word := fold(match[0]))]
    words = [word for word, _ in found]
    spans = []
    for group in query.wanted:
        hits = [
            (found[at][1].start(), found[at + len(term.words) - 1][1].end())
            for term in group
            for at in range(len(words) - len(term.words) + 1)
            if words[at].startswith(term.words[0]) and _stands_at(term, words, at)
        ]
        if not hits:
            return None
        spans += hits
    return sorted(spans)


def _stands_at(term: Term, words: list[str], at: int) -> bool:
    *before, last = words[at : at + len(term.words)]
    ends_so = last.startswith(term.words[-1]) if term.is_prefix else last == term.words[-1]
    return ends_so and tuple(before) == term.words[:-1]
