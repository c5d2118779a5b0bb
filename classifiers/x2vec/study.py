"""The whole method: embed what came before a cut-off, then forecast what came after it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from classifiers.arrays import Floats
from classifiers.x2vec import doc2vec, features
from classifiers.x2vec.comparison import PredictorComparison, compare, is_enough
from classifiers.x2vec.features import StoredVectors
from classifiers.x2vec.history import Flags, History, Ints, Messages, outcomes
from classifiers.x2vec.libraries import Advance
from classifiers.x2vec.metapath2vec import Vectors, embed_graph
from classifiers.x2vec.sampling import forest_fire

Progress = Callable[[str, float], None]

LEAST_WORDS = 50  # different ones, each used often enough for doc2vec


class Contents(Protocol):
    """What messages said. It is asked only for earlier ones, and answers by place in `ids`."""

    def texts(self, ids: Ints) -> Iterable[tuple[int, str]]: ...

    def readings(self, ids: Ints) -> StoredVectors: ...


@dataclass
class Portrait:
    """All that is known of a forum at the cut-off."""

    history: History
    target: int  # as the history numbers it
    blocks: dict[str, Floats] = field(default_factory=dict)  # of features, by name
    communities: dict[str, Vectors] = field(default_factory=dict)  # by "graph", "DBOW" and "DM"
    scored: Flags | None = None  # the people all of whose words have stored vectors


@dataclass(frozen=True)
class X2vecResult:
    portrait: Portrait
    eligible: Ints
    positive: Flags
    everyone: PredictorComparison | None  # None with too few positives or others
    scored_only: PredictorComparison | None  # where stored vectors cover only some people


def run_study(
    messages: Messages,
    contents: Contents | None,
    target: int,
    cutoff: float,
    most_people: int,
    seed: int,
    progress: Progress,
) -> X2vecResult:
    """Someone known must have written in the target before the cut-off."""
    with threadpool_limits(1):  # the sums are small, and idle threads spin
        history = sample(History(messages, cutoff), target, most_people, seed)
        portrait = portray(history, contents, history.number_of(target), seed, progress)
        return forecast(portrait, *outcomes(messages, history, target), seed, progress)


def sample(history: History, target: int, size: int, seed: int) -> History:
    if len(history.people) <= size:
        return history
    members = np.unique(history.person[history.known & (history.messages.community == target)])
    random = np.random.default_rng(seed)
    return history.of_people(forest_fire(history.by_thread, members, size, random))


def portray(
    history: History, contents: Contents | None, target: int, seed: int, progress: Progress
) -> Portrait:
    portrait = Portrait(history, target)
    graph = embed_graph(history, seed, _step(progress, "Embedding the graph", 0.05, 0.3))
    portrait.communities["graph"] = graph.communities
    portrait.blocks = {
        "activity": features.activity(history),
        "communities": features.community_shares(history),
        "graph": graph.people.astype(float),
    }
    if contents:
        progress("Reading the messages", 0.3)
        written = doc2vec.documents(contents.texts(history.messages.ids))
        _add_text(portrait, written, seed, progress)
        progress("Reading the stored vectors", 0.75)
        _add_stored(portrait, written, contents.readings(history.messages.ids))
    return portrait


def forecast(
    portrait: Portrait, eligible: Ints, positive: Flags, seed: int, progress: Progress
) -> X2vecResult:
    if not is_enough(positive):
        return X2vecResult(portrait, eligible, positive, None, None)
    everybody = np.ones(len(eligible), bool)
    scored = ~everybody if portrait.scored is None else portrait.scored[eligible]
    # Who has been scored may itself give the outcome away, so it must never become a feature.
    blocks = {
        name: block for name, block in portrait.blocks.items() if name != "stored" or scored.all()
    }
    advance = _step(progress, "Fitting the predictors", 0.78, 0.86)
    everyone = compare(blocks, eligible, positive, everybody, seed, advance)
    scored_only = None
    if not scored.all() and is_enough(positive[scored]):
        advance = _step(progress, "Fitting the predictors", 0.86, 0.9)
        scored_only = compare(portrait.blocks, eligible, positive, scored, seed, advance)
    return X2vecResult(portrait, eligible, positive, everyone, scored_only)


def _add_text(
    portrait: Portrait, written: doc2vec.Documents, seed: int, progress: Progress
) -> None:
    history = portrait.history
    uses = Counter(word for document in written.words for word in document)
    if (
        sum(count >= doc2vec.MIN_COUNT for count in uses.values()) < LEAST_WORDS
        or portrait.target not in history.community[written.rows]
    ):
        return
    for method, start, end in zip(doc2vec.METHODS, (0.35, 0.55), (0.55, 0.75), strict=True):
        advance = _step(progress, f"Embedding the words ({method})", start, end)
        text = doc2vec.embed_text(history, written, portrait.target, method, seed, advance)
        portrait.communities[method] = text.communities
        portrait.blocks[method] = features.text_likeness(history, written, text)


def _add_stored(portrait: Portrait, written: doc2vec.Documents, readings: StoredVectors) -> None:
    history = portrait.history
    if np.unique(history.person[readings.rows]).size <= 2:
        return
    waiting = np.setdiff1d(written.rows, readings.rows)
    portrait.scored = history.total(np.ones(len(waiting)), waiting) == 0
    portrait.blocks["stored"] = features.stored(history, readings, portrait.target)


def _step(progress: Progress, words: str, start: float, end: float) -> Advance:
    progress(words, start)
    return lambda share: progress(words, start + share * (end - start))
