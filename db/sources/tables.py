"""Polled sources, and the tokens with which forums post messages."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


class FeedRow(Base):
    """How one source is polled, and how far that has got."""

    __tablename__ = "feeds"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a poll under way names its feed by id

    id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(unique=True)
    config: Mapped[dict[str, Any]]  # names the variables that hold secrets, never the secrets
    version: Mapped[int] = mapped_column(default=0)  # a poll that began earlier writes no state
    paused: Mapped[bool] = mapped_column(default=False)
    cursor: Mapped[dict[str, Any]] = mapped_column(default=dict)

    started_at: Mapped[datetime]  # when it was last saved or resumed
    due_at: Mapped[datetime]
    polled_at: Mapped[datetime | None]  # the last poll that went well
    catching_up: Mapped[bool] = mapped_column(default=False)
    failures: Mapped[int] = mapped_column(default=0)  # in a row
    error: Mapped[str | None]

    received: Mapped[int] = mapped_column(default=0)
    received_at: Mapped[datetime | None]
    webhook_at: Mapped[datetime | None]
    refusals: Mapped[dict[str, Any]] = mapped_column(default=dict)  # cause: whether it was seen


class IngestTokenRow(Base):
    __tablename__ = "ingest_tokens"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str]
    token_hash: Mapped[str] = mapped_column(unique=True)
    ending: Mapped[str]  # its last characters, by which an admin tells tokens apart
    created_at: Mapped[datetime]
    used_at: Mapped[datetime | None]
