"""The queue: its pages and their rows, its counts, the next case, and its order in words."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.cases.children.display import patterns_of
from core.cases.concerns import CONCERNS
from core.cases.holds import readable_wordings
from core.cases.languages import language_name
from core.cases.ranking import FALLING_CREDIT, IMMINENT_CREDIT, NO_REPLY_CREDIT
from core.cases.reasons import Cause, flag_reasons, flagged_spans
from core.cases.recent_risk import RECENT, RISK_WORDS
from core.cases.settings import QueueSettings
from core.cases.transaction import LABELLED_GREEN, holder_of
from core.cases.views import CasePage, CaseSummary, QueueCounts, QueueFilter, QueueSection
from core.errors import CaseError
from core.levels import label_of
from core.store import Store
from core.typed_input import spoken
from db.cases import listing
from db.tables.cases import UNDONE, CaseRow, Level, State

MOST_COUNTED = 1000
LARGEST_PAGE = 200
_WHOLE_QUEUE = QueueFilter()
PEOPLE_THAT_FLAG_A_THREAD = 3
_LONGEST_PREVIEW = 200

_CHANGES: dict[str | None, str] = {
    "edited": "Edited since",
    "deleted": "Deleted since",
    "erased": "Erased since",
    "expired": "Expired since",
}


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

    Members whose cases colleagues are reading `elsewhere` are passed over, but never for a lower
    level.
    """
    require(store, actor, Permission.WORK_CASES)
    now = clock.now()
    conditions = [*_conditions(filter, actor, now), listing.on_offer(actor.id, leaving, now)]
    with store.read() as session:
        first = listing.first(session, filter.section, conditions)
        if first and elsewhere:
            as_grave = [CaseRow.level == first.level, listing.of_other_members(elsewhere)]
            first = listing.first(session, filter.section, [*conditions, *as_grave]) or first
        return first.id if first else None


def count_cases(
    store: Store, actor: Actor, communities: tuple[str, ...] = (), concerns: tuple[str, ...] = ()
) -> QueueCounts:
    require(store, actor, Permission.WORK_CASES)
    now = clock.now()
    where = [*listing.in_communities(communities), *listing.about(concerns)]
    with store.read() as session:
        counts = listing.count_open(session, where, now)._asdict()
        queue, overdue = counts.pop("queue"), counts.pop("overdue")
        sections = {QueueSection(name): count for name, count in counts.items()}
        for section in (QueueSection.ANSWERED, QueueSection.FOLLOW_UP, QueueSection.UPCOMING):
            conditions = [listing.in_section(section, now), *where]
            sections[section] = listing.count_up_to(session, conditions, MOST_COUNTED)
        mine = listing.count_up_to(session, [listing.held_by(actor.id, now), *where], MOST_COUNTED)
        amber = listing.amber_answered(session, where, now - timedelta(days=1), MOST_COUNTED)
    return QueueCounts(queue, sections, overdue, mine, *amber)


def explain_order(store: Store, actor: Actor) -> tuple[str, ...]:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        settings = QueueSettings.load(session)
    levels = [level for level in Level if level != Level.GREEN]
    deadlines = ", ".join(f"{label_of(n)} {spoken(settings.allowance(n))}" for n in levels)
    red = settings.allowance(Level.RED)
    wait = timedelta(minutes=settings.amber_wait_minutes)
    content = timedelta(minutes=settings.content_minutes)
    return (
        "Crisis comes first, then red, then messages that the models could not read, then amber.",
        f"Each case has a deadline, counted from its message's arrival: {deadlines}.",
        "A crisis that is happening now or within hours comes first. It passes any other crisis "
        f"that has not waited {spoken(IMMINENT_CREDIT)} longer.",
        "Otherwise, within a level, the case that has waited longest comes first.",
        "A member has one row, at the place of their most urgent case.",
        f"No helpful reply yet moves a case ahead by {NO_REPLY_CREDIT:.0%} of its level's time "
        f"({spoken(red * NO_REPLY_CREDIT)} for red), and a tone that is forecast to fall "
        f"by {FALLING_CREDIT:.0%} ({spoken(red * FALLING_CREDIT)}).",
        "In a crisis the forecast does not count, nor a reply until a moderator rates it helpful.",
        f"Amber awaits members' replies for {spoken(wait)}, and enters the queue only if no "
        "helpful reply has come by then.",
        f"It does not wait within {RECENT.days} days of the member's crisis or escalation.",
        "A reply that is only hostile, or a post that only needs editing, waits in Content to "
        f"check. It is due in {spoken(content)}, and then enters the queue as well.",
        "A claimed case keeps its place, and shows who holds it.",
    )


def summarise(session: Session, cases: Sequence[CaseRow], now: datetime) -> tuple[CaseSummary, ...]:
    """The cases as the lists show them."""
    if not cases:
        return ()
    leads = listing.lead_messages(session, [case.id for case in cases], Cause.HARMED)
    crowded = listing.crowded_threads(
        session,
        {case.thread_id for case in cases},
        PEOPLE_THAT_FLAG_A_THREAD,
        mistaken=(LABELLED_GREEN, UNDONE),
    )
    changed = [case_id for case_id, lead in leads.items() if lead.change]
    kept = {
        (wording.case_id, wording.message_id): wording
        for wording in reversed(readable_wordings(session, changed) if changed else ())
    }
    senders = {case.person_id for case in cases if "child_safety" in case.concerns}
    patterns = patterns_of(session, senders)
    summaries = []
    for case in cases:
        lead = leads.get(case.id)
        if lead is None or case.thread_id is None:
            continue  # it has just joined another case
        wording = kept.get((case.id, case.message_id))
        flagged = wording or lead
        holder_id = holder_of(case, now)
        is_waiting = case.state == State.OPEN
        cause = Cause(lead.cause or Cause.UNREAD)  # an undone case has no flag to explain
        reasons = flag_reasons(cause, case.level, lead, wording)
        harmed = Cause.HARMED.in_queue if lead.flags_with_cause else None
        past = (patterns.get(case.person_id), RISK_WORDS.get(case.recent_risk))
        spans = wording.highlights if wording else flagged_spans(cause, lead)
        change = _CHANGES.get(case.change or lead.change)
        summaries.append(
            CaseSummary(
                id=case.id,
                version=case.version,
                level=label_of(case.level),
                section=_section(case, now),
                thread_id=case.thread_id,
                person_id=case.person_id,
                message_id=case.message_id,
                person=lead.person,
                erased=bool(lead.erased),
                community=case.community,
                title=_shorten(lead.thread_title or "", 300)
                or _shorten(lead.thread_body or "", 80),
                preview=_preview(flagged.title or "", flagged.body or "", spans),
                concerns=tuple(CONCERNS[code] for code in case.concerns if code in CONCERNS),
                imminent=case.imminent,
                to_check=case.to_check,
                reasons=tuple(dict.fromkeys(filter(None, [*past, *reasons, harmed, change]))),
                language=language_name(flagged.language),
                rank_reasons=_rank_reasons(case, cause) if is_waiting else (),
                flagged_messages=lead.flags,
                open_cases=lead.open_cases,
                since=case.since,
                deadline=case.deadline,
                overdue=is_waiting and case.deadline <= now,
                queued_at=case.queued_at if is_waiting else None,
                holder_id=holder_id,
                holder=lead.holder if holder_id else None,
                claimed_until=case.claimed_until if holder_id else None,
                snoozed_until=case.snoozed_until if _is_snoozed(case, now) else None,
                follow_up_at=case.follow_up_at,
                escalated=case.escalated,
                reopened=case.episode > 1,
                thread_flagged=case.thread_id in crowded,
                closed_at=case.closed_at,
                outcome=case.outcome,
            )
        )
    return tuple(summaries)


def _section(case: CaseRow, now: datetime) -> QueueSection:
    is_due = case.follow_up_at is not None and case.follow_up_at <= now
    if case.state == State.CLOSED and case.follow_up_at:
        return QueueSection.FOLLOW_UP if is_due else QueueSection.UPCOMING
    if case.state == State.CLOSED:
        return QueueSection.CLOSED
    if case.state == State.ANSWERED:
        return QueueSection.FOLLOW_UP if is_due else QueueSection.ANSWERED
    if _is_snoozed(case, now):
        return QueueSection.SNOOZED
    if case.to_check:
        return QueueSection.CONTENT
    if case.level == Level.AMBER and case.queued_at > now:
        return QueueSection.WAITING
    return QueueSection(label_of(case.level))


def _is_snoozed(case: CaseRow, now: datetime) -> bool:
    return case.snoozed_until is not None and case.snoozed_until > now


def _rank_reasons(case: CaseRow, cause: Cause) -> tuple[str, ...]:
    needs_reply = case.awaits_reply and cause not in (Cause.HARMFUL, Cause.APPROACH, Cause.CONTENT)
    credits = {"No helpful reply yet": needs_reply, "Tone forecast to fall": case.falling}
    reasons = [
        RISK_WORDS.get(case.recent_risk),
        *(why for why, applies in credits.items() if applies),
    ]
    return tuple(filter(None, reasons))


def _preview(title: str, body: str, highlights: Sequence[tuple[str, int, int]] | None) -> str:
    """The sentence that weighed most. A title says little alone, so the body's follows it."""
    sentence = next(
        (body[start:end] for part, start, end in highlights or () if part == "body"), ""
    )
    if highlights and highlights[0][0] == "title":
        _, start, end = highlights[0]
        sentence = " … ".join(filter(None, [title[start:end], sentence or body]))
    return _shorten(sentence or body or title, _LONGEST_PREVIEW)


def _shorten(text: str, most: int) -> str:
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def _conditions(filter: QueueFilter, actor: Actor, now: datetime) -> list[listing.Condition]:
    conditions = [*listing.in_communities(filter.communities), *listing.about(filter.concerns)]
    # Without a section, "mine" and "overdue" reach what is set aside too, as their counts do.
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
