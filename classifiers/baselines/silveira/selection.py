"""Which follow-ups the paper's models are trained on. Encoding all of them would take hours."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice, zip_longest

from classifiers.baselines.cache import content_key
from classifiers.data.examples import Example
from classifiers.records import RECENT_MESSAGES

MOST_THREADS = 4000


def training_follow_ups(examples: Iterable[Example], most: int = MOST_THREADS) -> list[Example]:
    """The early follow-ups of threads that are drawn from each source in turn."""
    sources: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        if example.follow_up and example.record.position <= RECENT_MESSAGES:
            sources[example.source][example.thread].append(example)
    shuffled = [
        [threads[name] for name in sorted(threads, key=lambda name: content_key([name]))]
        for threads in sources.values()
    ]
    in_turn = filter(None, chain.from_iterable(zip_longest(*shuffled)))
    return list(chain.from_iterable(islice(in_turn, most)))
