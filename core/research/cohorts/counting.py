"""Gathering each cohort's messages, and counting their words into a row for each person."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from math import nan

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from classifiers.arrays import Floats
from classifiers.lexicon.categories import Lexicon
from core.errors import NotFoundError
from core.research.analysis import AnalysisContext, TooLittleDataError
from core.research.forum import check_communities
from core.research.parameters import Cohort, CohortParameters
from core.research.words import FEWEST_PEOPLE, own_words
from core.store import Store
from db.ingest.erasure import last_message_id
from db.research import MessageText, cohort_messages, find_list, message_texts

_SCANNED_AT_ONCE = 50_000

Writings = dict[int, list[int]]  # message ids, by their writer

_READ_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class Membership:
    writings: Writings
    taken: int  # people who match, and count in an earlier cohort
    nameless: set[int]  # the messages by bots, or whose writer is unknown


@dataclass(frozen=True, repr=False)
class CohortCounts:
    """A cohort, counted. Each array has a row for each of `people`."""

    title: str
    people: Sequence[int]
    messages: Floats
    days: Floats  # on which they wrote; NaN where no message has a time
    span: Floats  # days from their first message to their last
    words: sparse.csr_array  # a column for each word of the shared vocabulary
    messages_with: NDArray[np.float32]  # a column for each category
    matches: NDArray[np.float32]

    @property
    def length(self) -> Floats:
        return np.asarray(self.words.sum(1), float)

    def shares(self) -> NDArray[np.float32]:
        """Of each person's messages, those with a word of each category."""
        return np.asarray(self.messages_with / self.messages[:, None], np.float32)

    def rates(self) -> NDArray[np.float32]:
        return np.asarray(self.matches / np.maximum(self.length, 1)[:, None], np.float32)

    def users(self) -> NDArray[np.intp]:
        """How many people use each word."""
        return np.bincount(self.words.indices, minlength=self.words.shape[1])


class WordCounter:
    """Cohorts that one instance counts share its vocabulary."""

    def __init__(self, store: Store, lexicon: Lexicon, on_read: Callable[[int], None]) -> None:
        self._store = store
        self._lexicon = lexicon
        self._on_read = on_read
        self._columns: dict[str, int] = defaultdict(count().__next__)

    @property
    def vocabulary(self) -> list[str]:
        return list(self._columns)

    def count(self, cohorts: Sequence[tuple[str, Writings]]) -> list[CohortCounts]:
        groups = [self._count(title, writings) for title, writings in cohorts]
        for group in groups:
            group.words.resize(len(group.people), len(self._columns))
        return groups

    def _count(self, title: str, writings: Writings) -> CohortCounts:
        shape = len(writings), len(self._lexicon.names)
        messages_with, matches = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        columns, counts, ends = array("i"), array("i"), array("q", [0])
        people, activity = [], []
        for row, (person, messages) in enumerate(self._by_person(writings)):
            used: Counter[str] = Counter()
            for message in messages:
                words = own_words(message)
                used.update(words)
                found = self._lexicon.counts(words)
                matches[row] += found
                messages_with[row] += found > 0
            columns.extend(map(self._columns.__getitem__, used))
            counts.extend(used.values())
            ends.append(len(columns))
            people.append(person)
            days = {message.created_at.date() for message in messages if message.created_at}
            activity.append((len(messages), *_days_and_span(days)))
        size = len(people)
        by_word = sparse.csr_array((counts, columns, ends), shape=(size, len(self._columns)))
        totals, active, span = np.array(activity, float).reshape(-1, 3).T
        return CohortCounts(
            title, people, totals, active, span, by_word, messages_with[:size], matches[:size]
        )

    def _by_person(self, writings: Writings) -> Iterator[tuple[int, list[MessageText]]]:
        """Leaves out whoever has lost all their words since the cohort was gathered."""
        ids = [id_ for own in writings.values() for id_ in own]
        place = {person: at for at, person in enumerate(writings)}
        waiting: list[MessageText] = []
        for start in range(0, len(ids), _READ_AT_ONCE):
            with self._store.read() as session:
                rows = message_texts(session, ids[start : start + _READ_AT_ONCE])
            known = (row for row in rows if row.person_id in place)
            for row in sorted(known, key=lambda row: place[row.person_id]):
                if waiting and waiting[0].person_id != row.person_id:
                    yield waiting[0].person_id, waiting
                    waiting = []
                waiting.append(row)
            self._on_read(len(rows))
        if waiting:
            yield waiting[0].person_id, waiting


def gather(
    context: AnalysisContext, parameters: CohortParameters, named: Container[int]
) -> list[Membership]:
    """A person counts in the first cohort that takes them, since the tests need separate people."""
    context.progress("Finding the cohorts", 0)
    posts_only, fewest = parameters.posts_only, parameters.fewest_messages
    history = _writings(context.store, Cohort(), posts_only) if parameters.whole_history else None
    memberships, placed = [], set[int]()
    for cohort, title in zip(parameters.cohorts, parameters.titles(), strict=True):
        found = _writings(context.store, cohort, posts_only and history is None)
        nameless = {id_ for person, ids in found.items() if person not in named for id_ in ids}
        own = {
            person: ids if history is None else history.get(person, [])
            for person, ids in sorted(found.items())
            if person in named and person not in placed
        }
        own = {person: ids for person, ids in own.items() if len(ids) >= fewest}
        taken = 0 if cohort.is_open else len(placed & found.keys())
        membership = Membership(own, taken, nameless)
        if len(own) < FEWEST_PEOPLE:
            raise TooLittleDataError(_too_few(title, membership, fewest))
        memberships.append(membership)
        placed |= {person for person in found if person in named}
    return memberships


def _writings(store: Store, cohort: Cohort, posts_only: bool) -> Writings:
    with store.read() as session:
        check_communities(session, cohort.communities)
        list_id = find_list(session, cohort.people)
        last_id = last_message_id(session)
    if cohort.people and list_id is None:
        raise NotFoundError(f"There is no list {cohort.people!r}.")
    writings = defaultdict(list)
    for first in range(1, last_id + 1, _SCANNED_AT_ONCE):
        ids = range(first, first + _SCANNED_AT_ONCE)
        with store.read() as session:
            for id_, person in cohort_messages(session, ids, cohort.filters(), list_id, posts_only):
                writings[person].append(id_)
    return writings


def _too_few(title: str, membership: Membership, fewest: int) -> str:
    each = f" with {fewest} messages each" if fewest > 1 else ""
    people = len(membership.writings)
    text = f"A cohort needs {FEWEST_PEOPLE} people{each}, and “{title}” has {people}."
    if membership.taken:
        text += f" Another {membership.taken:,} belong to an earlier cohort."
    if membership.nameless:
        text += f" Messages by bots or with no author ({len(membership.nameless):,}) do not count."
    return text


def _days_and_span(days: set[date]) -> tuple[float, float]:
    return (len(days), (max(days) - min(days)).days) if days else (nan, nan)
