"""Labels as they were first assigned."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


class FirstLabelRow(Base):
    """A message's first score. Rescoring, corrections, edits and deletion all leave it alone."""

    __tablename__ = "first_labels"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    triage: Mapped[str]
    reply: Mapped[str | None]
    model_version: Mapped[str]


class FirstSpellRow(Base):
    """A case as it first opened, and as it first closed."""

    __tablename__ = "first_spells"

    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True)
    level: Mapped[int]
    opened_at: Mapped[datetime] = mapped_column(index=True)
    closed_at: Mapped[datetime | None]
    outcome: Mapped[str | None]
