"""A message on its way through a scorer.

A thread as the heads see it: its turns, and the readings that the store holds.

What the encoder is given of stored messages: their words, quotations and lead-in.
"""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from sqlalchemy.orm import Session

from classifiers.records import Judgement, Reading, Record, Text, Turn, build_records
from classifiers.text.quotations import LONGEST_LEAD_IN, Post, text_in_thread
from classifiers.text.sentences import stored_spans
from db.ingest.lookup import AnyRow
from db.scoring.context import QUOTATION_REACH, places_of, stretch
from db.scoring.scores import load_readings
from db.statements import Values
from db.tables.scoring import Lane

log = logging.getLogger(__name__)

LONG_MESSAGE = 8000  # characters: about a fifth of a second in the encoder


@dataclass(slots=True, repr=False, eq=False)
class WorkItem:
    message_id: int
    lane: int
    attempts: int
    thread_id: int
    position: int
    revision: int
    title: str
    body: str
    is_read: bool  # whether the store holds a current reading
    read_in: bytes | None  # that reading's `context_key`
    text: Text = field(init=False)  # the scorer adds what the thread makes of it
    reading: Reading | None = None  # a new one
    judgement: Judgement | None = None
    failed: bool = False

    def __post_init__(self) -> None:
        self.text = Text(self.title, self.body)

    @property
    def is_live(self) -> bool:
        return self.lane == Lane.LIVE

    @property
    def length(self) -> int:
        return len(self.title) + len(self.body)

    @property
    def is_long(self) -> bool:
        return self.length > LONG_MESSAGE

    def fail(self, step: str, place: str) -> None:
        log.error("Could not %s message %d:\n%s", step, self.message_id, place)
        # A reading that breaks the heads would break them as context too.
        self.failed, self.reading = True, None


def reading_values(
    message_id: int, fingerprint: str, reading: Reading, context: bytes | None
) -> Values:
    return {
        "message_id": message_id,
        "fingerprint": fingerprint,
        "tone": float(reading.tone),
        "mean": reading.mean.astype(np.float16).tobytes(),
        "deciding": reading.deciding.astype(np.float16).tobytes(),
        "cues": reading.cues,
        "context": context,
    }


def stored_readings(session: Session, message_ids: Sequence[int]) -> dict[int, Reading]:
    return {
        row.message_id: Reading(
            np.frombuffer(row.mean, np.float16),
            np.frombuffer(row.deciding, np.float16),
            row.tone,
            row.cues,
        )
        for row in (load_readings(session, message_ids) if message_ids else ())
    }


def turns_of(outline: Sequence[AnyRow], fresh: Mapping[int, Reading]) -> list[Turn]:
    positions = {row.id: position for position, row in enumerate(outline)}
    return [
        Turn(person_id, positions.get(parent_id), opens, is_read or id_ in fresh)
        for _, id_, person_id, parent_id, opens, _, _, is_read in outline
    ]


def thread_records(
    session: Session,
    outline: Sequence[AnyRow],
    positions: Iterable[int],
    fresh: Mapping[int, Reading],
    draft: tuple[Turn, Reading] | None = None,
) -> list[Record[Reading]]:
    """Records for `positions`. `fresh` has readings not yet stored; a `draft` comes last."""

    def load(needed: set[int]) -> dict[int, Reading]:
        ids = {position: outline[position].id for position in needed if position < len(outline)}
        stored = stored_readings(session, [id_ for id_ in ids.values() if id_ not in fresh])
        readings = {position: fresh.get(id_) or stored[id_] for position, id_ in ids.items()}
        return readings | ({len(outline): draft[1]} if draft else {})

    return build_records(turns_of(outline, fresh) + ([draft[0]] if draft else []), positions, load)


_STRETCH = 32  # messages loaded at once


def context_key(text: Text) -> bytes | None:
    """Kept with a reading, to tell when a change in the thread has outdated it."""
    if not (text.quotations or text.lead_in):
        return None
    return hashlib.blake2b(repr((text.quotations, text.lead_in)).encode(), digest_size=8).digest()


def texts_of(session: Session, items: Iterable[WorkItem]) -> dict[int, Text]:
    """By message id, as their threads stand now. Most need no earlier message's words."""
    posts = {item.message_id: Post(None, item.title, item.body) for item in items}
    texts = {id_: Text(post.title, post.body) for id_, post in posts.items()}
    earlier = EarlierMessages(session)
    for place in places_of(session, posts):
        post = posts[place.id]
        follows_own = post.is_short and place.last_writer == place.person_id
        if place.position and (follows_own or post.has_marks):
            post = replace(post, author=place.person_id, quoted=stored_spans(place.quotations))
            texts[place.id] = earlier.text_at(
                place.thread_id, place.position, post, place.parent_position
            )
    return texts


class EarlierMessages:
    """Loads the words of threads as they are asked for, and each only once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stretches: dict[tuple[int, int], dict[int, Post]] = {}

    def text_at(
        self, thread_id: int, position: int, post: Post, parent_position: int | None = None
    ) -> Text:
        return text_in_thread(post, self._before(thread_id, position, parent_position or 0))

    def _before(self, thread_id: int, position: int, parent_position: int) -> Iterator[Post]:
        """The latest first, but the two that are quoted most come right after any lead-in."""
        near = iter(range(position - 1, max(-1, position - 1 - QUOTATION_REACH), -1))
        with_words = 0
        for at in near:
            yield (post := self._at(thread_id, at))
            with_words += not post.is_gone
            if with_words == LONGEST_LEAD_IN:
                likely = [each for each in dict.fromkeys((parent_position, 0)) if each < at]
                yield from (self._at(thread_id, each) for each in chain(likely, near))

    def _at(self, thread_id: int, position: int) -> Post:
        first = position - position % _STRETCH
        if (thread_id, first) not in self._stretches:
            rows = stretch(self._session, thread_id, range(first, first + _STRETCH))
            self._stretches[thread_id, first] = {
                at: Post(person_id, title or "", body or "", stored_spans(quotations))
                for at, person_id, title, body, quotations in rows
            }
        return self._stretches[thread_id, first].get(position) or Post(None, "", "")
