"""A stored message in its thread: its text for the encoder, and its record for the heads."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sqlalchemy.orm import Session

from classifiers.records import Reading, Record, Text, Turn, build_records
from classifiers.text.quotations import Post, text_in_thread
from classifiers.text.sentences import stored_spans
from core.scoring.judging import earlier_posts
from core.scoring.work_item import WorkItem
from db.scoring.context import OutlineEntry, surroundings_of, words_at
from db.scoring.scores import load_readings
from db.statements import Values

_STRETCH = 32  # messages whose words are loaded at once


class EarlierMessages:
    """Loads the words of threads as they are asked for, and each only once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stretches: dict[tuple[int, int], dict[int, Post]] = {}

    def text_at(
        self, thread_id: int, position: int, post: Post, parent_position: int | None = None
    ) -> Text:
        earlier = earlier_posts(partial(self._at, thread_id), position, parent_position)
        return text_in_thread(post, earlier)

    def _at(self, thread_id: int, position: int) -> Post:
        first = position - position % _STRETCH
        if (thread_id, first) not in self._stretches:
            rows = words_at(self._session, thread_id, range(first, first + _STRETCH))
            self._stretches[thread_id, first] = {
                at: Post(person_id, title or "", body or "", stored_spans(quotations))
                for at, person_id, title, body, quotations in rows
            }
        return self._stretches[thread_id, first].get(position) or Post(None, "", "")


def texts_of(session: Session, items: Iterable[WorkItem]) -> dict[int, Text]:
    """By message id, as their threads stand now. Most need no earlier message's words."""
    posts = {item.message_id: Post(None, item.title, item.body) for item in items}
    texts = {id_: Text(post.title, post.body) for id_, post in posts.items()}
    earlier = EarlierMessages(session)
    for found in surroundings_of(session, posts):
        post = posts[found.id]
        follows_own = post.is_short and found.last_writer == found.person_id
        if found.position and (follows_own or post.has_marks):
            post = replace(post, author=found.person_id, quoted=stored_spans(found.quotations))
            texts[found.id] = earlier.text_at(
                found.thread_id, found.position, post, found.parent_position
            )
    return texts


def context_key(text: Text) -> bytes | None:
    """Kept with a reading, to tell when a change in the thread has outdated it."""
    if not (text.quotations or text.lead_in):
        return None
    return hashlib.blake2b(repr((text.quotations, text.lead_in)).encode(), digest_size=8).digest()


def thread_records(
    session: Session,
    outline: Sequence[OutlineEntry],
    positions: Iterable[int],
    fresh: Mapping[int, Reading],
    draft: tuple[Turn, Reading] | None = None,
) -> list[Record[Reading]]:
    """Records for `positions` in the outline. `fresh` has unstored readings; a `draft` is last."""

    def load(needed: set[int]) -> dict[int, Reading]:
        ids = {position: outline[position].id for position in needed if position < len(outline)}
        stored = _stored_readings(session, [id_ for id_ in ids.values() if id_ not in fresh])
        readings = {position: fresh.get(id_) or stored[id_] for position, id_ in ids.items()}
        return readings | ({len(outline): draft[1]} if draft else {})

    return build_records(_turns(outline, fresh) + ([draft[0]] if draft else []), positions, load)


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


def _stored_readings(session: Session, message_ids: Sequence[int]) -> dict[int, Reading]:
    return {
        row.message_id: Reading(
            np.frombuffer(row.mean, np.float16),
            np.frombuffer(row.deciding, np.float16),
            row.tone,
            row.cues,
        )
        for row in (load_readings(session, message_ids) if message_ids else ())
    }


def _turns(outline: Sequence[OutlineEntry], fresh: Mapping[int, Reading]) -> list[Turn]:
    places = {entry.id: at for at, entry in enumerate(outline)}
    return [
        Turn(
            author=entry.person_id,
            parent=None if entry.parent_id is None else places.get(entry.parent_id),
            opens=entry.opens,
            readable=entry.is_read or entry.id in fresh,
        )
        for entry in outline
    ]
