"""The full-text index, the messages that it must read again, and saved filters."""

from typing import Any

from sqlalchemy import ForeignKey, column, table
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base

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
