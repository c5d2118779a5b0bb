"""The comparison of cohorts, and its parameters."""

from dataclasses import replace
from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from core.research.analysis import Analysis, Parameters
from core.research.scope import Name, Scope
from core.threads.filters import LABELS, Filters

MOST_COHORTS = 6
_LONGEST_TITLE = 32


class Cohort(Scope):
    """The messages that meet all of its conditions, and the people who wrote them."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: Name = ""
    labels: tuple[str, ...] = ()
    people: Name = ""  # the name of an imported list

    @field_validator("labels")
    @classmethod
    def _known(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        for label in set(labels).difference(LABELS):
            raise ValueError(f"There is no label {label!r}. Use {', '.join(LABELS)}.")
        return labels

    def filters(self) -> Filters:
        return replace(super().filters(), labels=self.labels)

    @property
    def is_open(self) -> bool:
        return not any((self.communities, self.labels, self.people, self.since, self.until))

    def conditions(self) -> str:
        parts = (
            " + ".join(self.communities),
            " + ".join(self.labels),
            self.people and f"list {self.people}",
            f"from {self.since}" if self.since else "",
            f"to {self.until}" if self.until else "",
        )
        return ", ".join(filter(None, parts)) or "Everyone else"

    def __str__(self) -> str:
        return f"{self.name} ({self.conditions()})" if self.name else self.conditions()


class CohortParameters(Parameters):
    cohorts: tuple[Cohort, ...] = Field(title="Cohorts, the control last")
    posts_only: bool = Field(default=False, title="Opening posts only")
    whole_history: bool = Field(default=False, title="All that these people wrote")
    fewest_messages: int = Field(default=1, ge=1, le=10_000, title="Fewest messages a person")

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        if not 2 <= len(self.cohorts) <= MOST_COHORTS:
            raise ValueError(f"Give from 2 to {MOST_COHORTS} cohorts, the control last.")
        if any(cohort.is_open for cohort in self.cohorts[:-1]):
            raise ValueError(
                "Choose a community, label, list or day for each cohort. Only the control may be "
                "left open, for everyone else."
            )
        return self

    def titles(self) -> list[str]:
        """Short enough for a chart, and each different."""
        whole = [cohort.name or cohort.conditions() for cohort in self.cohorts]
        short = [f"{t[: _LONGEST_TITLE - 1]}…" if len(t) > _LONGEST_TITLE else t for t in whole]
        return [f"{n}: {t}" if short.count(t) > 1 else t for n, t in enumerate(short, 1)]


ANALYSIS = Analysis(
    title="Cohort language",
    shows="How groups of people differ in activity, vocabulary, word categories and emotions, "
    "tested person by person.",
    cannot="Comparing two forums mostly measures their topics, not their members. Word counts "
    "miss negation and irony, and nothing here is a diagnosis.",
    parameters=CohortParameters,
    function="core.research.cohorts.study:run",
    demo={
        "cohorts": [{"communities": ["grief"]}, {"communities": ["low-days"]}, {}],
    },
)
