"""What moderators write down and leave for each other."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


class NoteRow(Base):
    __tablename__ = "notes"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    case_id: Mapped[int | None] = mapped_column(ForeignKey("cases.id"))  # null: about the person
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    at: Mapped[datetime]
    text: Mapped[str]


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
