"""Which imports and live sources have brought each message."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base

LONGEST_SPAN = 500  # so that the index finds the spans around a message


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
