"""Channels, alerts, and each alert's way to each channel."""

from datetime import datetime

from sqlalchemy import JSON, ForeignKey, Index, func, select
from sqlalchemy.orm import Mapped, column_property, mapped_column

from db.tables.base import Base
from db.tables.cases import CaseRow, FlagRow, KeptWordingRow, at_least
from db.tables.scoring import ENGLISH, ScoreRow

# The sender looks for overdue cases four times a second, however many it has told of already.
Index("ix_cases_overdue", CaseRow.overdue_alerted, CaseRow.state, CaseRow.level, CaseRow.deadline)


class ChannelRow(Base):
    __tablename__ = "alert_channels"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    service: Mapped[str]
    url: Mapped[str]  # a secret: never shown or logged
    second_contact: Mapped[bool]
    crisis_only: Mapped[bool]
    tested_at: Mapped[datetime | None]
    failing_since: Mapped[datetime | None]
    problem: Mapped[str | None]  # why the latest alert or test failed
    failures: Mapped[int] = mapped_column(default=0)
    busy_until: Mapped[datetime | None]  # being sent to, or resting after a failure
    missed: Mapped[str | None]  # which recipients the latest message did not reach
    gone: Mapped[bool | None]  # the service has deleted it, and must not be asked again


class AlertRow(Base):
    """Codes and numbers only: the words are put together when it is sent."""

    __tablename__ = "alerts"

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    key: Mapped[str | None] = mapped_column(unique=True)  # later news with this key may join it
    level: Mapped[int | None] = mapped_column()
    case_id: Mapped[int | None] = mapped_column(ForeignKey("cases.id"))  # null for several
    import_id: Mapped[int | None]
    part: Mapped[str | None] = mapped_column(index=True)  # what has stopped
    created_at: Mapped[datetime]
    held_until: Mapped[datetime | None]
    sent_to_removed: Mapped[int | None]  # how many channels had it before they were removed
    sent_to_removed_at: Mapped[datetime | None]  # when one of those had it
    awaits_channel: Mapped[bool | None]  # it was unsent when the last channel was removed
    # Looked up rather than stored, so that it goes when the member's words do.
    language: Mapped[str | None] = column_property(
        func.coalesce(
            select(ScoreRow.language)
            .join(FlagRow, FlagRow.message_id == ScoreRow.message_id)
            .where(FlagRow.case_id == case_id, at_least(FlagRow.level, level), ~FlagRow.handled)
            .where(ScoreRow.language != ENGLISH)
            .limit(1)
            .scalar_subquery(),
            select(KeptWordingRow.language)
            .where(KeptWordingRow.case_id == case_id, at_least(KeptWordingRow.level, level))
            .where(KeptWordingRow.language != ENGLISH)
            .limit(1)
            .scalar_subquery(),
        )
    )


class CaseAlertRow(Base):
    """A case that an alert was for. One summary is for many."""

    __tablename__ = "case_alerts"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    alert_id: Mapped[int] = mapped_column(
        ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True
    )
    at: Mapped[datetime]


class DeliveryRow(Base):
    __tablename__ = "alert_deliveries"

    alert_id: Mapped[int] = mapped_column(ForeignKey("alerts.id"), primary_key=True)
    channel_id: Mapped[int] = mapped_column(
        ForeignKey("alert_channels.id", ondelete="CASCADE"), primary_key=True
    )
    sent_at: Mapped[datetime | None] = mapped_column(index=True)
    # When it reached only some recipients: those to leave out of the next try, and its time.
    skip: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    retry_at: Mapped[datetime | None] = mapped_column(index=True)
