"""Hourly counts, and the sample of green messages."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


class HourlyCountRow(Base):
    __tablename__ = "hourly_counts"

    hour: Mapped[datetime] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)
    messages: Mapped[int]


class TallyRow(Base):
    """Where a message is counted, so that a new label moves it instead of counting it twice."""

    __tablename__ = "tallies"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    hour: Mapped[datetime]
    label: Mapped[str]


class SpotCheckRow(Base):
    __tablename__ = "spot_checks"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    sampled_at: Mapped[datetime] = mapped_column(index=True)
    verdict: Mapped[str | None]
