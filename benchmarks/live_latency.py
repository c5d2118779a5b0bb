"""A new message to its case and alert, while `serve` is scoring an archive.

The archive is the start of student_threads, too old to alert. Each new message is timed from before
its request to `/api/messages` until a webhook on loopback hears of its case. The baseline is the
same, once the archive has been taken off the queue.
"""

import statistics
from collections.abc import Iterator

from sqlalchemy import delete

from benchmarks.harness.alarm import served_alarm
from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.inputs import first_of
from benchmarks.harness.site import waiting
from benchmarks.harness.timing import p95
from core.accounts.access import COMMAND_LINE
from core.sources.importing import import_files
from db.tables.scoring import WorkRow


def measure(bench: Bench) -> Iterator[Figure]:
    backlog, rounds = (2_000, 3) if bench.quick else (100_000, 20)
    file = first_of(bench, "student_threads", backlog + (6_000 if bench.quick else 25_000))
    for database in DATABASES:
        with bench.empty_store(database) as store:
            import_files(store, COMMAND_LINE, [file])
            with served_alarm(bench, store) as alarm:
                busy = [alarm.seconds_to_alert() for _ in range(rounds)]
                if (left := waiting(store)) < backlog:
                    raise RuntimeError(f"Only {left:,} were left in the backlog.")
                with store.write() as session:
                    session.execute(delete(WorkRow))
                idle = [alarm.seconds_to_alert() for _ in range(1 + rounds // 4)]
        yield Figure(
            "A new message, to its case and alert",
            "HTTP",
            f"{left:,} in the backlog, {database}",
            p95(busy),
            "s p95",
            ("no backlog", p95(idle)),
            at_most=2,
            note=f"median {statistics.median(busy):.2f} s, of {rounds}",
        )
