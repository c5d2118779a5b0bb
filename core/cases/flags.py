"""Putting a message on a case, which opens, raises or reopens it. Nothing here lowers anything.

Whether a message belongs there is decided in `rules`.
"""

from dataclasses import dataclass
from datetime import datetime

from core.cases.alerts.outbox import alert_for_case
from core.cases.concerns import concerns_in
from core.cases.reasons import CHILD_SAFETY, Cause
from core.cases.transaction import CaseTransaction
from core.levels import gravest, is_graver, is_urgent, label_of
from db.cases.facts import MessageFacts
from db.reporting.counts import keep_first_opening
from db.tables.cases import CaseRow, FlagRow, Level, State

_NO_REVISION = -1


@dataclass(frozen=True, slots=True)
class FlagRequest:
    """Why a message belongs on the case of `person_id`, who is not always its writer."""

    message: MessageFacts
    person_id: int
    level: Level
    cause: Cause
    since: datetime
    batch: str | None = None  # the import or rescore that found it, whose alerts are folded


def flag_message(tx: CaseTransaction, request: FlagRequest) -> CaseRow:
    message = request.message
    key = (message.thread_id, request.person_id)
    case = tx.case_for(message, request.person_id) or tx.create(key, message.id, message.community)
    if case.state == State.CLOSED:
        event = "reopen" if case.episode else "open"
    else:
        event = "rise" if is_graver(request.level, case.level) else "repeat"
    tx.change(
        case,
        "case.flag" if event == "repeat" else f"case.{event}",
        message_id=message.id,
        level=label_of(request.level),
        cause=request.cause,
    )
    if was_closed := case.state == State.CLOSED:
        tx.start_episode(case)
    elif event == "rise":
        tx.restart_clock(case)
    write_flag(tx, case, request)
    tx.update_level(case)
    if was_closed:
        keep_first_opening(tx.session, case.id, request.level, request.since, case.concerns[0])
    if event != "repeat":
        case.batch = request.batch
    if is_graver(request.level, Level.AMBER):
        case.snoozed_until = None
    if is_urgent(request.level):
        tx.tell_holder(case, event)
        alert_for_case(tx.session, case, event, request.batch, tx.now)
    return case


def flag_other_wording(tx: CaseTransaction, request: FlagRequest) -> FlagRow:
    """For words that the message does not show. What is known of those it shows stays as it is."""
    message = request.message
    case = tx.case_for(message, request.person_id)
    earlier = case and tx.flags(case).get(message.id)
    shown = (earlier.revision, earlier.peak) if earlier else (_NO_REVISION, request.level)
    flag = tx.flags(flag_message(tx, request))[message.id]
    flag.revision, flag.peak = shown
    return flag


def note_concerns(flag: FlagRow, request: FlagRequest) -> None:
    """An edit or a new score adds to what a waiting flag is about, and takes nothing away."""
    message = request.message
    if message.person_id == request.person_id:  # else the score is about somebody else
        reported = ["reported"] if request.cause == Cause.REPORTED else []  # whichever cause leads
        flag.concerns = list(dict.fromkeys([*flag.concerns, *concerns_in(message), *reported]))
        flag.imminent = flag.imminent or "imminent" in (message.marks or ())


def write_flag(tx: CaseTransaction, case: CaseRow, request: FlagRequest) -> None:
    message = request.message
    flag = tx.flags(case).get(message.id)
    if flag is None:
        flag = tx.flags(case)[message.id] = FlagRow(case_id=case.id, message_id=message.id)
        flag.handled = True
        tx.session.add(flag)
    if flag.handled:
        flag.concerns, flag.imminent = [], False
    note_concerns(flag, request)
    leads = flag.handled or is_graver(request.level, flag.level)
    if _gives_the_cause(request, flag, leads):
        flag.cause = request.cause
    if leads:
        flag.level, flag.since = request.level, request.since
    same_words = flag.revision == message.revision
    flag.peak = gravest(flag.peak, request.level) if same_words else request.level
    flag.revision, flag.episode, flag.handled = message.revision, case.episode, False


def _gives_the_cause(request: FlagRequest, flag: FlagRow, leads: bool) -> bool:
    """A child's safety comes before any other cause. A request ends amber's wait for replies."""
    if (request.cause in CHILD_SAFETY) != (flag.cause in CHILD_SAFETY):
        return request.cause in CHILD_SAFETY
    by_a_person = request.cause in (Cause.MANUAL, Cause.REPORTED)
    return leads or request.cause == Cause.APPROACH or (by_a_person and flag.level == Level.AMBER)
