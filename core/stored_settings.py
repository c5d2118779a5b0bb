"""Typed settings that live in the store, so that every process sees a change at once."""

from collections.abc import Collection
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict
from sqlalchemy.orm import Session

from db.settings import read_setting, write_setting


class StoredSettings(BaseModel):
    """A group of settings. Subclasses name a `key` and give every field a default."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    key: ClassVar[str]

    @classmethod
    def load(cls, session: Session) -> Self:
        return cls.model_validate(read_setting(session, cls.key) or {})

    def check_change(self, names: Collection[str]) -> None:
        """Refuse an admin's change to these fields, for a reason that must not stop `load`."""

    def save(self, session: Session) -> None:
        """The caller checks the permission and writes the audit row."""
        write_setting(session, self.key, self.model_dump(mode="json"))
