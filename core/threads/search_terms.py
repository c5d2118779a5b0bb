"""Words and queries: what counts as a word, what a typed search means, and where it matches.

The index and searches split words alike. No string is an error.
"""

import re
import unicodedata
from functools import lru_cache

from db.threads.search_index import Query, Term

_LONGEST_WORD = 60

# Emoji, and scripts without spaces: each character is a word, and a run of them a phrase.
_ALONE = "\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\U0001f300-\U0001faff"
_LETTERS = rf"[^\W_{_ALONE}]+"
_WORD = re.compile(rf"{_LETTERS}(?:(?:['’]|[\u0300-\u036f]+){_LETTERS})*|[{_ALONE}]")

MOST_WORDS = 40  # any after these are ignored, which the page says
_SHORTEST_PREFIX = 3  # a shorter one would match most of the index

_PIECE = re.compile(r'(-?)(?:["“”„]([^"“”„]*)["“”]?(\*?)|([^\s"“”„]+))')

Span = tuple[int, int]


def parse_query(typed: str, unmasked: bool = False) -> Query:
    """All of the words; `"a phrase"`; `this OR that`; `-without`; `begin*`."""
    wanted: list[tuple[Term, ...]] = []
    unwanted: list[Term] = []
    room, is_alternative, is_cut = MOST_WORDS, False, False
    for minus, phrase, star, bare in _PIECE.findall(typed):
        if wanted and bare in ("OR", "AND"):
            is_alternative = bare == "OR"
            continue
        given = words_in(phrase or bare)
        words, is_cut = tuple(given[:room]), is_cut or len(given) > room
        if not words:
            continue
        room -= len(words)
        starred = (star or phrase or bare).endswith("*")
        term = Term(words, starred and len(words[-1]) >= _SHORTEST_PREFIX)
        if minus:
            unwanted.append(term)
        elif is_alternative:
            wanted[-1] += (term,)
        else:
            wanted.append((term,))
        is_alternative = False
    return Query(tuple(wanted), tuple(unwanted), unmasked, is_cut)


def words_in(text: str) -> list[str]:
    return list(filter(None, map(_fold, _WORD.findall(text))))


def find_in(text: str, query: Query) -> list[Span] | None:
    """Where the wanted terms stand, in order. `None` unless each group has one."""
    found = [(word, match) for match in _WORD.finditer(text) if (word := _fold(match[0]))]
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


@lru_cache(maxsize=50_000)
def _fold(word: str) -> str:
    """Without case, accents, apostrophes or a possessive ending."""
    if not word.isascii() and re.fullmatch(f"[{_ALONE}]", word):
        return word
    plain = unicodedata.normalize("NFKD", word).casefold().replace("’", "'").removesuffix("'s")
    return "".join(filter(str.isalnum, plain))[:_LONGEST_WORD]


def _stands_at(term: Term, words: list[str], at: int) -> bool:
    *before, last = words[at : at + len(term.words)]
    ends_so = last.startswith(term.words[-1]) if term.is_prefix else last == term.words[-1]
    return ends_so and tuple(before) == term.words[:-1]
