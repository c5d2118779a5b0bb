"""The analyses, the monthly report and an erasure, by the command, from its start to its files.

Each is one run. The cohorts are the two largest communities in the latest 30 days, against the
rest in those days, so that they are the same job in either store; on the small store there is also
a comparison of everyone. The report is of the last whole month. The person who is erased, in a
copy of the store, is the one with the most messages.
"""

from collections.abc import Iterator
from datetime import timedelta
from itertools import product

from sqlalchemy import func, select

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.timing import run_lightkeeper
from core.store import Store
from db.tables.forum import MessageRow, PersonRow, ThreadRow


def measure(bench: Bench) -> Iterator[Figure]:
    for database, size in product(DATABASES, bench.sizes):
        place = f"{size:,} messages, {database}"
        with bench.large_store(database, size) as store:
            for work, arguments in _commands(store, is_small=size == bench.sizes[0]).items():
                run = run_lightkeeper(store.url, *arguments, "-o", bench.scratch / "findings")
                yield Figure(work, "command", place, run.seconds, "s", note=run.peak)
        with bench.large_copy(database, size) as store:
            name, messages = _most_active(store)
            run = run_lightkeeper(store.url, "erase", "--author", name, "--yes")
            work = f"`erase` of {messages:,} messages"
            yield Figure(work, "command", place, run.seconds, "s", note=run.peak)


def _commands(store: Store, *, is_small: bool) -> dict[str, list[str]]:
    with store.read() as session:
        latest = session.scalar(select(func.max(ThreadRow.started_at))).date()
        by_size = select(ThreadRow.community).group_by(ThreadRow.community)
        largest = session.scalars(by_size.order_by(func.count().desc()).limit(2)).all()

    def cohorts(days: str) -> list[str]:
        each = [*(f"community={name}" for name in largest), "rest"]
        return ["research", "cohorts", *(f"--cohort={cohort};{days}" for cohort in each)]

    month = latest.replace(day=1) - timedelta(days=1)
    return {
        "`research tone`": ["research", "tone"],
        "`research helps`, 500 read": ["research", "helps", "--sample", "500"],
        "`research cohorts`, 30 days": cohorts(f"since={latest - timedelta(days=30)}"),
        **({"`research cohorts`, everyone": cohorts("")} if is_small else {}),
        "`report`": ["report", "--month", f"{month:%Y-%m}"],
    }


def _most_active(store: Store) -> tuple[str, int]:
    query = select(PersonRow.name, func.count()).join(MessageRow).where(PersonRow.name.is_not(None))
    with store.read() as session:
        name, messages = session.execute(
            query.group_by(PersonRow.name).order_by(func.count().desc()).limit(1)
        ).one()
    return name, messages
