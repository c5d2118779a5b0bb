"""What every analysis has: a description, parameters, a scope and the admin's settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from core.errors import InvalidInputError
from core.jobs import Progress
from core.store import Store
from core.stored_settings import StoredSettings
from db.threads.filters import Filters

INDIVIDUALS_OFF = "Results about individuals are off. An admin can allow them in Settings."

ShortName = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]


class ResearchSettings(StoredSettings):
    key = "research"

    individuals: bool = Field(
        default=False,
        title="Allow results about individuals",
        description="Turning this off also hides those that were worked out earlier.",
    )


class Parameters(BaseModel):
    """Kept with the result for good, so they never hold a member's name or words."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    seed: int = Field(default=0, ge=0, lt=2**31, title="Seed")

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "value_error":
                raise InvalidInputError(str(problem["ctx"]["error"])) from None
            name = ".".join(map(str, problem["loc"]))
            raise InvalidInputError(f"{name}: {problem['msg']}.") from None

    def described(self) -> list[tuple[str, str]]:
        """Each field that has a title and a value, in words, with the seed last."""
        fields = sorted(type(self).model_fields.items(), key=lambda item: item[0] == "seed")
        values = [(info.title, getattr(self, name)) for name, info in fields]
        return [(title, text) for title, value in values if title and (text := _in_words(value))]


@dataclass(frozen=True, slots=True)
class Analysis:
    title: str
    shows: str
    cannot: str
    parameters: type[Parameters]
    demo: Mapping[str, Any] = field(default_factory=dict)  # parameters that suit the demo forum


@dataclass(frozen=True, slots=True)
class AnalysisContext:
    store: Store
    progress: Progress = lambda _step, _fraction: None
    individuals: bool = False  # whether results about single people may be worked out


class TooLittleDataError(InvalidInputError):
    """Says how much there is, and how much is needed."""


class Scope(BaseModel):
    communities: tuple[ShortName, ...] = Field(default=(), title="Communities")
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


def _in_words(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    return "; ".join(map(str, value)) if isinstance(value, tuple) else str(value)
