"""Why members are listed as needing a look. It is worked out afresh, and never exported."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base


class SignRow(Base):
    """One rule holds for one member. Newer evidence makes a new row, at which nobody has looked."""

    __tablename__ = "signs"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    written_at: Mapped[datetime]  # of the message, which is the rule's newest evidence
    why: Mapped[str]
    entry: Mapped[int]  # the same for members who are listed together
    looked_by: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    looked_at: Mapped[datetime | None]
