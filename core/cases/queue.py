"""The queue: its pages, its counts, the next case to work on, and its order in words."""

from collections.abc import Collection
from datetime import datetime, timedelta

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.cases.errors import CaseError
from core.cases.levels import label_of
from core.cases.ranking import FALLING_CREDIT, NO_REPLY_CREDIT
from core.cases.settings import QueueSettings
from core.cases.summaries import summarise
from core.cases.typed import spoken
from core.cases.views import CasePage, QueueCounts, QueueFilter, Section
from core.store import Store
from db.cases import listing
from db.cases.tables import Level

MOST_COUNTED = 1000
LARGEST_PAGE = 200
_WHOLE_QUEUE = QueueFilter()


def list_cases(
    store: Store,
    actor: Actor,
    filter: QueueFilter = _WHOLE_QUEUE,
    after: str | None = None,
    limit: int = 25,
) -> CasePage:
    require(store, actor, Permission.WORK_CASES)
    now = clock.now()
    limit = max(1, min(limit, LARGEST_PAGE))
    start = _read_cursor(after) if after else None
    with store.read() as session:
        conditions = _conditions(filter, actor, now)
        found = listing.page(session, filter.section, conditions, start, limit + 1)
        rows = summarise(session, [case for case, _ in found[:limit]], now)
    return CasePage(rows, _write_cursor(found[limit - 1][1]) if len(found) > limit else None)


def next_case(
    store: Store,
    actor: Actor,
    filter: QueueFilter = _WHOLE_QUEUE,
    leaving: int | None = None,
    elsewhere: Collection[int] = (),
) -> int | None:
    """The first case that nobody else holds and that the actor has not skipped.

    Those that colleagues are reading `elsewhere` are passed over, but never for a lower level.
    """
    require(store, actor, Permission.WORK_CASES)
    now = clock.now()
    conditions = [*_conditions(filter, actor, now), listing.on_offer(actor.id, leaving, now)]
    with store.read() as session:
        page = listing.page(session, filter.section, conditions, None, len(elsewhere) + 1)
        equals = [case.id for case, _ in page if case.level == page[0][0].level]
    return min(equals, key=lambda case_id: case_id in elsewhere, default=None)


def count_cases(store: Store, actor: Actor, communities: tuple[str, ...] = ()) -> QueueCounts:
    require(store, actor, Permission.WORK_CASES)
    now = clock.now()
    where = listing.in_communities(communities)
    sections: dict[Section, int] = {section: 0 for section in Section if section != Section.CLOSED}
    overdue = 0
    with store.read() as session:
        for level, total, snoozed, watched, late in listing.count_active(session, where, now):
            sections[Section(label_of(level))] = total - snoozed - watched
            sections[Section.SNOOZED] += snoozed
            sections[Section.WATCHING] += watched
            overdue += late
        for section in (Section.ANSWERED, Section.FOLLOW_UP, Section.UPCOMING):
            conditions = [listing.in_section(section, now), *where]
            sections[section] = listing.count_up_to(session, conditions, MOST_COUNTED)
        mine = listing.count_up_to(session, [listing.held_by(actor.id, now), *where], MOST_COUNTED)
        amber = listing.amber_answered(session, where, now - timedelta(days=1), MOST_COUNTED)
    return QueueCounts(sections, overdue, mine, *amber)


def explain_order(store: Store, actor: Actor) -> tuple[str, ...]:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        settings = QueueSettings.load(session)
    levels = [level for level in Level if level != Level.GREEN]
    deadlines = ", ".join(f"{label_of(n)} {spoken(settings.allowance(n))}" for n in levels)
    red = settings.allowance(Level.RED)
    wait = timedelta(minutes=settings.amber_wait_minutes)
    return (
        "Crisis comes first, then red, then messages that the models could not read, then amber.",
        f"Each case has a deadline, counted from its message's arrival: {deadlines}.",
        "Within a level, the case that has waited longest comes first.",
        f"No helpful reply yet moves a case ahead by {NO_REPLY_CREDIT:.0%} of its level's time "
        f"({spoken(red * NO_REPLY_CREDIT)} for red), and a tone that is forecast to fall "
        f"by {FALLING_CREDIT:.0%} ({spoken(red * FALLING_CREDIT)}).",
        "In a crisis the forecast does not count, nor a reply until a moderator rates it helpful.",
        f"Amber waits on the watch list for {spoken(wait)}, and enters the queue only if no "
        "helpful reply has come by then.",
        "A claimed case keeps its place, and shows who holds it.",
    )


def _conditions(filter: QueueFilter, actor: Actor, now: datetime) -> list[listing.Condition]:
    conditions = listing.in_communities(filter.communities)
    # Without a section, "mine" and "overdue" reach the watch list and the snoozed too, as their
    # counts do.
    if filter.section or not (filter.mine or filter.overdue):
        conditions.append(listing.in_section(filter.section, now))
    if filter.mine:
        conditions.append(listing.held_by(actor.id, now))
    if filter.unclaimed:
        conditions.append(listing.unclaimed(now) | listing.IS_CRISIS)  # no claim hides a crisis
    if filter.overdue:
        conditions.append(listing.overdue(now))
    return conditions


def _write_cursor(position: listing.Position) -> str:
    level, time, case_id = position
    return f"{level}_{time.isoformat()}_{case_id}"


def _read_cursor(cursor: str) -> listing.Position:
    try:
        level, time, case_id = cursor.split("_")
        return int(level), datetime.fromisoformat(time), int(case_id)
    except ValueError:
        raise CaseError("This is not a page of the queue.") from None
