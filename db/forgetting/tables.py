"""What is left of a person who was erased."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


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


HIDDEN_NAME = (ErasedNameRow.digest, ErasedNameRow.salt, ErasedNameRow.length)
Name = str | HiddenName
