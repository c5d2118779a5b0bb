"""Readings, scores, heads trained on site, and the queue of work."""

from datetime import datetime
from enum import IntEnum
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, case, func
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, utcnow

ENGLISH = "en"


class Lane(IntEnum):
    """The lowest goes first."""

    LIVE = 0
    ARCHIVE = 1
    RESCORE = 2


class WorkRow(Base):
    """A message to be judged, and to be read first unless its reading is current."""

    __tablename__ = "work"
    __table_args__ = (Index(None, "lane", "rank", "written_at", "message_id"),)

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    lane: Mapped[int]
    rank: Mapped[int]  # the order within a lane
    written_at: Mapped[datetime]  # and within a rank, so that context is read first
    queued_at: Mapped[datetime]
    leased_by: Mapped[str | None]
    leased_until: Mapped[datetime | None]
    attempts: Mapped[int] = mapped_column(default=0)


class ReadingRow(Base):
    """The encoder's pass over a message's present text."""

    __tablename__ = "readings"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    fingerprint: Mapped[str]
    tone: Mapped[float]
    mean: Mapped[bytes]  # float16
    deciding: Mapped[bytes]
    cues: Mapped[dict[str, Any]]
    context: Mapped[bytes | None]  # a hash of its quotations and lead-in, where it has any


class KindColumns:
    """What a model found in a wording. Null in the scores of models that could not tell."""

    concerns: Mapped[list[str] | None]
    harms: Mapped[list[str] | None]
    marks: Mapped[list[str] | None]
    language: Mapped[str | None]  # ISO 639-1


KIND_COLUMNS = tuple(KindColumns.__annotations__)


class ScoreRow(KindColumns, Base):
    """What the heads made of a message. The numbers are null where a model failed."""

    __tablename__ = "scores"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    revision: Mapped[int]  # of the message; the highlights fit that wording only
    fingerprint: Mapped[str]
    model_version: Mapped[str]
    scored_at: Mapped[datetime]
    triage: Mapped[str]  # after watch phrases and any second opinion
    unread_reason: Mapped[str | None]  # "language", "no_words" or "failed"
    p_green: Mapped[float | None]
    p_amber: Mapped[float | None]
    p_red: Mapped[float | None]
    p_crisis: Mapped[float | None]
    p_imminent: Mapped[float | None]
    reasons: Mapped[list[str]]
    highlights: Mapped[list[Any]]  # ["title" or "body", start, end], a harmful sentence too
    quotations: Mapped[list[Any] | None]  # in the same form
    reply: Mapped[str | None]
    helpfulness: Mapped[float | None]
    p_harmful: Mapped[float | None]
    reply_reasons: Mapped[list[str]]
    in_doubt: Mapped[bool | None]  # a reply that is called helpful, but must not count as an answer
    tone: Mapped[float | None]
    forecast_low: Mapped[float | None]
    forecast: Mapped[float | None]
    forecast_high: Mapped[float | None]
    forecast_weighted: Mapped[float | None]
    # An age, invitations or a disclosure. Null in most, so that queries can skip them.
    child_cues: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))


IS_FOREIGN = func.coalesce(ScoreRow.language, ENGLISH) != ENGLISH
# Tone comes from a list of English words, so it means nothing of other messages.
HAS_TONE = ScoreRow.unread_reason.is_(None) & ~IS_FOREIGN
TONE = case((HAS_TONE, ScoreRow.tone)).label("tone")


class SecondOpinionRow(Base):
    """What the second reader made of a message's present words. Mostly null until it answers."""

    __tablename__ = "second_opinions"

    message_id: Mapped[int] = mapped_column(
        ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True
    )
    attempts: Mapped[int] = mapped_column(default=1)
    retry_at: Mapped[datetime | None]
    model: Mapped[str | None]
    triage: Mapped[str | None]
    reply: Mapped[str | None]
    concerns: Mapped[list[str] | None]
    harms: Mapped[list[str] | None]
    marks: Mapped[list[str] | None]
    span: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))  # of the sentence
    is_partial: Mapped[bool | None]
    sentence: Mapped[str | None]  # masked, as the translation is
    translation: Mapped[str | None]
    # What the score says without this opinion.
    first_triage: Mapped[str | None]
    first_reply: Mapped[str | None]


class HeadsRow(Base):
    """Heads trained on site. The newest active row for the encoder in use does the scoring."""

    __tablename__ = "heads"

    id: Mapped[int] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=utcnow)
    active: Mapped[bool] = mapped_column(default=False)
    report: Mapped[dict[str, Any]] = mapped_column(default=dict)
    blob: Mapped[bytes] = mapped_column(deferred=True)
