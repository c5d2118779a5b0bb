"""Which part of the forum is studied."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Annotated, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from core.threads.filters import Filters

Name = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]


class Scope(BaseModel):
    communities: tuple[Name, ...] = Field(default=(), title="Communities")
    since: date | None = Field(default=None, title="From")
    until: date | None = Field(default=None, title="To")

    @model_validator(mode="after")
    def _days_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"The first day, {self.since}, comes after the last, {self.until}.")
        return self

    def filters(self) -> Filters:
        return Filters(communities=self.communities, since=self.since, until=self.until)


def start_of(scopes: Iterable[Scope]) -> datetime | None:
    """No message in any of them is older. None if one has no first day."""
    days = [scope.since for scope in scopes]
    return None if None in days else datetime.combine(min(filter(None, days)), time.min, UTC)
