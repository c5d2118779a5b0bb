"""From calibrated chances to a label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from classifiers.arrays import Floats


@dataclass(frozen=True)
class Thresholds:
    crisis: float = 0.5  # of P(crisis)
    urgent: float = 0.5  # of P(red) + P(crisis)
    crisis_risk: float = 0.1  # a P(crisis) this high is red, whatever the rest
    flagged: float = 0.5  # of 1 - P(green)
    harmful: float = 0.5  # of P(harmful)
    helpful: float = 0.5  # of P(specific) + P(generic)
    generic: float = 0.5  # of P(generic), among the helpful

    def triage(self, chances: Floats) -> NDArray[np.intp]:
        """Indices into TRIAGE_LABELS."""
        green, _, red, crisis = chances.T
        rules = [
            crisis >= self.crisis,
            (red + crisis >= self.urgent) | (crisis >= self.crisis_risk),
            1 - green >= self.flagged,
        ]
        return np.select(rules, [3, 2, 1], 0)

    def reply(self, chances: Floats) -> NDArray[np.intp]:
        """Indices into REPLY_LABELS."""
        specific, generic, _, harmful = chances.T
        rules = [
            harmful >= self.harmful,
            # A helpful reply lowers a case's rank, so one that may be harmful never counts as one.
            (specific + generic < self.helpful) | (harmful >= self.harmful / 2),
            generic >= self.generic * (specific + generic),
        ]
        return np.select(rules, [3, 2, 1], 0)
