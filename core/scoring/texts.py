"""What the encoder is given of stored messages: their words, quotations and lead-in."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from sqlalchemy.orm import Session

from classifiers.records import Text
from classifiers.text.quotations import LONGEST_LEAD_IN, Post, text_in_thread
from classifiers.text.sentences import Span
from core.scoring.tasks import Task
from db.scoring.earlier import QUOTATION_REACH, places_of, stretch

_STRETCH = 32  # messages loaded at once


def stored_spans(stored: Iterable[Sequence[Any]] | None) -> tuple[Span, ...]:
    return tuple((field, start, end) for field, start, end in stored or ())


def context_key(text: Text) -> bytes | None:
    """Kept with a reading, to tell when a change in the thread has outdated it."""
    if not (text.quotations or text.lead_in):
        return None
    return hashlib.blake2b(repr((text.quotations, text.lead_in)).encode(), digest_size=8).digest()


def texts_of(session: Session, tasks: Iterable[Task]) -> dict[int, Text]:
    """By message id, as their threads stand now. Most need no earlier message's words."""
    posts = {task.message_id: Post(None, task.title, task.body) for task in tasks}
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
