"""Put a message on a case, opening, raising or reopening it. Nothing here lowers anything.

The rules that turn labels into cases.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial

from sqlalchemy.orm import Session

from core.accounts.audit import record
from core.cases.alerts.outbox import RESCORE, alert_for_case, import_batch
from core.cases.transaction import CaseTransaction
from core.levels import gravest, is_graver, is_urgent, label_of, level_of
from db.cases import facts
from db.cases.facts import MessageFacts
from db.cases.labels import withdraw_label
from db.reporting.counts import keep_first_opening
from db.tables.cases import CaseRow, Cause, FlagRow, Level, State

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


def flag_message(tx: CaseTransaction, concern: Concern) -> CaseRow:
    message = concern.message
    place = (message.thread_id, concern.person_id)
    case = tx.at(place) or tx.begin(place, message.id, message.community)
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
    if event == "open":
        keep_first_opening(tx.session, case.id, concern.level, concern.since)
    if case.state == State.CLOSED:
        tx.start_episode(case)
    elif event == "rise":
        tx.restart_clock(case)
    write_flag(tx, case, concern)
    tx.relevel(case)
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
    case = tx.at((message.thread_id, concern.person_id))
    earlier = case and tx.flags(case).get(message.id)
    shown = (earlier.revision, earlier.peak) if earlier else (_NO_REVISION, concern.level)
    flag = tx.flags(flag_message(tx, concern))[message.id]
    flag.revision, flag.peak = shown
    return flag


def write_flag(tx: CaseTransaction, case: CaseRow, concern: Concern) -> None:
    message = concern.message
    flag = tx.flags(case).get(message.id)
    if flag is None:
        flag = tx.flags(case)[message.id] = FlagRow(case_id=case.id, message_id=message.id)
        flag.handled = True
        tx.session.add(flag)
    if flag.handled or is_graver(concern.level, flag.level):
        flag.level, flag.cause, flag.since = concern.level, concern.cause, concern.since
    elif concern.cause == Cause.MANUAL and flag.level == Level.AMBER:
        flag.cause = concern.cause  # takes it off the watch list
    same_words = flag.revision == message.revision
    flag.peak = gravest(flag.peak, concern.level) if same_words else concern.level
    flag.revision, flag.episode, flag.handled = message.revision, case.episode, False


# A new model reads the whole store again. It opens cases only for what may still be going on.
RESCORE_REACH = timedelta(days=7)


def review(
    tx: CaseTransaction,
    message_ids: Collection[int],
    fresh: Collection[int] = (),
    rescore: bool = False,
) -> None:
    """Bring cases in line with these messages' labels. `fresh` ones have their first label.

    Reviewing a message again changes nothing unless its words, scores or context have changed.
    """
    messages = facts.facts_for_cases(tx.session, message_ids)
    if not messages:
        return
    # A harmful reply's level depends on the person it answers, whose news may come later.
    harmful = facts.harmful_replies(tx.session, messages)
    tx.fetch(
        {
            (message.thread_id, person)
            for message in (*messages, *harmful)
            for person in (message.person_id, message.answers, message.thread_author_id)
            if person is not None
        }
    )
    rules = _Rules(tx, set(fresh), rescore)
    harmful_ids = {message.id for message in harmful}
    for message in messages:
        if message.id not in harmful_ids:
            rules.apply_label(message)
    for message in harmful:
        rules.apply_harm(message)


def concern_of(
    session: Session, message: MessageFacts, since: datetime, batch: str | None
) -> Concern | None:
    """Why words that are no longer on show need a case. Amber ones do not."""
    level = level_of(message.triage)
    cause = Cause.UNREAD if level == Level.UNREAD else Cause.TRIAGE
    if message.reply == "harmful":
        in_crisis = (
            facts.gravest_level(session, _target(message), message.thread_id) == Level.CRISIS
        )
        level, cause = gravest(Level.CRISIS if in_crisis else Level.RED, level), Cause.HARMFUL
    if not is_graver(level, Level.AMBER):
        return None
    return Concern(message, message.person_id, level, cause, since, batch)


def _target(reply: MessageFacts) -> int | None:
    return reply.answers if reply.answers != reply.person_id else None


class _Rules:
    def __init__(self, tx: CaseTransaction, fresh: set[int], rescore: bool) -> None:
        self.tx = tx
        self.fresh = fresh
        self.rescore = rescore
        self._gravest_level = cache(partial(facts.gravest_level, tx.session))

    def apply_label(self, message: MessageFacts) -> None:
        level = self._current_level(message)
        watched = message.watched_since is not None and message.watched_since <= message.arrived_at
        if watched and message.id in self.fresh and not is_graver(level, Level.AMBER):
            self._raise(message, message.person_id, Level.AMBER, Cause.WATCHED)
        elif level != Level.GREEN:
            cause = Cause.UNREAD if level == Level.UNREAD else Cause.TRIAGE
            self._raise(message, message.person_id, level, cause)

    def apply_harm(self, message: MessageFacts) -> None:
        target = _target(message)
        in_crisis = self._gravest_level(target, message.thread_id) == Level.CRISIS
        level = gravest(Level.CRISIS if in_crisis else Level.RED, self._current_level(message))
        self._raise(message, message.person_id, level, Cause.HARMFUL)

        writers_case = self.tx.at((message.thread_id, message.person_id))
        flag = writers_case and self.tx.flags(writers_case).get(message.id)
        if target is None or not flag or flag.handled:
            return
        their_case = self.tx.at((message.thread_id, target))
        if in_crisis:
            self._raise(message, target, Level.CRISIS, Cause.HARMED)
        elif their_case and their_case.state != State.CLOSED:
            self._raise(message, target, Level.AMBER, Cause.HARMED)

    def _current_level(self, message: MessageFacts) -> Level:
        """A person's label stands, unless it was given to other words."""
        if not message.triage_human or message.labelled_revision == message.revision:
            return level_of(message.triage)
        level = level_of(message.triage_model)
        if is_graver(level, level_of(message.triage_human)):
            withdraw_label(self.tx.session, message.id)
            record(self.tx.session, self.tx.actor, "label.outdated", message_id=message.id)
        return level

    def _raise(self, message: MessageFacts, person_id: int, level: Level, cause: Cause) -> None:
        tx = self.tx
        fresh = message.id in self.fresh
        rescore = self.rescore and not fresh
        concern = Concern(
            message,
            person_id,
            level,
            cause,
            since=message.arrived_at if fresh and not message.revision else tx.now,
            batch=RESCORE if rescore else None,
        )
        case = tx.at((message.thread_id, person_id))
        flag = case and tx.flags(case).get(message.id)
        if flag and not is_news(concern, flag):
            return
        if not flag and not message.may_open_case:
            return
        is_open = case is not None and case.state != State.CLOSED
        if rescore and not is_open and message.arrived_at < tx.now - RESCORE_REACH:
            return
        if not rescore and tx.actor.id is None:
            edited = message.revision != (flag.revision if flag else 0)
            # A message whose own words are unchanged was raised by its thread's newest one.
            import_id = (
                message.import_id
                if fresh or edited
                else facts.newest_import(tx.session, message.thread_id)
            )
            concern = replace(concern, batch=import_batch(import_id))
        flag_message(tx, concern)
