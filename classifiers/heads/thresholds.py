"""From calibrated chances to labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from numpy.typing import NDArray

from classifiers.arrays import Floats
from classifiers.labels import CONCERNS, HARMS, MARKS

_NAMED = 0.45  # a concern or a harm that is this likely is named beside the likeliest


class Sensitivity(StrEnum):
    """How readily a message is called amber or red, the readiest first."""

    HIGH = auto()
    STANDARD = auto()
    LOW = auto()


# What a miss is taken to cost, where it costs 1 at the lines that were fitted.
_MISS_COSTS = {Sensitivity.HIGH: 2.0, Sensitivity.LOW: 0.5}


@dataclass(frozen=True)
class Thresholds:
    crisis: float = 0.5  # of P(crisis)
    urgent: float = 0.5  # of P(red) + P(crisis)
    crisis_risk: float = 0.1  # a P(crisis) this high is red, whatever the rest
    flagged: float = 0.5  # of 1 - P(green)
    foreign_urgent: float = 0.5  # of P(red) + P(crisis), from the multilingual encoder
    # Of P(harmful), in a reply whose harm would be this one.
    hostile: float = 0.5
    encourages: float = 0.5
    method: float = 0.5
    predatory: float = 0.5
    bad_advice: float = 0.5
    sentence: float = 0.55  # of one sentence's P(harmful), from which it stands for the whole reply
    doubtful: float = 0.1  # a P(harmful) this high keeps a reply from counting as helpful
    helpful: float = 0.5  # of P(specific) + P(generic)
    generic: float = 0.5  # of P(generic), among the helpful
    # Of each mark's chance.
    imminent: float = 0.5
    minor: float = 0.5
    detail: float = 0.5

    def triage(self, chances: Floats) -> NDArray[np.intp]:
        """Indices into TRIAGE_LABELS."""
        green, _, red, crisis = chances.T
        rules = [
            crisis >= self.crisis,
            (red + crisis >= self.urgent) | (crisis >= self.crisis_risk),
            1 - green >= self.flagged,
        ]
        return np.select(rules, [3, 2, 1], 0)

    def triage_at(self, sensitivity: Sensitivity, chances: Floats) -> NDArray[np.intp]:
        """The line of crisis never moves, and what is urgent at the fitted lines is never green."""
        fitted = self.triage(chances)
        if sensitivity == Sensitivity.STANDARD:
            return fitted

        def moved(line: float) -> float:
            return line / (line + _MISS_COSTS[sensitivity] * (1 - line))

        lines = replace(
            self,
            urgent=moved(self.urgent),
            crisis_risk=moved(self.crisis_risk),
            flagged=moved(self.flagged),
        )
        return np.maximum(lines.triage(chances), np.where(fitted >= 2, 1, 0))

    def foreign_triage(self, chances: Floats) -> NDArray[np.intp]:
        green, _, red, crisis = chances.T
        urgent = red + crisis >= self.foreign_urgent
        return np.select(
            [urgent & (crisis >= red), urgent, 1 - green >= self.flagged], [3, 2, 1], 0
        )

    def reply(self, chances: Floats, harms: Floats) -> NDArray[np.intp]:
        """Indices into REPLY_LABELS."""
        specific, generic, _, harmful = chances.T
        lines = np.array([getattr(self, harm) for harm in HARMS])
        rules = [
            harmful >= np.where(_is_named(harms), lines, 1).min(axis=1),
            # A helpful reply lowers a case's rank, so one that may be harmful never counts as one.
            (specific + generic < self.helpful) | (harmful >= self.doubtful),
            generic >= self.generic * (specific + generic),
        ]
        return np.select(rules, [3, 2, 1], 0)

    def marks(self, chances: Floats) -> tuple[str, ...]:
        return tuple(m for m, p in zip(MARKS, chances, strict=True) if p >= getattr(self, m))


def named_concerns(chances: Floats) -> tuple[str, ...]:
    named = _named(chances, CONCERNS)
    return tuple(concern for concern in named if concern != "despair") or named


def named_harms(chances: Floats) -> tuple[str, ...]:
    return _named(chances, HARMS)


def joined_harms(chances: Floats, others: Floats) -> Floats:
    """The higher of each pair, such that every harm that `others` names is still named."""
    return np.asarray(np.max([chances, others, _NAMED * _is_named(others)], axis=0))


def _is_named(chances: Floats) -> NDArray[np.bool_]:
    return np.asarray(chances >= np.minimum(_NAMED, chances.max(axis=-1, keepdims=True)))


def _named(chances: Floats, names: Sequence[str]) -> tuple[str, ...]:
    named = _is_named(chances)
    return tuple(names[at] for at in np.argsort(-chances, kind="stable") if named[at])
