"""Telling which part of what the team wrote is one member's name or words.

What is surely theirs goes. What may as well be about someone else is left for an admin to judge.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from classifiers.lexicon.lists import load_lexicon
from classifiers.tone.vader import analyzer
from core.accounts.masking import Masker
from db.cases.wordings import ERASED

Span = tuple[int, int]
Triple = tuple[str, ...]  # three words in a row

# How many words in a row must also be theirs before they are taken to come from them.
_IN_QUOTATION_MARKS, _BESIDE_THEIR_NAME, _ANYWHERE = 3, 4, 8
_WORTH_A_LOOK = 5

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"""“[^”]+”|"[^"]+"|«[^»]+»|(?<!\w)['‘].+?['’](?!\w)""")
_SENTENCE = re.compile(r"\S.*?(?:[.;!?]+(?=\s|$)|$)", re.MULTILINE)
_CASE_NUMBER = re.compile(r"(?:#|\bcase )(\d+)", re.IGNORECASE)
_SHARES_THE_SENTENCE = re.compile(r"['’]s\b|\s*(?:&|\+|/|and\b)", re.IGNORECASE)
_DETERMINER = re.compile(r"\b(?:an?|the|no|some|this|that|last|my|her|his|their) $", re.IGNORECASE)
_TOWARDS = re.compile(r"\b(?:on|with|about|by|from|for|to|and|ring|call|ask) $", re.IGNORECASE)
_DOES = re.compile(r" (?:says|said|wrote|posted|replied|asked|told|rang|wants|\(#\d)")
_IS = re.compile(r":|['’]s\b| (?:is|was|has|had|needs|and)\b")


def triples(text: str) -> list[Triple]:
    words = [word.casefold() for word in _WORD.findall(text)]
    return list(zip(words, words[1:], words[2:], strict=False))


def spans_of(names: Iterable[str], text: str) -> list[Span]:
    patterns = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in names)
    return [found.span() for each in patterns for found in re.finditer(each, text, re.IGNORECASE)]


def reads_as_name(text: str, span: Span) -> bool:
    """An everyday word does only as in "@hope", "ring Hope" and "hope says"."""
    before, word = text[max(0, span[0] - 20) : span[0]], text[slice(*span)]
    if len(word) == 1 or word.isdigit():
        return before.endswith("@")
    if word.lower() not in _common_words() or before.endswith(("@", "u/")):
        return True
    if word.istitle() and before.rstrip(" ")[-1:].isalnum():
        return True
    if word.lower() in _function_words() or _DETERMINER.search(before):
        return False
    is_feeling = word.lower() in analyzer().lexicon  # "hope is gone" is about no one
    stands_as_one = _IS.match(text, span[1]) or _TOWARDS.search(before)
    return bool(_DOES.match(text, span[1]) or (stands_as_one and not is_feeling))


@dataclass(slots=True)
class Matches:
    sure: list[Span] = field(default_factory=list)
    doubtful: list[Span] = field(default_factory=list)


@dataclass(repr=False)
class Mentions:
    """Finds one member in a text: by their names, and by runs of words that they wrote."""

    person_id: int
    names: Sequence[str]
    longer_names: Sequence[str]  # of others, which hold one of theirs
    others: Mapping[str, int]  # members' ids, by name
    case_ids: Collection[int]
    written_by: Callable[[int], Collection[Triple]]

    def __post_init__(self) -> None:
        self._others = Masker(self.others)

    def naming(self, text: str) -> list[Span]:
        spans = spans_of(self.names, text)
        longer = spans_of(self.longer_names, text) if spans else []
        return [span for span in spans if not _within(span, longer)]

    def others_named(self, text: str, *, surely: bool = False) -> list[tuple[Span, int]]:
        """Where each stands, and their id."""
        own = self.naming(text)
        return sorted(
            (span, self.others[name])
            for name in self._others.named_in(text)
            for span in spans_of([name], text)
            if not _within(span, own) and (not surely or reads_as_name(text, span))
        )

    def find(self, text: str, about: int | None, *, has_namesake: bool) -> Matches:
        """`about` is the member on whom it was written."""
        found = Matches()
        for span in self.naming(text):
            is_sure = not has_namesake and reads_as_name(text, span)
            (found.sure if is_sure else found.doubtful).append(span)
        fewest = _BESIDE_THEIR_NAME if found.sure else _ANYWHERE
        for span in _runs(text, self.written_by(self.person_id)):
            shared = triples(text[slice(*span)])
            length = len(shared) + 2
            is_enough = length >= (_IN_QUOTATION_MARKS if _is_quotation(text, span) else fewest)
            if is_enough and not self._could_be_anothers(shared, text, about):
                found.sure.append(span)
            elif length >= _WORTH_A_LOOK:
                found.doubtful.append(span)
        return found

    def their_sentences(self, text: str, names: Collection[Span]) -> Iterator[Span]:
        """In a hand-over: what begins with one of these `names`, as far as it is of no one else."""
        for start, end in names:
            if (start, end) not in self.naming(text) or _SHARES_THE_SENTENCE.match(text, end):
                continue
            sentence = next(each for each in _SENTENCE.finditer(text) if each.end() >= end)
            if _WORD.search(text, sentence.start(), start):
                continue
            stop = sentence.start() + len(sentence[0].rstrip(".;!?"))
            if offsets := self._offsets_of_others(text[end:stop]):
                stop = text.rfind(",", end, end + min(offsets))
            if stop > end:
                yield start, stop

    def of_others(self, text: str) -> str:
        """The sentences that name another member, in something that was written about this one."""
        sentences = _SENTENCE.findall(text)
        return " ".join(each for each in sentences if self.others_named(each, surely=True))

    def _offsets_of_others(self, text: str) -> list[int]:
        cases = [
            each for each in _CASE_NUMBER.finditer(text) if int(each[1][:20]) not in self.case_ids
        ]
        return [span[0] for span, _ in self.others_named(text)] + [each.start() for each in cases]

    def _could_be_anothers(self, shared: Sequence[Triple], text: str, about: int | None) -> bool:
        spoken_of = {about, *(id_ for _, id_ in self.others_named(text))} - {self.person_id}
        return any(
            all(triple in self.written_by(id_) for triple in shared)
            for id_ in filter(None, spoken_of)
        )


def without(text: str, spans: Iterable[Span]) -> str:
    pieces, reached = [], None
    for start, end in sorted(spans):
        if reached is None or text[reached:start].strip():
            pieces += [text[reached or 0 : start], ERASED]
        reached = max(end, reached or 0)
    return "".join([*pieces, text[reached or 0 :]])


def _runs(text: str, known: Collection[Triple]) -> Iterator[Span]:
    """The stretches of the text in which every three words in a row are known."""
    if not known:
        return
    words, first = list(_WORD.finditer(text)), None
    for index, triple in enumerate([*triples(text), ()]):
        if triple in known and first is None:
            first = index
        elif triple not in known and first is not None:
            yield words[first].start(), words[index + 1].end()
            first = None


def _is_quotation(text: str, span: Span) -> bool:
    """Whether it is most of what stands between a pair of quotation marks."""
    quoted = (each.span() for each in _QUOTED.finditer(text))
    return any(
        _within(span, [(start, end)]) and 2 * (span[1] - span[0]) > end - start
        for start, end in quoted
    )


def _within(span: Span, others: Iterable[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in others)


@cache
def _function_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to load

    return frozenset(ENGLISH_STOP_WORDS)


@cache
def _common_words() -> frozenset[str]:
    """Everyday English, which a member may also have taken for a name."""
    return _function_words().union(*load_lexicon().categories.values())
