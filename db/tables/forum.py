"""Sources, people, threads and messages, and what is left of those that were erased.

An import numbers people, threads and messages itself, under the write lock, so that a batch needs
no round trip for each row. No index begins with the source: PostgreSQL takes a new source for a
small one, and would read all of it for every batch.
"""

from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    ForeignKey,
    Index,
    UniqueConstraint,
    case,
    exists,
    false,
    func,
    literal_column,
    text,
)
from sqlalchemy.orm import Mapped, aliased, mapped_column

from db.tables.base import Base, utcnow

_ORPHAN = "parent_id IS NULL AND parent_external_id IS NOT NULL"


class SourceRow(Base):
    """A forum."""

    __tablename__ = "sources"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)


class ImportRow(Base):
    """One run of an import from files, so that it can be summed up in one alert, or taken back."""

    __tablename__ = "imports"

    id: Mapped[int] = mapped_column(primary_key=True)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))
    started_at: Mapped[datetime] = mapped_column(default=utcnow)
    # Both are null until it has stored or matched a message.
    reading: Mapped[dict[str, Any] | None]
    counts: Mapped[dict[str, Any] | None]
    taken_back_at: Mapped[datetime | None]


class PersonRow(Base):
    __tablename__ = "people"
    __table_args__ = (UniqueConstraint("name", "source_id"),)

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))
    name: Mapped[str | None]  # null: the unknown writer of a single message


class FormerNameRow(Base):
    """Others' messages still use it, so it must stay masked."""

    __tablename__ = "former_names"

    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)


class MergedPersonRow(Base):
    """Two names that turned out to be one member's. The audit trail still has the former id."""

    __tablename__ = "merged_people"

    former_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)


class ThreadRow(Base):
    """A thread, with a summary of its messages for lists."""

    __tablename__ = "threads"
    __table_args__ = (
        UniqueConstraint("external_id", "source_id"),
        Index(None, "started_at", "id"),
        Index(None, "triage", "started_at", "id"),
        Index(None, "community", "started_at", "id"),
        Index(None, "community", "triage", "started_at", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))
    external_id: Mapped[str]
    community: Mapped[str | None]
    first_message_id: Mapped[int | None]  # the opening post, unless that is missing
    author_id: Mapped[int | None]  # who wrote the opening post
    started_at: Mapped[datetime]  # of arrival, where the source gave no time
    last_at: Mapped[datetime]
    message_count: Mapped[int]
    triage: Mapped[str | None]  # its most urgent label; null in place of green while any is pending
    tone_shift: Mapped[float | None]  # from the opening post to its author's last message
    helpfulness: Mapped[float | None]  # of its most helpful reply
    harmful_replies: Mapped[int | None]
    version: Mapped[int]  # rises with each change that the heads would see


class MessageRow(Base):
    """A message without its words, which are in `texts`."""

    __tablename__ = "messages"
    __table_args__ = (
        UniqueConstraint("external_id", "source_id", "kind"),
        Index(None, "thread_id", "position"),
        Index(None, "person_id", "id"),
        Index(
            "ix_messages_orphans",
            "parent_external_id",
            sqlite_where=text(_ORPHAN),
            postgresql_where=text(_ORPHAN),
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))
    kind: Mapped[str]
    external_id: Mapped[str]
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"))
    author_role: Mapped[str | None]
    community: Mapped[str | None]
    url: Mapped[str | None]
    created_at: Mapped[datetime | None]
    edited_at: Mapped[datetime | None]  # or deleted, as the source gave it
    # It had other words until then, not known to be urgent. Earlier replies answered those.
    calm_until: Mapped[datetime | None]
    arrived_at: Mapped[datetime]

    # Its place as the source gave it.
    parent_kind: Mapped[str]
    parent_external_id: Mapped[str | None]
    number: Mapped[int | None]  # within its thread, where replies name it so
    parent_number: Mapped[int | None]
    thread_given: Mapped[bool]
    opens_given: Mapped[bool | None]
    # Its place as worked out from the messages at hand.
    thread_id: Mapped[int] = mapped_column(ForeignKey("threads.id"))
    position: Mapped[int]  # from 0
    parent_id: Mapped[int | None]
    opens: Mapped[bool]

    deleted: Mapped[bool]
    held: Mapped[bool] = mapped_column(server_default=false())  # awaiting approval on the forum
    held_as: Mapped[str | None]  # its id then, if the forum gives it another on approval
    forgotten_at: Mapped[datetime | None]  # erased or expired: no copy brings it back
    forgotten_as: Mapped[str | None]  # which of the two
    has_text: Mapped[bool]  # false when deleted or empty: never scored, and no row in `texts`
    revision: Mapped[int]  # rises with each edit and with deletion
    import_id: Mapped[int | None]  # null when it came live
    may_open_case: Mapped[bool]  # false when it was already old on arrival

    # Written through `db.ingest.labels` alone. Null is "not scored", never green.
    triage_model: Mapped[str | None]
    triage_human: Mapped[str | None]
    triage: Mapped[str | None]


WRITTEN_AT = func.coalesce(MessageRow.created_at, MessageRow.arrived_at)
ERASED, EXPIRED = "erased", "expired"
FORGOTTEN = case((MessageRow.forgotten_at.is_not(None), MessageRow.forgotten_as))
ARCHIVED = text("has_text AND NOT may_open_case")
Index("ix_messages_archived", MessageRow.id, sqlite_where=ARCHIVED, postgresql_where=ARCHIVED)
LIVE = text("has_text AND may_open_case")
Index("ix_messages_live", MessageRow.arrived_at, sqlite_where=LIVE, postgresql_where=LIVE)
_ONCE_HELD = MessageRow.held_as.is_not(None)
Index(None, MessageRow.held_as, sqlite_where=_ONCE_HELD, postgresql_where=_ONCE_HELD)
_WAS_CALM = MessageRow.calm_until.is_not(None)
Index(
    "ix_messages_was_calm",
    MessageRow.thread_id,
    MessageRow.calm_until,
    sqlite_where=_WAS_CALM,
    postgresql_where=_WAS_CALM,
)
# For filters. The label's index is partial so that only the queries that ask for it use it.
NOT_GREEN = func.coalesce(MessageRow.triage, literal_column("''")) != literal_column("'green'")
Index(None, MessageRow.triage, MessageRow.id, sqlite_where=NOT_GREEN, postgresql_where=NOT_GREEN)
Index(None, MessageRow.community, MessageRow.id)
Index("ix_messages_written_at", WRITTEN_AT)
Index("ix_messages_history", MessageRow.person_id, WRITTEN_AT, MessageRow.id)
# For long threads, so that work on a few of their messages never reads them whole.
SCORED = MessageRow.triage_model.is_not(None)
_ANSWERING = MessageRow.parent_id.is_not(None)
Index(None, MessageRow.thread_id, MessageRow.person_id, MessageRow.position)
Index(None, MessageRow.parent_id, sqlite_where=_ANSWERING, postgresql_where=_ANSWERING)
_HAS_ROLE = MessageRow.author_role.is_not(None)
Index(
    None,
    MessageRow.thread_id,
    MessageRow.author_role,
    sqlite_where=_HAS_ROLE,
    postgresql_where=_HAS_ROLE,
)
Index(
    "ix_messages_scored",
    MessageRow.thread_id,
    MessageRow.position,
    sqlite_where=SCORED,
    postgresql_where=SCORED,
)


class TextRow(Base):
    """A member's words, apart so that lists and label changes never move them."""

    __tablename__ = "texts"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    title: Mapped[str]
    body: Mapped[str]


class Aside(StrEnum):
    """Why a wording is not its message's present one."""

    EDITED = "edited"
    DELETED = "deleted"
    RIVAL = "rival"  # it may be newer, or of another message: there is no telling


class OtherWordingRow(Base):
    """Words that are not their message's present ones. Only a rival stays once it is scored."""

    __tablename__ = "other_wordings"
    __table_args__ = (UniqueConstraint("message_id", "digest"), {"sqlite_autoincrement": True})

    id: Mapped[int] = mapped_column(primary_key=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"))
    digest: Mapped[bytes]
    # Null when it is by the message's writer.
    person_id: Mapped[int | None] = mapped_column(ForeignKey("people.id"), index=True)
    title: Mapped[str]
    body: Mapped[str]
    why: Mapped[str]
    may_open_case: Mapped[bool]
    import_id: Mapped[int | None]
    arrived_at: Mapped[datetime]
    triage: Mapped[str | None]
    leased_until: Mapped[datetime | None]
    attempts: Mapped[int]


UNSCORED_WORDING = OtherWordingRow.triage.is_(None)
Index(
    "ix_other_wordings_unscored",
    OtherWordingRow.import_id,
    OtherWordingRow.id,
    sqlite_where=UNSCORED_WORDING,
    postgresql_where=UNSCORED_WORDING,
)


class EarlierTextRow(Base):
    """The hash of a wording that a message has had, by which an older copy is recognised."""

    __tablename__ = "earlier_texts"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    digest: Mapped[bytes] = mapped_column(primary_key=True)


class EarlyDeletionRow(Base):
    """A deletion that named nothing but an id, and came before its message."""

    __tablename__ = "early_deletions"

    external_id: Mapped[str] = mapped_column(primary_key=True)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    deleted_at: Mapped[datetime | None]


class ErasureRow(Base):
    __tablename__ = "erasures"

    digest: Mapped[str] = mapped_column(primary_key=True)  # keyed, of the source and the name
    erased_at: Mapped[datetime]


class HiddenName(NamedTuple):
    """A name that can be recognised in a text, but not read."""

    digest: bytes
    salt: bytes
    length: int


class ErasedNameRow(Base):
    """An erased name, to be masked in the thread of a message that was theirs or names them."""

    __tablename__ = "erased_names"

    message_id: Mapped[int] = mapped_column(
        ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True
    )
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    salt: Mapped[bytes]
    length: Mapped[int]


class ForgottenWordingRow(Base):
    """A short hash of a message's last words, to tell a later edit from another copy of them."""

    __tablename__ = "forgotten_wordings"

    message_id: Mapped[int] = mapped_column(
        ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True
    )
    digest: Mapped[bytes]


class FoundName(NamedTuple):
    """A word that the name model took for part of a person's name."""

    word: str


class FoundNamesRow(Base):
    """A message whose present words the name model has read."""

    __tablename__ = "found_names"

    message_id: Mapped[int] = mapped_column(
        ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True
    )
    # Where each word of a name stands in the title and body, joined by a space; null without any.
    # Not the word itself, so that no copy of a name outlasts its owner's erasure.
    spans: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))


HIDDEN_NAME = (ErasedNameRow.digest, ErasedNameRow.salt, ErasedNameRow.length)
Name = str | HiddenName | FoundName


_Own = aliased(MessageRow)
# In a query on people: whether one has no name because they were erased, and not as a guest.
WAS_ERASED = case(
    (
        PersonRow.name.is_(None),
        exists().where(_Own.person_id == PersonRow.id, _Own.forgotten_as == ERASED),
    )
).label("erased")
