"""What an analysis is, and what it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.errors import InvalidInputError
from core.jobs.views import Progress
from core.store import Store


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


def _in_words(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    return "; ".join(map(str, value)) if isinstance(value, tuple) else str(value)


@dataclass(frozen=True, slots=True)
class Analysis:
    title: str
    shows: str
    cannot: str
    parameters: type[Parameters]
    function: str  # "module:name" of `(study, parameters) -> Findings`, imported only to run it
    demo: Mapping[str, Any] = field(default_factory=dict)  # parameters that suit the demo forum


@dataclass(frozen=True, slots=True)
class Study:
    store: Store
    progress: Progress = lambda _step, _fraction: None
    individuals: bool = False  # whether results about single people may be worked out


class TooLittleDataError(InvalidInputError):
    """Says how much there is, and how much is needed."""
