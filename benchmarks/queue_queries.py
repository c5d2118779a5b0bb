"""How long the queue's queries and actions take in a large store.

    python benchmarks/queue_queries.py [--messages N] [--cases N] [--db URL]

The store is made up: threads of five short messages spread over a year, with labels assigned
instead of scored. The cases are opened by the product's own rules, on the last week's threads.
A `--db` that already holds messages is measured as it is.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta

from rich.progress import track

from core import clock
from core.accounts.actors import COMMAND_LINE
from core.cases.actions import reopen_case, resolve_case
from core.cases.detail import get_case
from core.cases.handover import get_shift
from core.cases.intake import on_scored
from core.cases.queue import count_cases, list_cases, next_case
from core.cases.views import QueueFilter, Section
from core.ingest.batch import ingest
from core.ingest.intake import begin_import
from core.message import Message
from core.overview.figures import get_overview, unanswered_posts
from core.store import Store
from db.bulk import insert_rows, next_id
from db.forum.labels import refresh_thread_labels, set_model_labels
from db.forum.tables import MessageRow
from db.scoring import work
from db.scoring.tables import ScoreRow

THREAD, BATCH = 5, 500
LEVELS = ("crisis", "red", "red", "unread", *["amber"] * 6)


def fill(store: Store, count: int, cases: int) -> None:
    intake, now = begin_import(store, "forum"), clock.now()
    first_recent = count - cases * THREAD
    for start in track(range(0, count, BATCH), "Filling the store", transient=True):
        messages, scores = [], []
        for n in range(start, start + BATCH):
            thread, place = divmod(n, THREAD)
            recent = n >= first_recent
            days = 6 * (count - n) / cases / THREAD if recent else 365 - 357 * n / first_recent
            messages.append(
                Message(
                    id=str(n),
                    thread_id=str(thread * THREAD),
                    parent_id=str(thread * THREAD) if place else None,
                    author=f"member{n * 7919 % (count // 10 + 1)}",
                    community=f"community{thread % 7}",
                    created_at=now - timedelta(days=days),
                    body="A few made-up words. " * 15,
                )
            )
            scores.append(
                {
                    "message_id": n + 1,
                    "triage": "green" if place else LEVELS[thread % len(LEVELS)],
                    "reply": None if not place else "unhelpful" if thread % 3 else "generic",
                    "scored_at": now,
                    **dict.fromkeys(("revision", "tone", "forecast"), 0),
                    **dict.fromkeys(("fingerprint", "model_version"), "none"),
                    **dict.fromkeys(("reasons", "highlights", "reply_reasons"), ()),
                }
            )
        labels = {score["message_id"]: score["triage"] for score in scores}
        with store.write() as session:
            ingest(session, intake, messages)
            insert_rows(session, ScoreRow, scores)
            work.finish(session, labels)
            set_model_labels(session, labels)
            refresh_thread_labels(
                session, range(start // THREAD + 1, (start + BATCH) // THREAD + 1)
            )
            on_scored(session, labels)


def measure(name: str, call: Callable[[], object]) -> None:
    call()
    times, cpu = [], time.process_time()
    for _ in range(20):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    cpu = 1000 * (time.process_time() - cpu) / len(times)
    p95 = statistics.quantiles(times, n=20)[-1]
    print(
        f"{name:<26} median {statistics.median(times):6.1f}  p95 {p95:6.1f}  own CPU {cpu:6.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--db")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Store.open(options.db or f"sqlite:///{folder}/large.db") as store,
    ):
        with store.read() as session:
            is_empty = next_id(session, MessageRow) == 1
        if is_empty:
            fill(store, options.messages, options.cases)
        given = (store, COMMAND_LINE)
        top, cursor = next_case(*given), list_cases(*given, limit=200).next

        def close_and_reopen() -> None:
            seen = get_case(*given, top).row.seen
            reopen_case(*given, resolve_case(*given, seen, "No action needed"))

        measure("queue", lambda: list_cases(*given))
        measure("queue, a later page", lambda: list_cases(*given, after=cursor))
        measure(
            "queue, one community", lambda: list_cases(*given, QueueFilter(None, ("community3",)))
        )
        measure("my cases", lambda: list_cases(*given, QueueFilter(mine=True)))
        for section in Section:
            measure(section, lambda section=section: list_cases(*given, QueueFilter(section)))
        measure("counts", lambda: count_cases(*given))
        measure("next case", lambda: next_case(*given))
        measure("case", lambda: get_case(*given, top))
        measure("case, resolve and reopen", close_and_reopen)
        measure("hand-over", lambda: get_shift(*given))
        measure("overview", lambda: get_overview(*given))
        measure("unanswered posts", lambda: unanswered_posts(*given))


if __name__ == "__main__":
    main()
