"""What reports and research keep: counts, first labels, studies, findings and lists of people."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base


class StudyRow(Base):
    """Its key follows from its name and the store's secret."""

    __tablename__ = "studies"

    name: Mapped[str] = mapped_column(primary_key=True)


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


class FirstLabelRow(Base):
    """A message's first score. Rescoring, corrections, edits and deletion all leave it alone."""

    __tablename__ = "first_labels"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    triage: Mapped[str]
    reply: Mapped[str | None]
    model_version: Mapped[str]


class FirstEpisodeRow(Base):
    """A case as it first opened, and as it first closed."""

    __tablename__ = "first_spells"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    level: Mapped[int]
    opened_at: Mapped[datetime] = mapped_column(index=True)
    concern: Mapped[str | None]  # the leading one
    closed_at: Mapped[datetime | None]
    outcome: Mapped[str | None]


class FindingsRow(Base):
    """Made as its job starts, so that an erasure during the job reaches it."""

    __tablename__ = "findings"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    earliest: Mapped[datetime | None]  # the oldest message used, where that is known
    forgotten: Mapped[bool] = mapped_column(default=False)
    totals: Mapped[dict[str, Any]] = mapped_column(default=dict)
    private: Mapped[list[Any]] = mapped_column(default=list)  # sections that erasure removes


class CohortListRow(Base):
    __tablename__ = "cohort_lists"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)


class CohortMemberRow(Base):
    __tablename__ = "cohort_members"

    list_id: Mapped[int] = mapped_column(ForeignKey("cohort_lists.id"), primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True, index=True)
