"""How far a sample's coders agree beyond chance, with each other and with the model.

The labels have no order. A coefficient is `None` where it is undefined.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from core.accounts.access import Actor, Permission, require
from core.errors import ConflictError
from core.store import Store
from core.threads.coding import TASKS, find_sample
from db.threads import coding
from db.threads.search import messages

_RESAMPLES = 1000
_FEWEST_FOR_INTERVAL = 10

_MODEL = "the model"
_MOST_DISPUTES = 100


class Coefficient(NamedTuple):
    value: float
    low: float | None  # a 95% bootstrap interval, over messages
    high: float | None


@dataclass(frozen=True, slots=True)
class CoderPair:
    first: str
    second: str
    messages: int  # that both labelled
    same: int
    kappa: Coefficient | None


@dataclass(frozen=True, slots=True)
class Dispute:
    number: int  # in the sample
    message_id: int
    thread_id: int
    labels: tuple[str | None, ...]  # in the order of the coders
    model_label: str | None


def alpha(votes: np.ndarray) -> Coefficient | None:
    """Krippendorff's. `votes` counts the coders, with a row a message and a column a label."""
    votes = votes[votes.sum(axis=1) > 1]
    coders = votes.sum(axis=1)
    disagreement = (coders**2 - (votes**2).sum(axis=1)) / (coders - 1)

    def weighted(weights: np.ndarray) -> np.ndarray:
        totals = weights @ votes
        pairable = totals.sum(axis=1)
        expected = (pairable**2 - (totals**2).sum(axis=1)) / (pairable - 1)
        return np.asarray(1 - weights @ disagreement / expected)

    return _estimate(weighted, len(votes))


@dataclass(frozen=True, slots=True)
class CoderAgreement:
    coders: tuple[tuple[str, int], ...]  # each one's name, and how many they have labelled
    shared: int  # messages that two or more have labelled
    alpha: Coefficient | None
    pairs: tuple[CoderPair, ...]
    disputed: int
    disputes: tuple[Dispute, ...]  # the first of them; none for a reader who has not finished


def cohen_kappa(first: list[str], second: list[str]) -> Coefficient | None:
    """Cohen's, of two coders' labels for the same messages.

    It takes all resamples at once, in 4 ms for 100 messages. scikit-learn's takes one at a time,
    and would hold the page for 0.6 s for each pair of coders.
    """
    labels = np.array(sorted({*first, *second}), str)
    ours, theirs = (np.array(given, str)[:, None] == labels for given in (first, second))
    count = len(first)

    def weighted(weights: np.ndarray) -> np.ndarray:
        observed = weights @ (ours & theirs).any(axis=1) / count
        chance = ((weights @ ours) * (weights @ theirs)).sum(axis=1) / count**2
        return np.asarray((observed - chance) / (1 - chance))

    return _estimate(weighted, count)


def measure_agreement(store: Store, actor: Actor, sample_id: int) -> CoderAgreement:
    """Not for a coder who is part of the way through: it would tell them how they are doing."""
    require(store, actor, Permission.CODE)
    with store.snapshot() as session:
        sample = find_sample(session, actor, sample_id)
        if sample.done and not sample.is_finished:
            raise ConflictError("Agreement is shown once you have labelled the whole sample.")
        members = coding.sampled_messages(session, sample_id)
        by_coder: dict[tuple[int, str], dict[int, str]] = {}
        for account_id, name, message_id, label in coding.codings(session, sample_id):
            by_coder.setdefault((account_id, name), {})[message_id] = label
        coders = [(name, labels) for (_, name), labels in by_coder.items()]
        model = {each.message_id: each.model_label for each in members if each.model_label}
        given = {
            each.message_id: tuple(labels.get(each.message_id) for _, labels in coders)
            for each in members
        }
        disputed = [id_ for id_, labels in given.items() if len(set(labels) - {None}) > 1]
        shown = messages(session, disputed[:_MOST_DISPUTES] if sample.is_finished else [])
    numbers = {id_: number for number, id_ in enumerate(given, 1)}
    scheme = TASKS[sample.task]
    votes = np.array([list(map(labels.count, scheme)) for labels in given.values()])
    votes = votes.reshape(len(given), len(scheme))
    couples = [*combinations(coders, 2), *((coder, (_MODEL, model)) for coder in coders)]
    return CoderAgreement(
        coders=tuple((name, len(labels)) for name, labels in coders),
        shared=int((votes.sum(axis=1) > 1).sum()),
        alpha=alpha(votes),
        pairs=tuple(_pair(*first, *second) for first, second in couples),
        disputed=len(disputed),
        disputes=tuple(
            Dispute(numbers[row.id], row.id, row.thread_id, given[row.id], model.get(row.id))
            for row in shown
        ),
    )


def _estimate(weighted: Callable[[np.ndarray], np.ndarray], count: int) -> Coefficient | None:
    """`weighted` gives the statistic for each row of how often each message is drawn."""
    if not count:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        [value] = weighted(np.ones((1, count)))
        if not np.isfinite(value):
            return None
        if count < _FEWEST_FOR_INTERVAL:
            return Coefficient(float(value), None, None)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        low, high = np.nanpercentile(weighted(draws.astype(float)), [2.5, 97.5])
    return Coefficient(float(value), float(low), float(high))


def _pair(first: str, ours: Mapping[int, str], second: str, theirs: Mapping[int, str]) -> CoderPair:
    both = sorted(ours.keys() & theirs.keys())
    kappa = cohen_kappa([ours[id_] for id_ in both], [theirs[id_] for id_ in both])
    return CoderPair(first, second, len(both), sum(ours[id_] == theirs[id_] for id_ in both), kappa)
