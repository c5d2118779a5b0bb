"""What each page asks of the library, in the two large stores, each with 10,000 open cases.

Each call runs 40 times after a first that warms up, in turn on the larger and the smaller store.
Cases, threads and rare words are drawn at random; "regular" is the person with the most messages.
The result is the 95th percentile in the larger store. The growth is the ratio of the medians.
"""

import random
from collections.abc import Callable, Iterator
from datetime import UTC, timedelta
from functools import partial
from statistics import median

from sqlalchemy import func, select

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.timing import p95, seconds_of
from core import clock
from core.accounts.audit import case_trail, read_trail
from core.cases.detail import get_case
from core.cases.handover import get_shift
from core.cases.holds import get_holds
from core.cases.queue import count_cases, list_cases, next_case
from core.cases.views import QueueFilter, QueueSection
from core.members.looks import count_looks, list_looks, refresh_signs
from core.members.page import TimelinePart, find_members, get_member, member_history
from core.members.signs import SignKind
from core.reporting.incident_record import make_record
from core.reporting.monthly import list_months, monthly_report
from core.reporting.overview import get_overview, unanswered_posts
from core.scoring.learning.agreement import get_agreement
from core.scoring.learning.sensitivity import try_team_labels
from core.service.health import health
from core.store import Store
from core.threads.reading import get_thread, list_communities, list_threads, recent_messages
from core.threads.search import search_messages, similar_messages
from core.threads.search_terms import words_in
from db.tables.cases import CaseRow, State
from db.tables.forum import MessageRow, PersonRow, TextRow
from db.threads.filters import STILL_OPEN, Filters

Calls = dict[str, Callable[[], object]]
TARGETS = {"Queue": 50, "Case": 50, "Members": 200, "Search": 200, "Overview": 200}
MOST_GROWTH = 2


def measure(bench: Bench) -> Iterator[Figure]:
    small, large = bench.sizes
    for database in DATABASES:
        with bench.large_store(database, small) as few, bench.large_store(database, large) as many:
            beside, where = calls_on(bench, few), f"{large:,} messages, {database}"
            for page, calls in calls_on(bench, many).items():
                growths = {}
                for name, call in calls.items():
                    ours, theirs = _in_turn(call, beside[page][name], 3 if bench.quick else 40)
                    growths[name] = median(ours) / median(theirs)
                    yield Figure(
                        *(f"{page}: {name}", "library", where, p95(ours), "ms"),
                        baseline=(f"at {small:,}", p95(theirs)),
                        at_most=TARGETS.get(page),
                    )
                worst = max(growths, key=growths.__getitem__)
                yield Figure(
                    *(f"{page}: worst growth", "library", where, growths[worst], "times"),
                    at_most=MOST_GROWTH if page in TARGETS else None,
                    note=worst,
                )


def _in_turn(
    first: Callable[[], object], second: Callable[[], object], rounds: int
) -> tuple[list[float], list[float]]:
    times = [(1000 * seconds_of(first), 1000 * seconds_of(second)) for _ in range(rounds + 1)]
    return [one for one, _ in times[1:]], [other for _, other in times[1:]]


def calls_on(bench: Bench, store: Store) -> dict[str, Calls]:
    team, any_of = bench.team(store), random.Random(0).choice
    moderator, admin = (store, team.moderator), (store, team.admin)
    researcher = (store, team.researcher)
    refresh_signs(store)
    with store.read() as session:
        where = (CaseRow.id, CaseRow.thread_id, CaseRow.person_id, CaseRow.message_id)
        cases = session.execute(select(*where).where(CaseRow.state == State.OPEN)).all()
        by_person = select(MessageRow.person_id).group_by(MessageRow.person_id)
        regular = session.scalar(by_person.order_by(func.count().desc()).limit(1))
        names = session.scalars(
            select(PersonRow.name).where(PersonRow.name != "").limit(3000)
        ).all()
        bodies = session.scalars(select(TextRow.body).order_by(TextRow.message_id).limit(3000))
        words = sorted({word for body in bodies for word in words_in(body) if word.isalpha()})
    later, community = list_cases(*moderator, limit=200).next, list_communities(*moderator)[0]
    start = clock.now().date() - timedelta(days=bench.sizes[0] // 1500)
    old_week = {"since": start, "until": start + timedelta(days=6)}

    def queue(**filters: object) -> Callable[[], object]:
        return partial(list_cases, *moderator, QueueFilter(**filters))

    def search(words: str, **filters: object) -> Callable[[], object]:
        return partial(search_messages, *researcher, Filters(search=words, **filters))

    def threads(**filters: object) -> Callable[[], object]:
        return partial(list_threads, *researcher, Filters(**filters))

    return {
        "Queue": {
            "first page": queue(),
            "ninth page": partial(list_cases, *moderator, after=later),
            "one community": queue(communities=(community,)),
            "claimed by me": queue(mine=True),
            "one concern": queue(concerns=("child_safety",)),
            "past deadline": queue(overdue=True),
            **{f"section {section}": queue(section=section) for section in QueueSection},
            "counts": partial(count_cases, *moderator),
            "next case": partial(next_case, *moderator),
        },
        "Case": {
            "details": lambda: get_case(*moderator, any_of(cases).id),
            "thread": lambda: get_thread(*moderator, any_of(cases).thread_id),
            "log": lambda: case_trail(*moderator, any_of(cases).id),
            "history": lambda: recent_messages(*moderator, any_of(cases).person_id),
            "a regular's history": partial(recent_messages, *moderator, regular),
            "their past": lambda: member_history(*moderator, any_of(cases).person_id, 0),
            "a regular's past": partial(member_history, *moderator, regular, 0),
        },
        "Members": {
            "a member": lambda: get_member(*moderator, any_of(cases).person_id),
            "a regular": partial(get_member, *moderator, regular),
            "a regular's ninth page": partial(get_member, *moderator, regular, page=8),
            "a regular's cases": partial(get_member, *moderator, regular, TimelinePart.CASES),
            "a regular's holds": partial(get_holds, *moderator, regular),
            "the list": partial(list_looks, *moderator),
            **{f"list {kind}": partial(list_looks, *moderator, kind) for kind in SignKind},
            "the count": partial(count_looks, *moderator),
            "a name": lambda: find_members(*moderator, any_of(names)),
            "one letter": partial(find_members, *moderator, "x"),
        },
        "Search": {
            "a random word": lambda: search(any_of(words))(),
            "the commonest word": search("i"),
            "an unknown word": search("qqqq"),
            "OR and minus": search("therapist OR counsellor -money"),
            "a common phrase": search('"i want to"'),
            "common words, never in a row": search('"the to i"'),
            "a prefix": search("depress*"),
            "a short prefix": search("the*"),
            "a word and a label": search("sleep", labels=("crisis",)),
            "a common word in an old week": search("i", **old_week),
            "a common word, a label that none has": search("i", labels=("pending",)),
            "a common word, a community that none has": search("i", communities=("none",)),
            "a common word, harmful replies": search("i", replies="harmful"),
            "a word, open cases": search("sleep", outcome=STILL_OPEN),
        },
        "Overview": {
            **{f"{days} days": partial(get_overview, *moderator, days) for days in (1, 7, 30)},
            "unanswered posts": partial(unanswered_posts, *moderator, 30),
        },
        "Other pages": {
            "threads": threads(),
            "threads, red and tone fell": threads(labels=("red",), shift="fell"),
            "threads, an old week": threads(**old_week),
            "threads, by outcome": threads(outcome="No action needed"),
            "threads, an outcome that none has": threads(outcome="none"),
            "threads, none meets": threads(shift="rose", replies="none"),
            "similar": lambda: similar_messages(*researcher, any_of(cases).message_id, Filters()),
            "hand-over": partial(get_shift, *moderator),
            "model": partial(get_agreement, *admin),
            "model, trial": partial(try_team_labels, *admin),
            "monthly report": partial(monthly_report, *admin, list_months(*admin)[1]),
            "audit trail": partial(read_trail, *admin),
            "a regular's audit trail": partial(read_trail, *admin, person_id=regular),
            "an incident record": lambda: make_record(*moderator, any_of(cases).person_id, UTC),
            "health": partial(health, store),
        },
    }
