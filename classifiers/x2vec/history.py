"""The cut-off: what came before it, and who first wrote in the target after it."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from classifiers.arrays import Floats

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

NOBODY = -1


@dataclass(frozen=True)
class Messages:
    """Who wrote where and when, with one entry a message."""

    ids: Ints
    person: Ints  # NOBODY where the writer is unknown
    thread: Ints
    community: Ints
    day: Floats  # since 1970, with its fraction; NaN where the time is unknown
    opens: Flags

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: NDArray[Any]) -> "Messages":
        return Messages(*(getattr(self, field.name)[rows] for field in fields(self)))


class History:
    """The messages before a cut-off, from which alone embeddings and features are made.

    People, threads and communities are numbered from 0 as they first appear, so that not even a
    number depends on a later message. `people` and `communities` lead back to the given ones.
    """

    def __init__(self, messages: Messages, cutoff: float) -> None:
        earlier = messages.take(messages.day < cutoff)
        self.cutoff = cutoff
        self.messages = past = earlier.take(np.lexsort((earlier.ids, earlier.day)))
        self.known = past.person != NOBODY
        self.person = np.full(len(past), NOBODY)
        self.people, self.person[self.known] = _renumber(past.person[self.known])
        self.threads, self.thread = _renumber(past.thread)
        self.communities, self.community = _renumber(past.community)

    def of_people(self, people: Ints) -> "History":
        return History(self.messages.take(np.isin(self.person, people)), self.cutoff)

    def number_of(self, community: int) -> int:
        return int(np.flatnonzero(self.communities == community)[0])

    @cached_property
    def by_thread(self) -> csr_array:
        """How many messages each person wrote in each thread."""
        return self._count(self.thread, len(self.threads))

    @cached_property
    def by_community(self) -> csr_array:
        return self._count(self.community, len(self.communities))

    def total(self, values: NDArray[Any], rows: Any = slice(None)) -> Floats:
        """Each person's sum of `values`, which belong to the messages at `rows`."""
        sums = np.bincount(self.person[rows] + 1, values, len(self.people) + 1)
        return np.asarray(sums[1:], float)

    def mean(self, values: NDArray[Any], rows: Any = slice(None)) -> Floats:
        """NaN for a person with none of those messages."""
        with np.errstate(invalid="ignore"):
            return self.total(values, rows) / self.total(np.ones(len(values)), rows)

    def highest(self, values: NDArray[Any], rows: Any = slice(None)) -> Floats:
        highest = np.full(len(self.people) + 1, np.nan)
        np.fmax.at(highest, self.person[rows] + 1, values)
        return highest[1:]

    def _count(self, columns: Ints, width: int) -> csr_array:
        places = self.person[self.known], columns[self.known]
        return csr_array((np.ones(len(places[0])), places), shape=(len(self.people), width))


def outcomes(messages: Messages, history: History, target: int) -> tuple[Ints, Flags]:
    """The people who had not written in the target by the cut-off, and which of them then did.

    Someone with an undated message there may have been a member already, and is left out.
    """
    there = messages.community == target
    later = messages.day >= history.cutoff
    eligible = np.flatnonzero(~np.isin(history.people, messages.person[there & ~later]))
    return eligible, np.isin(history.people[eligible], messages.person[there & later])


def _renumber(keys: Ints) -> tuple[Ints, Ints]:
    distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[inverse]
