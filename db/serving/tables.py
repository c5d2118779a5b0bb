"""When each part of the service was last seen working."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


class HeartbeatRow(Base):
    __tablename__ = "heartbeats"

    part: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    problem: Mapped[str | None]  # why its latest pass failed
