"""Threads and messages as pages get them. Words that the reader may not see are `None`.

For a reader who sees pseudonyms, times are cut to their UTC day: a community and an exact time
would find the public post.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from classifiers.records import Forecast
from db.scoring.helpfulness import band_of, credited_helpfulness, reply_band
from db.threads.filters import SHIFT

__all__ = ["Forecast"]  # a type that pages need


@dataclass(frozen=True, slots=True, repr=False)
class RivalWording:
    """Other words that came under a message's id, and may be the newer."""

    author: str | None  # None: the message's
    title: str
    body: str
    triage: str | None


@dataclass(frozen=True, slots=True, repr=False)
class ThreadMessage:
    id: int
    revision: int
    position: int
    parent_position: int | None
    person_id: int
    author: str | None
    author_role: str | None
    by_thread_author: bool
    opens: bool
    created_at: datetime | None
    url: str | None
    title: str | None
    body: str | None
    deleted: bool
    held: bool  # awaiting approval on the forum
    edited: bool
    has_text: bool
    triage: str | None  # None: not scored
    triage_model: str | None
    triage_human: str | None
    unread_reason: str | None  # "language", "no_words" or "failed"
    reasons: tuple[str, ...]  # in plain words
    language: str | None  # its name, unless it is English
    highlights: tuple[tuple[str, int, int], ...]  # ("title" or "body", start, end)
    reply: str | None
    reply_human: str | None
    helpfulness: float | None
    reply_reasons: tuple[str, ...]
    tone: float | None
    forecast: Forecast | None
    rivals: tuple[RivalWording, ...]  # only for readers who see names
    quotations: tuple[tuple[str, int, int], ...] = ()  # as the highlights
    forgotten: str | None = None  # "erased" or "expired"

    @property
    def band(self) -> str | None:
        """By a person's label where there is one, else by the model."""
        return reply_band(self.reply, self.helpfulness, self.reply_human)

    @property
    def credit(self) -> float:
        """The helpfulness that it is sorted by."""
        return credited_helpfulness(self.reply, self.helpfulness or 0, self.reply_human)


@dataclass(frozen=True, slots=True, repr=False)
class ThreadSummary:
    id: int
    title: str | None  # else the start of the first message
    community: str | None
    author: str | None
    url: str | None
    started_at: datetime
    last_at: datetime
    exact_times: bool
    message_count: int
    triage: str | None  # the most urgent; None in place of green while any message is pending
    tone_shift: float | None = None  # from the opening post to its author's last message
    helpfulness: float | None = None  # the most that any of its replies is credited with
    harmful_replies: int = 0
    author_erased: bool = False
    author_id: int | None = None

    @property
    def tone_is_steady(self) -> bool:
        return self.tone_shift is not None and abs(self.tone_shift) < SHIFT

    @property
    def reply_band(self) -> str | None:
        """That of its best reply, unless it has a harmful one."""
        if self.harmful_replies:
            return "harmful"
        return None if self.helpfulness is None else band_of(self.helpfulness)


@dataclass(frozen=True, slots=True, repr=False)
class Thread(ThreadSummary):
    messages: tuple[ThreadMessage, ...] = ()  # the first, and a window of the others


@dataclass(frozen=True, slots=True)
class ThreadPage:
    rows: tuple[ThreadSummary, ...]
    next: str | None  # the `after` of the following page


@dataclass(frozen=True, slots=True, repr=False)
class PersonMessage:
    id: int
    thread_id: int
    at: datetime
    community: str | None
    triage: str | None
    tone: float | None
    preview: str | None


class StoreState(NamedTuple):
    has_messages: bool
    has_archive: bool  # messages that were old on arrival, and so opened no case
    pending: int  # counted only up to a limit
