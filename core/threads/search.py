"""Searching messages, and finding those that are like one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from sqlalchemy.orm import Session

from core.accounts.access import Actor, Permission, require
from core.accounts.disclosure import Disclosure, disclose
from core.errors import NotFoundError
from core.store import Store
from core.threads.filters import selection_for
from core.threads.reading import names_to_mask, shown_time
from core.threads.search_terms import Span, find_in
from core.typed_input import LARGEST_ID
from db.threads import search, search_index
from db.threads.filters import Filters
from db.threads.search_index import Query

_EXCERPT_LENGTH = 280
_MOST_COMPARED = 20_000
WAITING_CAP = 10_000
_LEAD_IN = 70  # characters before the first hit


@dataclass(frozen=True, slots=True, repr=False)
class SearchHit:
    id: int
    thread_id: int
    opens: bool
    triage: str | None
    author_id: int
    author: str | None
    community: str | None
    at: datetime
    exact_times: bool
    excerpt: str
    hits: tuple[Span, ...]
    likeness: float | None = None  # the cosine


@dataclass(frozen=True, slots=True)
class SearchResults:
    rows: tuple[SearchHit, ...]
    next: str | None  # the `after` of the following page
    has_words: bool  # false when the search named nothing to look for
    waiting: int  # messages not yet indexed, up to WAITING_CAP


@dataclass(frozen=True, slots=True)
class SimilarMessages:
    original: SearchHit
    rows: tuple[SearchHit, ...]
    compared: int
    is_partial: bool  # the filters leave more than were compared


def search_messages(
    store: Store, actor: Actor, filters: Filters, after: str | None = None, limit: int = 25
) -> SearchResults:
    """The latest to arrive first. The filters meet each message's own label and day."""
    require(store, actor, Permission.READ_TEXT)
    selection, disclosure = selection_for(actor, filters), disclose(store, actor)
    query = selection.query or Query(())
    before = int(after) if after else None
    with store.read() as session:
        ids = search.matching_ids(session, selection, before, limit + 1)
        return SearchResults(
            rows=tuple(_present(session, disclosure, ids[:limit], query)),
            next=str(ids[limit - 1]) if len(ids) > limit else None,
            has_words=bool(query.wanted) or not selection.query,
            waiting=search_index.count_waiting(session, WAITING_CAP) if selection.query else 0,
        )


def count_matches(store: Store, actor: Actor, filters: Filters, most: int) -> int:
    """How many `search_messages` has in all, up to `most`."""
    require(store, actor, Permission.READ_TEXT)
    with store.read() as session:
        return len(search.matching_ids(session, selection_for(actor, filters), None, most))


def similar_messages(
    store: Store, actor: Actor, message_id: int, filters: Filters, limit: int = 25
) -> SimilarMessages:
    """The filtered messages whose mean vectors are nearest to this one's."""
    require(store, actor, Permission.READ_TEXT)
    selection, disclosure = selection_for(actor, filters), disclose(store, actor)
    with store.snapshot() as session:
        own = search.vector_of(session, message_id) if 0 < message_id <= LARGEST_ID else None
        if own is None:
            raise NotFoundError("That message is gone, or has not been scored yet.")
        [target] = directions([own.mean])
        cosines: dict[int, float] = {}
        for rows in search.vectors(session, selection, own.fingerprint, _MOST_COMPARED):
            ids, means = zip(*rows, strict=True)
            cosines.update(zip(ids, (directions(means) @ target).tolist(), strict=True))
        is_partial = len(cosines) == _MOST_COMPARED
        cosines.pop(message_id, None)
        nearest = sorted(cosines, key=cosines.__getitem__, reverse=True)[:limit]
        original, *found = _present(session, disclosure, [message_id, *nearest], Query(()))
    alike = tuple(replace(each, likeness=cosines[each.id]) for each in found)
    return SimilarMessages(original, alike, len(cosines), is_partial)


def directions(means: Sequence[bytes]) -> np.ndarray:
    vectors = np.frombuffer(b"".join(means), np.float16).reshape(len(means), -1).astype(np.float32)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def _present(
    session: Session, disclosure: Disclosure, message_ids: Sequence[int], query: Query
) -> list[SearchHit]:
    rows = search.messages(session, message_ids)
    names = names_to_mask(session, disclosure, {row.thread_id for row in rows})
    found = []
    for row in rows:
        parts = (disclosure.text(part, names[row.thread_id]) for part in (row.title, row.body))
        text = " · ".join(" ".join(part.split()) for part in parts if part and not part.isspace())
        hits = find_in(text, query)
        if hits is None:  # it matched by a name that has been masked since it was indexed
            continue
        found.append(
            SearchHit(
                row.id,
                row.thread_id,
                row.position == 0,
                row.triage,
                row.person_id,
                disclosure.name(row.source, row.author),
                row.community,
                shown_time(disclosure, row.written_at),
                disclosure.identified,
                *_excerpt(text, hits),
            )
        )
    return found


def _excerpt(text: str, hits: list[Span]) -> tuple[str, tuple[Span, ...]]:
    first = hits[0][0] if hits else 0
    start = 0
    if first > _EXCERPT_LENGTH / 2:
        start = text.find(" ", first - _LEAD_IN, first) + 1 or first
    end = start + _EXCERPT_LENGTH
    lead, tail = "…" * (start > 0), "…" * (end < len(text))
    moved = len(lead) - start
    shown = tuple((a + moved, min(b, end) + moved) for a, b in hits if a < end)
    return lead + text[start:end] + tail, shown
