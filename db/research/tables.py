"""Kept results, and lists of people to study."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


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
