"""The store as the arrays that x2vec takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import nan

import numpy as np

from classifiers.models import shipped_fingerprint
from classifiers.x2vec.features import Readings
from classifiers.x2vec.history import NOBODY, Ints, Messages
from core.research.members import load_members
from core.store import Store
from db.research import history

DAY_SECONDS = 86_400
NO_COMMUNITY = "No community"
_READ_AT_ONCE = 5000


@dataclass(frozen=True)
class Forum:
    messages: Messages
    communities: Sequence[str]
    members: Mapping[int, tuple[str, str]]  # each one's source and name


def load_forum(store: Store) -> Forum:
    members, after = load_members(store), 0
    communities: dict[str, int] = {}
    chunks = [np.empty((0, 6))]
    while True:
        with store.read() as session:
            rows = history.outline(session, after, _READ_AT_ONCE)
        if not rows:
            break
        after = rows[-1][0]
        numbers = [
            (
                id_,
                person if person in members else NOBODY,
                thread,
                communities.setdefault(community or NO_COMMUNITY, len(communities)),
                written.timestamp() / DAY_SECONDS if written else nan,
                opens,
            )
            for id_, person, thread, community, written, opens in rows
        ]
        chunks.append(np.array(numbers, float))
    table = np.concatenate(chunks)
    ids, people, threads, places = table[:, :4].T.astype(np.int64)
    messages = Messages(ids, people, threads, places, table[:, 4], table[:, 5] > 0)
    return Forum(messages, list(communities), members)


def moment(day: float) -> datetime:
    return datetime.fromtimestamp(day * DAY_SECONDS, UTC)


@dataclass(frozen=True)
class StoredContents:
    store: Store
    cutoff: datetime

    def texts(self, ids: Ints) -> Iterator[tuple[int, str]]:
        for places in _places(ids):
            with self.store.read() as session:
                rows = history.earlier_texts(session, list(places), self.cutoff)
            yield from ((places[id_], f"{title}\n{body}") for id_, title, body in rows)

    def readings(self, ids: Ints) -> Readings:
        fingerprint, vectors = shipped_fingerprint(), bytearray()
        found: list[int] = []
        signs: list[list[float]] = []
        for places in _places(ids):
            with self.store.read() as session:
                rows = history.earlier_readings(session, list(places), self.cutoff, fingerprint)
            for id_, vector, *its_signs in sorted(rows, key=lambda row: places[row[0]]):
                found.append(places[id_])
                vectors += vector
                signs.append(its_signs)
        matrix = np.frombuffer(vectors, np.float16).reshape(len(found), -1 if found else 0)
        return Readings(np.array(found, np.int64), matrix, np.array(signs))


def _places(ids: Ints) -> Iterator[dict[int, int]]:
    for start in range(0, len(ids), _READ_AT_ONCE):
        part = ids[start : start + _READ_AT_ONCE].tolist()
        yield {id_: place for place, id_ in enumerate(part, start)}
