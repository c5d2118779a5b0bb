"""Live sources and their tokens, and which import or source has brought each message."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base

LONGEST_SPAN = 500  # so that the index finds the spans around a message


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


class PolledRow(Base):
    """A row that a forum's query has returned, so that its change or its absence is noticed."""

    __tablename__ = "polled_rows"
    __table_args__ = (UniqueConstraint("row_id", "feed_id"), Index(None, "feed_id", "id"))

    id: Mapped[int] = mapped_column(primary_key=True)
    feed_id: Mapped[int] = mapped_column(ForeignKey("feeds.id", ondelete="CASCADE"))
    row_id: Mapped[str]
    checksum: Mapped[int] = mapped_column(BigInteger)


class MemberIdRow(Base):
    """The forum's own number for a person, which stays when their name changes."""

    __tablename__ = "member_ids"

    user_id: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"), primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), index=True)


class TokenKind(StrEnum):
    MESSAGES = "messages"  # it may store messages
    SCORE = "score"  # it may have messages scored, which stores nothing


class IngestTokenRow(Base):
    __tablename__ = "ingest_tokens"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str]
    token_hash: Mapped[str] = mapped_column(unique=True)
    ending: Mapped[str]  # its last characters, by which an admin tells tokens apart
    created_at: Mapped[datetime]
    used_at: Mapped[datetime | None]
    refusals: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    kind: Mapped[str] = mapped_column(server_default=TokenKind.MESSAGES.value)


class ImportSpanRow(Base):
    """Consecutive messages that an import brought. A row for each would slow it down."""

    __tablename__ = "import_spans"
    __table_args__ = (Index(None, "import_id", "first_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"))
    first_id: Mapped[int] = mapped_column(index=True)
    last_id: Mapped[int]
    new: Mapped[bool]  # false when they were already there


class LiveCopyRow(Base):
    """An imported message that a live source has sent too."""

    __tablename__ = "live_copies"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)


class RetiredIdRow(Base):
    """The highest id removed from a table. Links, the trail and a busy scorer may still name it."""

    __tablename__ = "retired_ids"

    table_name: Mapped[str] = mapped_column(primary_key=True)
    last_id: Mapped[int]
