"""What is remembered for children's safety.

Ages and invitations outlive an edit or a deletion on the forum. Erasure and retention remove them.
"""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base


class StatedAgeRow(Base):
    """The age that a message gave for its writer. Its date is the message's."""

    __tablename__ = "stated_ages"

    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), primary_key=True)
    revision: Mapped[int]  # of the wording that gave it
    youngest: Mapped[int]
    oldest: Mapped[int]  # a school year allows more than one age
    basis: Mapped[str]


class AgeCorrectionRow(Base):
    """A moderator's word on a member's age. It replaces all that the member had said until then."""

    __tablename__ = "age_corrections"

    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True)
    years: Mapped[int | None]  # null: not known
    at: Mapped[datetime]


class InvitationRow(Base):
    """An invitation to private contact, pictures, meeting or secrecy, once for each recipient."""

    __tablename__ = "invitations"

    id: Mapped[int] = mapped_column(primary_key=True)
    message_id: Mapped[int] = mapped_column(ForeignKey("messages.id"), index=True)
    revision: Mapped[int]
    # Null when it is to whoever reads it.
    recipient_id: Mapped[int | None] = mapped_column(ForeignKey("people.id"), index=True)
    kinds: Mapped[list[str]]
    is_approach: Mapped[bool]  # it was made to a child, as far as is known now


Index(None, InvitationRow.is_approach, InvitationRow.message_id)
