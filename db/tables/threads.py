"""What browsing and coding keep: tags, samples, the full-text index and saved filters.

None of it changes a label, opens a case or trains a model.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, column, table
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base


class TagRow(Base):
    __tablename__ = "tags"
    __table_args__ = (Index(None, "name", "message_id"),)

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    at: Mapped[datetime]


class SampleRow(Base):
    """A random draw of messages, which several people label apart."""

    __tablename__ = "samples"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a stale link must not open a later one

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    task: Mapped[str]  # "triage" or "reply"
    seed: Mapped[int]
    drawn_from: Mapped[int]  # how many messages met the filters
    filters: Mapped[str]  # in words
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    drawn_at: Mapped[datetime]


class SampledRow(Base):
    """A message in a sample, for as long as its words stay the same."""

    __tablename__ = "sampled"

    sample_id: Mapped[int] = mapped_column(ForeignKey("samples.id"), primary_key=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True, index=True)
    position: Mapped[int]
    model_label: Mapped[str | None]  # at the draw
    model_version: Mapped[str | None]


class CodingRow(Base):
    __tablename__ = "codings"

    sample_id: Mapped[int] = mapped_column(ForeignKey("samples.id"), primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True, index=True)
    label: Mapped[str]
    at: Mapped[datetime]


# It differs between the databases, so it is outside `metadata`. Empty, it fills itself again.
INDEX_TABLE = "search_index"
INDEX = table(INDEX_TABLE, column("rowid"), column("words"), column("rank"), column(INDEX_TABLE))

# Both are given words that are already split and folded, so both find the same messages.
INDEX_DDL = {
    "sqlite": [
        f"CREATE VIRTUAL TABLE {INDEX_TABLE} USING fts5"
        "(words, tokenize = \"ascii tokenchars '_'\", columnsize = 0)",
    ],
    "postgresql": [
        f"CREATE TABLE {INDEX_TABLE} (rowid integer PRIMARY KEY, words tsvector NOT NULL)",
        f"CREATE INDEX ix_{INDEX_TABLE}_words ON {INDEX_TABLE} USING gin (words)",
    ],
}


class SearchBacklogRow(Base):
    """A message whose words changed. New ones need no row: their ids are above the index's."""

    __tablename__ = "search_backlog"
    __table_args__ = ({"info": {"ddl": INDEX_DDL}},)

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)


class SavedFilterRow(Base):
    __tablename__ = "saved_filters"

    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    parameters: Mapped[dict[str, Any]]
