"""One thread of very many messages: the time for each should not grow with the thread.

Its texts are the first 400 of other_threads, repeated. It is a day old, so it opens cases. Its
author writes one message in twenty, a third answer the opening post and the rest a recent message.
The encoder's readings are remembered, so that scoring times only what could depend on the thread:
context, heads, labels and cases. A write is timed from taking the lock to committing.
"""

import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from sqlalchemy.orm import Session

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.large_store import messages_in
from benchmarks.harness.timing import p95, seconds_of
from classifiers.records import Text
from core import clock
from core.accounts.access import COMMAND_LINE
from core.scoring.scorer import score_pending
from core.sources.importing import import_files
from core.store import Store


def measure(bench: Bench) -> Iterator[Figure]:
    file = bench.data / "other_threads.jsonl.gz"
    bodies = [message.body for message in messages_in(file, 400) if message.body]
    readings = {body: bench.models.read(Text("", body)) for body in bodies}
    # By body alone: a quotation or a lead-in would make it a new text, which the encoder must read.
    reader = SimpleNamespace(read=lambda text: replace(readings[text.body]))
    models = replace(bench.models, reader=reader)
    for database in DATABASES:
        shorter: dict[str, float] = {}
        for count in (600, 1_200) if bench.quick else (2_000, 20_000):
            for order in ("newest first", "oldest first"):
                file = write_thread(bench.scratch / "thread.jsonl", bodies, count, order)
                with bench.empty_store(database) as store:
                    steps = {f"import, {order}": (import_files, store, COMMAND_LINE, [file])}
                    if order == "oldest first":
                        steps["score without the encoder"] = (score_pending, store, models)
                    for work, (call, *arguments) in steps.items():
                        with timed_writes(store) as writes:
                            each = 1e6 * seconds_of(lambda: call(*arguments)) / count  # noqa: B023
                        first = shorter.setdefault(work, each)
                        yield Figure(
                            f"One thread: {work}",
                            "library",
                            f"{count:,} messages, {database}",
                            each,
                            "µs a message",
                            None if first == each else ("the shorter thread", first),
                            at_most=None if first == each else 2 * first,
                        )
                        if first != each:
                            yield Figure(
                                f"One thread: {work}, a write",
                                "library",
                                f"{count:,} messages, {database}",
                                p95(writes),
                                "ms p95",
                                at_most=100,
                                note=f"longest {max(writes):.0f} ms",
                            )


def write_thread(file: Path, bodies: list[str], count: int, order: str) -> Path:
    chance, start = random.Random(0), clock.now() - timedelta(days=1)
    rows = [
        {
            "id": n,
            "thread_id": 0,
            "parent_id": max(0, n - chance.randint(1, 30)) * (n % 3 > 0) if n else None,
            "author": f"member {chance.randrange(count // 4)}" if n % 20 else "the author",
            "created_at": str(start + timedelta(seconds=n // 2)),
            "body": chance.choice(bodies),
        }
        for n in range(count)
    ]
    file.write_text("\n".join(map(json.dumps, rows[::-1] if order == "newest first" else rows)))
    return file


@contextmanager
def timed_writes(store: Store) -> Iterator[list[float]]:
    milliseconds: list[float] = []
    write = store.write

    @contextmanager
    def timed() -> Iterator[Session]:
        with write() as session:
            start = time.perf_counter()
            yield session
        milliseconds.append(1000 * (time.perf_counter() - start))

    with patch.object(store, "write", timed):
        yield milliseconds
