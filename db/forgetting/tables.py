"""What is left of a person who was erased."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


class ErasureRow(Base):
    __tablename__ = "erasures"

    digest: Mapped[str] = mapped_column(primary_key=True)  # keyed, of the source and the name
    erased_at: Mapped[datetime]
