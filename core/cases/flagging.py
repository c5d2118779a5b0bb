"""Put a message on a case, opening, raising or reopening it. Nothing here lowers anything."""

from dataclasses import dataclass
from datetime import datetime

from core.alerts.outbox import RESCORE, alert_for_case
from core.cases.desk import Desk
from core.cases.levels import gravest, is_graver, is_urgent, label_of
from db.cases.facts import MessageFacts
from db.cases.tables import CaseRow, Cause, FlagRow, Level, State
from db.reports.firsts import keep_first_opening

_NO_REVISION = -1


@dataclass(frozen=True, slots=True)
class Concern:
    """Why a message belongs on the case of `person_id`, who is not always its writer."""

    message: MessageFacts
    person_id: int
    level: Level
    cause: Cause
    since: datetime
    batch: str | None = None


def is_news(concern: Concern, flag: FlagRow) -> bool:
    """Whether the models now ask for more than was flagged, or than a person has dealt with."""
    if concern.message.revision != flag.revision:
        return is_urgent(concern.level) or is_graver(concern.level, flag.level)
    if not is_graver(concern.level, gravest(flag.peak, flag.level)):
        return False
    if not flag.handled:
        return True
    # A new model overturns a person's close only with an urgency that nobody was shown.
    return is_urgent(concern.level) and not (concern.batch == RESCORE and is_urgent(flag.peak))


def flag_message(desk: Desk, concern: Concern) -> CaseRow:
    message = concern.message
    place = (message.thread_id, concern.person_id)
    case = desk.at(place) or desk.begin(place, message.id, message.community)
    if case.state == State.CLOSED:
        event = "reopen" if case.spell else "open"
    else:
        event = "rise" if is_graver(concern.level, case.level) else "repeat"
    desk.change(
        case,
        "case.flag" if event == "repeat" else f"case.{event}",
        message_id=message.id,
        level=label_of(concern.level),
        cause=concern.cause,
    )
    if event == "open":
        keep_first_opening(desk.session, case.id, concern.level, concern.since)
    if case.state == State.CLOSED:
        desk.start_spell(case)
    elif event == "rise":
        desk.restart_clock(case)
    write_flag(desk, case, concern)
    desk.relevel(case)
    if event != "repeat":
        case.batch = concern.batch
    if is_graver(concern.level, Level.AMBER):
        case.snoozed_until = None
    if is_urgent(concern.level):
        desk.tell_holder(case, event)
        alert_for_case(desk.session, case, event, concern.batch, desk.now)
    return case


def flag_other_wording(desk: Desk, concern: Concern) -> FlagRow:
    """For words that the message does not show. What is known of those it shows stays as it is."""
    message = concern.message
    case = desk.at((message.thread_id, concern.person_id))
    earlier = case and desk.flags(case).get(message.id)
    shown = (earlier.revision, earlier.peak) if earlier else (_NO_REVISION, concern.level)
    flag = desk.flags(flag_message(desk, concern))[message.id]
    flag.revision, flag.peak = shown
    return flag


def write_flag(desk: Desk, case: CaseRow, concern: Concern) -> None:
    message = concern.message
    flag = desk.flags(case).get(message.id)
    if flag is None:
        flag = desk.flags(case)[message.id] = FlagRow(case_id=case.id, message_id=message.id)
        flag.handled = True
        desk.session.add(flag)
    if flag.handled or is_graver(concern.level, flag.level):
        flag.level, flag.cause, flag.since = concern.level, concern.cause, concern.since
    elif concern.cause == Cause.MANUAL and flag.level == Level.AMBER:
        flag.cause = concern.cause  # takes it off the watch list
    same_words = flag.revision == message.revision
    flag.peak = gravest(flag.peak, concern.level) if same_words else concern.level
    flag.revision, flag.spell, flag.handled = message.revision, case.spell, False
