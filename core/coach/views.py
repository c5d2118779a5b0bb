"""What the reply coach says about a draft."""

from dataclasses import dataclass, field

from classifiers.records import Forecast


@dataclass(frozen=True, slots=True)
class Advice:
    reply: str | None  # specific, generic, unhelpful or harmful; None if it is not rated
    helpfulness: float | None
    harmful: bool
    reasons: tuple[str, ...]  # in plain words
    hints: tuple[str, ...]
    forecast_without: Forecast | None
    forecast_with: Forecast | None
    forecast_note: str  # that it is no promise, or why it is hidden
    warnings: tuple[str, ...] = ()
    checklist: tuple[str, ...] = ()  # for someone who is red or in crisis
    harmful_sentence: str | None = field(default=None, repr=False)
