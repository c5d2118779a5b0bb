"""The studies that exports have been made for."""

from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base


class StudyRow(Base):
    """Its key follows from its name and the store's secret."""

    __tablename__ = "studies"

    name: Mapped[str] = mapped_column(primary_key=True)
