"""Our models behind the baselines' interface. Every answer is `Models.judge`'s, as in a queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from classifiers.arrays import Floats
from classifiers.baselines.interface import Examples, Labels
from classifiers.data.examples import Text
from classifiers.evaluation.readings import Readings
from classifiers.labels import REPLY_LABELS, TRIAGE_LABELS, UNREAD
from classifiers.models import Models
from classifiers.records import Forecast, Judgement, Record

OURS = "Lightkeeper"
_AT_ONCE = 2000


@dataclass(frozen=True)
class _Fitted:
    models: Models
    readings: Readings

    def fit(self, train: Examples, dev: Examples) -> Self:
        """Already done."""
        return self

    def judge(self, records: Sequence[Record[Text]]) -> list[Judgement]:
        parts = (records[at : at + _AT_ONCE] for at in range(0, len(records), _AT_ONCE))
        return [each for part in parts for each in self.models.judge(self.readings.of(part))]

    def _judgements(self, examples: Examples) -> list[Judgement]:
        return self.judge([example.record for example in examples])


class OurTriage(_Fitted):
    classes_: ClassVar = TRIAGE_LABELS

    def predict_proba(self, examples: Examples) -> Floats:
        """All zero for a message that no model could read."""
        none = (0.0,) * len(TRIAGE_LABELS)
        return np.array([each.probabilities or none for each in self._judgements(examples)])

    def predict(self, examples: Examples) -> Labels:
        return np.array([each.triage for each in self._judgements(examples)], str)


class OurReplies(_Fitted):
    classes_: ClassVar = REPLY_LABELS

    def predict_proba(self, examples: Examples) -> Floats:
        """All zero for a reply that cannot be read, which therefore is never found harmful."""
        chances = self.models.heads.chances(self.readings.of([e.record for e in examples])).reply
        # One sentence can stand for the whole reply.
        harmful = np.array([each.p_harmful or 0.0 for each in self._judgements(examples)])
        chances[:, :-1] *= ((1 - harmful) / chances[:, :-1].sum(axis=1))[:, None]
        chances[:, -1] = harmful
        return np.asarray(chances * (self.predict(examples) != UNREAD)[:, None])

    def predict(self, examples: Examples) -> Labels:
        return np.array([each.reply or UNREAD for each in self._judgements(examples)], str)


class OurTone(_Fitted):
    def forecasts(self, examples: Examples) -> list[Forecast]:
        # A message before the author's follow-up always has one, since that author is known.
        return [each.forecast for each in self._judgements(examples) if each.forecast]

    def predict(self, examples: Examples) -> Floats:
        return np.array([forecast.median for forecast in self.forecasts(examples)])
