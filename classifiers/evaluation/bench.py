"""What every section of a report works with, and the one way in which a method is run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifiers.baselines.cache import Arrays, Cache, code_key, content_key
from classifiers.baselines.interface import Classifier, Examples, Forecaster
from classifiers.baselines.silveira.vectors import DISTILBERT
from classifiers.data.examples import Example, contents
from classifiers.evaluation.dataset import Dataset, Fold, TaskFolds
from classifiers.evaluation.readings import Readings
from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.lists import load_lexicon
from classifiers.models import Models

FEWEST_THREADS = 50
_SHARED_CODE = (
    *("baselines/blocks.py", "baselines/linear.py", "evaluation/metrics.py", "lexicon"),
    *("text/sentences.py", "tone/vader.py"),
)


class Answers(NamedTuple):
    """A method's labels or forecasts, and a classifier's chances, a row an example."""

    given: NDArray[Any]
    chances: NDArray[Any]


Method = Callable[[Examples], Answers]


def answers(method: Classifier | Forecaster, examples: Examples) -> Answers:
    given = method.predict(examples)
    return Answers(given, getattr(method, "predict_proba", lambda _: given)(examples))


@dataclass
class Bench:
    dataset: Dataset
    models: Models
    cache: Cache
    baselines: bool = True
    liwc: Path | None = None
    tone_encoder: str = DISTILBERT
    report: Callable[[str], None] = lambda _: None

    def __post_init__(self) -> None:
        self.lexicon: Lexicon = load_lexicon(self.liwc)
        self._fold_key = lru_cache(32)(_fold_key)

    @cached_property
    def readings(self) -> Readings:
        return Readings(self.models, self.cache)

    def can_compare(self, task: TaskFolds) -> bool:
        """Whether the papers' methods are wanted, and have enough to learn from."""
        if not self.baselines:
            return False
        threads = {e.thread for fold in task.folds for e in (*fold.train, *fold.dev)}
        if len(threads) >= FEWEST_THREADS and all(all(fold) for fold in task.folds):
            return True
        self.report(
            f"The paper's method is left out: it needs {FEWEST_THREADS} threads to learn from, "
            f"and there are {len(threads)}."
        )
        return False

    def baseline(
        self, name: str, make: Callable[[], Classifier | Forecaster], task: TaskFolds, *code: str
    ) -> Method:
        """Fit on each fold, unless the cache has this `code`'s answers to the same data."""
        setting = [name, code_key(*_SHARED_CODE, *code), self._lexicon_key]

        def fit_and_answer(fold: Fold) -> Arrays:
            self.report(f"Fitting {name}")
            return answers(make().fit(fold.train, fold.dev), fold.predicted)._asdict()

        parts = [
            self.cache.remember(
                "answers-" + content_key([*setting, self._fold_key(*map(tuple, fold))]),
                partial(fit_and_answer, fold),
            )
            for fold in task.folds
        ]
        whole = [np.concatenate([part[field] for part in parts]) for field in Answers._fields]
        rows = {e: row for row, e in enumerate(e for fold in task.folds for e in fold.predicted)}
        return lambda examples: Answers(*(array[[rows[e] for e in examples]] for array in whole))

    @cached_property
    def _lexicon_key(self) -> str:
        return content_key(self.lexicon.categories.items())


def _fold_key(*sets: tuple[Example, ...]) -> str:
    def facts() -> Iterator[object]:
        for examples in sets:
            yield len(examples)
            for e in examples:
                record = e.record
                yield e.triage, e.reply, record.position, record.opens, record.by_thread_author
                yield [mine for _, mine in record.history]
                for text in filter(None, (*contents([record]), e.follow_up)):
                    yield from (text.title, text.body)

    return content_key(facts())
