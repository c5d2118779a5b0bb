"""Each analysis as people are offered it: its title, its limits and its parameters.

Pages import this, so it holds none of the computing. `runs.py` lists and starts the analyses.
"""

from dataclasses import replace
from datetime import date
from typing import Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from core.research.analysis import Analysis, Parameters, Scope, ShortName
from core.threads.filters import LABELS
from db.threads.filters import Filters


class ToneParameters(Scope, Parameters):
    quiet_days: int = Field(default=30, ge=1, le=3650, title="Days to wait for a return")


TONE = Analysis(
    title="Tone shifts",
    shows="How the tone of a thread's author moves from their post to their last comment, "
    "beside the replies, the forecast and the triage label.",
    cannot="Tone is word choice, not well-being: a goodbye can sound warm. It covers only authors "
    "who came back, and cannot show that replies caused a change.",
    parameters=ToneParameters,
    demo={"quiet_days": 1},
)


SAMPLE, SMALLEST_SAMPLE, LARGEST_SAMPLE = 5000, 100, 50_000


class HelpsParameters(Scope, Parameters):
    sample: int = Field(
        default=SAMPLE, ge=SMALLEST_SAMPLE, le=LARGEST_SAMPLE, title="Most replies to read"
    )


HELPS = Analysis(
    title="What helps",
    shows="The words, categories and discourse patterns that set helpful replies apart, and the "
    "author's next tone after each kind of reply.",
    cannot="These are associations, not effects. “Helpful” is the model's label unless a moderator "
    "gave one, so much of this describes the model, and none of it is advice on what to write.",
    parameters=HelpsParameters,
)


MOST_COHORTS = 6
_LONGEST_TITLE = 32


class Cohort(Scope):
    """The messages that meet all of its conditions, and the people who wrote them."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: ShortName = ""
    labels: tuple[str, ...] = ()
    people: ShortName = ""  # the name of an imported list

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


COHORTS = Analysis(
    title="Cohort language",
    shows="How groups of people differ in activity, vocabulary, word categories and emotions, "
    "tested person by person.",
    cannot="Comparing two forums mostly measures their topics, not their members. Word counts "
    "miss negation and irony, and nothing here is a diagnosis.",
    parameters=CohortParameters,
    demo={
        "cohorts": [{"communities": ["grief"]}, {"communities": ["low-days"]}, {}],
    },
)


class X2vecParameters(Parameters):
    target: ShortName | None = Field(default=None, title="Target community")
    cutoff: date | None = Field(default=None, title="Cut-off")
    most_people: int = Field(default=50_000, ge=20, le=500_000, title="Most people")


X2VEC = Analysis(
    title="x2vec",
    shows="Which communities are alike in their people and their words, and how well what someone "
    "did before a cut-off foretells their first message in a target community after it.",
    cannot="Writing in a community is not being at risk: helpers write there too. Most people who "
    "rank high never go there, so this is no way to screen anyone.",
    parameters=X2vecParameters,
)
