"""Cases, the messages that they are about, people's labels, and what moderators write down."""

from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Any, Self

from sqlalchemy import (
    ColumnElement,
    ForeignKey,
    Index,
    SQLColumnExpression,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base
from db.tables.scoring import KindColumns

UNDONE = "Opened by mistake"  # the outcome of a case whose opening was taken back


class Level(IntEnum):
    """The one order of severity, gravest first. Unread outranks amber: it could be anything."""

    CRISIS = 0
    RED = 1
    UNREAD = 2
    AMBER = 3
    GREEN = 4  # never a case's level

    @property
    def label(self) -> str:
        return self.name.lower()

    @classmethod
    def of(cls, label: str) -> Self:
        return cls[label.upper()]


def at_least(
    level: SQLColumnExpression[int], than: SQLColumnExpression[Any] | int
) -> ColumnElement[bool]:
    """As grave or graver, in a query. In Python, compare levels through `core.levels`."""
    return level <= than


class State(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"  # still open: amber with a helpful reply, out of the queue's way
    CLOSED = "closed"


class Origin(StrEnum):
    MODERATOR = "moderator"
    SPOT_CHECK = "spot_check"
    IMPORTED = "imported"
    # It set the level of a case that is about something other than these words: a wording that
    # has been replaced, or harm to someone else. The models must not learn it.
    CASE_LEVEL = "case_level"


class Episode:
    """One stretch of a case, from an opening to the close that follows."""

    level: Mapped[int]
    since: Mapped[datetime]  # when it reached this level
    deadline: Mapped[datetime]
    first_claimed_at: Mapped[datetime | None]
    answered: Mapped[bool] = mapped_column(default=False)
    staff_reply_seconds: Mapped[float | None]
    closed_at: Mapped[datetime | None]
    outcome: Mapped[str | None]


class ConcernColumns:
    """What a flagged message is about. A case has those of its unhandled flags."""

    concerns: Mapped[list[str]] = mapped_column(default=list, server_default="[]")  # core's codes
    imminent: Mapped[bool] = mapped_column(default=False, server_default=false())


class CaseRow(Episode, ConcernColumns, Base):
    """One person in one thread."""

    __tablename__ = "cases"
    __table_args__ = (
        UniqueConstraint("thread_id", "person_id"),
        Index(
            "ix_cases_queue",
            *("state", "level", "rank_time", "id"),  # the order, then all that the counts read
            *("person_id", "to_check", "queued_at", "snoozed_until", "deadline"),
        ),
        Index(None, "person_id", "state"),
        Index(None, "since"),
        Index(None, "closed_at", "id"),
        Index(None, "follow_up_at", "id"),
        Index(None, "claimed_until"),
        {"sqlite_autoincrement": True},  # links and audit rows must never name a later case
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column()
    # When two threads turn out to be one, a case may give way to its twin, and keep no thread.
    thread_id: Mapped[int | None] = mapped_column(ForeignKey("threads.id"))
    merged_into: Mapped[int | None]
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"))
    community: Mapped[str | None]
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), index=True)  # the gravest

    state: Mapped[str]
    episode: Mapped[int] = mapped_column("spell", default=0)  # how often it has been opened
    queued_at: Mapped[datetime]  # later than `since` for amber, which awaits replies first
    rank_time: Mapped[datetime]
    awaits_reply: Mapped[bool] = mapped_column(default=True)
    falling: Mapped[bool] = mapped_column(default=False)
    recent_risk: Mapped[str | None]  # "crisis" or "escalation": why amber does not wait
    # Amber, and in Content to check.
    to_check: Mapped[bool] = mapped_column(default=False, server_default=false())
    change: Mapped[str | None]  # "edited" or "deleted", after an urgent message

    # The holder stays on record after the claim ends, so that a reopening has someone to tell.
    holder_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    claimed_until: Mapped[datetime | None]
    snoozed_until: Mapped[datetime | None]
    follow_up_at: Mapped[datetime | None]
    escalated: Mapped[bool] = mapped_column(default=False)

    batch: Mapped[str | None]  # the import or rescore that raised it, whose alerts are folded
    alerted_at: Mapped[datetime | None]
    overdue_alerted: Mapped[bool] = mapped_column(default=False)

    # To recognise a press that arrives twice, and to tell the loser of a race who won.
    last_action: Mapped[str | None]
    last_actor_id: Mapped[int | None]

    # Every UPDATE then carries `WHERE version = :seen`.
    __mapper_args__ = {"version_id_col": version, "version_id_generator": False}  # noqa: RUF012


class PastEpisodeRow(Episode, Base):
    """The figures of a case as they stood before it was reopened."""

    __tablename__ = "past_spells"
    __table_args__ = (Index(None, "since"),)

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    episode: Mapped[int] = mapped_column("spell", primary_key=True)


class FlagRow(ConcernColumns, Base):
    """A message that a case is about."""

    __tablename__ = "flags"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True, index=True)
    cause: Mapped[str]  # one of core's `Cause`
    level: Mapped[int]
    # The most that has been asked for this wording. Asking for it again undoes no decision.
    peak: Mapped[int]
    revision: Mapped[int]
    since: Mapped[datetime]
    episode: Mapped[int] = mapped_column("spell")
    handled: Mapped[bool]
    change: Mapped[str | None]


class KeptWordingRow(KindColumns, Base):
    """Flagged words that were edited or deleted, shown while their case needs or holds them."""

    __tablename__ = "kept_wordings"

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), index=True)
    title: Mapped[str]
    body: Mapped[str]
    highlights: Mapped[list[Any]]
    reasons: Mapped[list[str]]
    level: Mapped[int] = mapped_column(server_default="0")  # that the model gave these words
    replaced_at: Mapped[datetime]
    released_at: Mapped[datetime | None]  # when its case was closed or lowered


class HoldRow(Base):
    """A case whose flagged words are kept for a period, whatever the forum does with them."""

    __tablename__ = "holds"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    ground: Mapped[str]  # one of core's `Ground`
    counted_from: Mapped[datetime | None]  # null while the case is open on that ground


class HoldExtensionRow(Base):
    """An admin's hold on every case of one member."""

    __tablename__ = "hold_extensions"

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    at: Mapped[datetime]
    until: Mapped[datetime]
    reason: Mapped[str]
    replaced: Mapped[bool] = mapped_column(default=False)  # by a later one


class DecisionRow(Base):
    """A label that a person gave to one message. Closing a case, alone or in bulk, gives none."""

    __tablename__ = "decisions"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    task: Mapped[str] = mapped_column(primary_key=True)  # "triage" or "reply"
    label: Mapped[str]
    origin: Mapped[str]
    revision: Mapped[int]  # of the message: after an edit, the label is about other words
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    decided_at: Mapped[datetime] = mapped_column(index=True)
    model_label: Mapped[str | None]  # what the model said at the time
    model_chance: Mapped[float | None]  # and its chance of "urgent" or of "helpful"
    model_version: Mapped[str | None]


class NoteRow(Base):
    __tablename__ = "notes"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    case_id: Mapped[int | None] = mapped_column(ForeignKey("cases.id"))  # null: about the person
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    at: Mapped[datetime]
    text: Mapped[str]
    # A wording of their care plan. The newest is in force, and an empty one ends it.
    is_plan: Mapped[bool] = mapped_column(default=False, server_default=false())


class EscalationRow(Base):
    __tablename__ = "escalations"

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    told: Mapped[str]
    told_at: Mapped[datetime]
    result: Mapped[str]


class WatchRow(Base):
    """A person whose every new message opens a case."""

    __tablename__ = "watches"

    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    since: Mapped[datetime]


class NoticeRow(Base):
    """News of a case for its holder, until they dismiss it."""

    __tablename__ = "notices"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a stale id must not dismiss newer news

    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), index=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    kind: Mapped[str]
    at: Mapped[datetime]


class SkipRow(Base):
    __tablename__ = "skips"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    version: Mapped[int]  # a case that has changed is offered again
    until: Mapped[datetime]


class HandoverRow(Base):
    __tablename__ = "handovers"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    giver_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    taker_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    note: Mapped[str]
    offered_at: Mapped[datetime]
    accepted_at: Mapped[datetime | None] = mapped_column(index=True)


class UndoRow(Base):
    """How things stood before a moderator's last decision: ids, codes and times."""

    __tablename__ = "undos"

    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    at: Mapped[datetime]
    description: Mapped[str]
    before: Mapped[dict[str, Any]]


class ReportRow(Base):
    """Members' report of a message to the moderators. Who made it is not kept."""

    __tablename__ = "member_reports"
    __table_args__ = (UniqueConstraint("message_id", "external_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"))
    external_id: Mapped[str]  # by which it is recognised if it comes again
    reason: Mapped[str]  # one of core's `ReportReason`
    note: Mapped[str]
    members: Mapped[int]  # how many have made it
    at: Mapped[datetime]
