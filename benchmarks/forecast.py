"""The forecast for a 10-message thread with a draft reply, with the models loaded.

It times the coach's whole answer: the checks, the store, the encoder, the heads and the hints. The
threads are the first ten of other_threads that are long enough, cut at ten messages, and the drafts
are real replies from the same file. The baseline is the encoder's pass over the draft alone.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.large_store import messages_in
from benchmarks.harness.timing import milliseconds_of, p95
from classifiers.records import Text
from core.scoring.coach import coach_reply
from core.scoring.scorer import score_pending
from tests.support.accounts import add_team
from tests.support.forum import take_in


def measure(bench: Bench) -> Iterator[Figure]:
    threads = defaultdict(list)
    for message in messages_in(bench.data / "other_threads.jsonl.gz", 3_000):
        threads[message.thread_id].append(message)
    long = [thread for thread in threads.values() if len(thread) >= 10]
    chosen = long[: 2 if bench.quick else 10]
    replies = [m.body for thread in long[len(chosen) :] for m in thread[1:] if m.body]
    drafts = [reply for reply in replies if len(reply) <= 2_000][: 20 if bench.quick else 200]
    encoder = milliseconds_of(partial(bench.models.read, Text("", draft)) for draft in drafts)
    for database in DATABASES:
        with bench.empty_store(database) as store:
            moderator = add_team(store).moderator
            take_in(store, *(message for thread in chosen for message in thread[:10]), live=False)
            score_pending(store, bench.models)
            times = milliseconds_of(
                partial(coach_reply, store, moderator, 1 + n % len(chosen), draft)
                for n, draft in enumerate(drafts)
            )
        yield Figure(
            "Forecast with a draft reply",
            "library",
            f"10 messages, drafts of {statistics.mean(map(len, drafts)):.0f} characters on "
            f"average, {database}",
            statistics.median(times),
            "ms median",
            ("reading the draft", statistics.median(encoder)),
            at_most=20,
            note=f"p95 {p95(times):.0f} ms",
        )
