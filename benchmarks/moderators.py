"""Twenty moderators in one queue of the larger store, while `serve` scores an archive.

Each is a client of the dashboard's WebSocket whose list refreshes on its timer, as a browser's
does; the browsers' own drawing is left out, since people bring their own computers. Each looks at
the case on offer for 2 to 6 seconds, then claims it, or resolves it once it is theirs. All begin on
the same case, so they collide often, and the losers move on. The baseline is one moderator alone.
Afterwards every decision that a page confirmed must be in the store exactly once, and no other.
"""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import select

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.site import scoring_an_archive, serving, waiting
from benchmarks.harness.timing import p95, seconds_of
from benchmarks.harness.viewer import Viewer
from core.accounts.access import Role
from core.accounts.links import add_account
from core.store import Store
from db.tables.accounts import AuditRow
from db.tables.cases import CaseRow, State
from tests.support.browser import Site

MODERATORS = 20
OUTCOME = "No action needed"


@dataclass
class Shift:
    presses: list[float] = field(default_factory=list)  # in milliseconds
    refreshes: list[float] = field(default_factory=list)
    resolved: list[int] = field(default_factory=list)
    collisions: int = 0


def measure(bench: Bench) -> Iterator[Figure]:
    seconds, size = 15 if bench.quick else 60, bench.sizes[-1]
    for database in DATABASES:
        with bench.large_copy(database, size) as store:
            team = _hire(store)
            with scoring_an_archive(bench, store), serving(bench, store) as (site, _):
                alone = work(site, seconds / 3, "moderator0")
                before = waiting(store)
                with ThreadPoolExecutor(MODERATORS) as pool:
                    shifts = list(pool.map(partial(work, site, seconds), team))
                scored = before - waiting(store)
                errors = len(re.findall("Traceback|ERROR", site.log.read_text()))
            confirmed = [
                (team[name], case)
                for name, shift in [("moderator0", alone), *zip(team, shifts, strict=True)]
                for case in shift.resolved
            ]
            wrong = _lost_or_doubled(store, confirmed, list(team.values()))
        figure = partial(Figure, interface="HTTP", input=f"{size:,} messages, {database}")
        for kind in ("presses", "refreshes"):
            times = [each for shift in shifts for each in getattr(shift, kind)]
            yield figure(
                f"20 moderators: {kind}, p95",
                value=p95(times),
                unit="ms",
                baseline=("one alone", p95(getattr(alone, kind))),
                at_most=1000,
                note=f"{len(times)} in all, the slowest {max(times):,.0f} ms",
            )
        note = f"{len(confirmed)} made, {sum(each.collisions for each in shifts)} collisions"
        yield figure("Lost or doubled", value=wrong, unit="decisions", at_most=0, note=note)
        yield figure("Errors in the log", value=errors, unit="errors", at_most=0)
        yield figure("The archive meanwhile", value=scored / seconds, unit="messages a second")


def work(site: Site, seconds: float, username: str) -> Shift:
    chance, shift, end = random.Random(username), Shift(), time.monotonic() + seconds
    time.sleep(chance.uniform(0, 4))
    with Viewer(site, username) as viewer:
        viewer.open("queue")
        while time.monotonic() < end:
            shift.refreshes += viewer.idle(chance.uniform(2, 6))
            label = OUTCOME if "Release" in viewer.buttons else "Claim"
            shift.presses.append(1000 * seconds_of(partial(viewer.press, label)))
            if label == OUTCOME:
                shift.resolved += map(int, re.findall(r"Resolved case (\d+):", viewer.html))
            while not {"Claim", "Release"} & viewer.buttons.keys():  # someone else has it
                shift.collisions += 1
                shift.refreshes += viewer.idle(0.6)
                shift.presses.append(1000 * seconds_of(partial(viewer.open, "queue")))
    return shift


def _hire(store: Store) -> dict[str, int]:
    with store.write() as session:
        names = [f"moderator{number}" for number in range(MODERATORS)]
        return {name: add_account(session, name, name, Role.MODERATOR).id for name in names}


def _lost_or_doubled(store: Store, confirmed: list[tuple[int, int]], team: list[int]) -> int:
    with store.read() as session:
        decisions = select(AuditRow.actor_id, AuditRow.case_id).where(
            AuditRow.action == "case.resolve", AuditRow.actor_id.in_(team)
        )
        recorded = Counter(map(tuple, session.execute(decisions)))
        cases = [case for _, case in confirmed]
        closed = select(CaseRow.id).where(CaseRow.id.in_(cases), CaseRow.state == State.CLOSED)
        not_closed_once = len(cases) - len(session.scalars(closed).all())
    told = Counter(confirmed)
    return ((told - recorded) + (recorded - told)).total() + not_closed_once
