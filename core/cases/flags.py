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
class Concern:
    """Why a message belongs on the case of `person_id`, who is not always its writer."""

    message: MessageFacts
    person_id: int
    level: Level
    cause: Cause
    since: datetime
    batch: str | None = None  # the import or rescore that found it, whose alerts are folded


def flag_message(tx: CaseTransaction, concern: Concern) -> CaseRow:
    message = concern.message
    key = (message.thread_id, concern.person_id)
    case = tx.case_for(message, concern.person_id) or tx.create(key, message.id, message.community)
    if case.state == State.CLOSED:
        event = "reopen" if case.episode else "open"
    else:
        event = "rise" if is_graver(concern.level, case.level) else "repeat"
    tx.change(
        case,
        "case.flag" if event == "repeat" else f"case.{event}",
        message_id=message.id,
        level=label_of(concern.level),
        cause=concern.cause,
    )
    if was_closed := case.state == State.CLOSED:
        tx.start_episode(case)
    elif event == "rise":
        tx.restart_clock(case)
    write_flag(tx, case, concern)
    tx.update_level(case)
    if was_closed:
        keep_first_opening(tx.session, case.id, concern.level, concern.since, case.concerns[0])
    if event != "repeat":
        case.batch = concern.batch
    if is_graver(concern.level, Level.AMBER):
        case.snoozed_until = None
    if is_urgent(concern.level):
        tx.tell_holder(case, event)
        alert_for_case(tx.session, case, event, concern.batch, tx.now)
    return case


def flag_other_wording(tx: CaseTransaction, concern: Concern) -> FlagRow:
    """For words that the message does not show. What is known of those it shows stays as it is."""
    message = concern.message
    case = tx.case_for(message, concern.person_id)
    earlier = case and tx.flags(case).get(message.id)
    shown = (earlier.revision, earlier.peak) if earlier else (_NO_REVISION, concern.level)
    flag = tx.flags(flag_message(tx, concern))[message.id]
    flag.revision, flag.peak = shown
    return flag


def note_concerns(flag: FlagRow, concern: Concern) -> None:
    """An edit or a new score adds to what a waiting flag is about, and takes nothing away."""
    message = concern.message
    if message.person_id == concern.person_id:  # else the score is about somebody else
        reported = ["reported"] if concern.cause == Cause.REPORTED else []  # whichever cause leads
        flag.concerns = list(dict.fromkeys([*flag.concerns, *concerns_in(message), *reported]))
        flag.imminent = flag.imminent or "imminent" in (message.marks or ())


def write_flag(tx: CaseTransaction, case: CaseRow, concern: Concern) -> None:
    message = concern.message
    flag = tx.flags(case).get(message.id)
    if flag is None:
        flag = tx.flags(case)[message.id] = FlagRow(case_id=case.id, message_id=message.id)
        flag.handled = True
        tx.session.add(flag)
    if flag.handled:
        flag.concerns, flag.imminent = [], False
    note_concerns(flag, concern)
    leads = flag.handled or is_graver(concern.level, flag.level)
    if _gives_the_cause(concern, flag, leads):
        flag.cause = concern.cause
    if leads:
        flag.level, flag.since = concern.level, concern.since
    same_words = flag.revision == message.revision
    flag.peak = gravest(flag.peak, concern.level) if same_words else concern.level
    flag.revision, flag.episode, flag.handled = message.revision, case.episode, False


def _gives_the_cause(concern: Concern, flag: FlagRow, leads: bool) -> bool:
    """A child's safety comes before any other cause. A request ends amber's wait for replies."""
    if (concern.cause in CHILD_SAFETY) != (flag.cause in CHILD_SAFETY):
        return concern.cause in CHILD_SAFETY
    is_request = concern.cause in (Cause.MANUAL, Cause.REPORTED)
    return leads or concern.cause == Cause.APPROACH or (is_request and flag.level == Level.AMBER)
