"""How a label becomes a case. The rules come first, then the functions that apply them.

A model may open or raise a case. Only a person lowers or closes one.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

from sqlalchemy.orm import Session

from core.accounts.audit import record
from core.cases.alerts.outbox import RESCORE, import_batch
from core.cases.concerns import concerns_in, has_content_to_check, is_only_hostile
from core.cases.flags import FlagRequest, flag_message, note_concerns
from core.cases.reasons import About, Cause
from core.cases.settings import QueueSettings
from core.cases.transaction import LABELLED_GREEN, CaseTransaction, holder_of
from core.levels import gravest, is_graver, is_urgent, level_of
from db.cases import facts
from db.cases.facts import HarmfulReply, MessageFacts
from db.cases.labels import withdraw_label
from db.tables.cases import CaseRow, FlagRow, Level, State

RESCORE_REACH = timedelta(days=7)


def current_level(message: MessageFacts) -> Level:
    """A person's label stands, unless it was given to other words."""
    return level_of(message.triage_model if _label_is_of_other_words(message) else message.triage)


def label_is_outdated(message: MessageFacts) -> bool:
    """It was edited after a person labelled it, and the model finds the new words graver."""
    return _label_is_of_other_words(message) and is_graver(
        level_of(message.triage_model), level_of(message.triage_human)
    )


def own_case(message: MessageFacts, is_fresh: bool) -> tuple[Level, Cause] | None:
    """What a message's label asks of its writer's case. Green asks only if they are watched."""
    level = current_level(message)
    is_watched = message.watched_since is not None and message.watched_since <= message.arrived_at
    if is_watched and is_fresh and not is_graver(level, Level.AMBER):
        return Level.AMBER, Cause.WATCHED
    return None if level == Level.GREEN else (level, _cause_of(level))


def needs_content_check(message: MessageFacts, settings: QueueSettings) -> bool:
    """Staff and bots give out the numbers and addresses of services."""
    name = message.author_name
    if settings.is_staff(name, message.author_role) or settings.is_bot(name):
        return is_only_hostile(message)
    return has_content_to_check(concerns_in(message))


def level_of_harmful_reply(answers_a_crisis: bool) -> Level:
    return Level.CRISIS if answers_a_crisis else Level.RED


def level_for_the_harmed(in_crisis: bool, has_open_case: bool) -> Level | None:
    """A harmful reply also goes on the case of the person it answers, if they are at risk."""
    if in_crisis:
        return Level.CRISIS
    return Level.AMBER if has_open_case else None


def is_news(request: FlagRequest, flag: FlagRow) -> bool:
    """Whether the models now ask for more than was flagged, or than a person has dealt with."""
    if request.message.revision != flag.revision:
        is_graver_now = is_urgent(request.level) or is_graver(request.level, flag.level)
        return is_graver_now or has_content_to_check(concerns_in(request.message))
    if not is_graver(request.level, gravest(flag.peak, flag.level)):
        return False
    if not flag.handled:
        return True
    # A new model overturns a person's close only with an urgency that nobody was shown.
    return is_urgent(request.level) and not (request.batch == RESCORE and is_urgent(flag.peak))


def is_long_past(request: FlagRequest, now: datetime) -> bool:
    """A new model reads the whole store again, but opens cases only for what may still go on."""
    return request.batch == RESCORE and request.message.arrived_at < now - RESCORE_REACH


def model_flags(request: FlagRequest, flag: FlagRow | None, is_open: bool, now: datetime) -> bool:
    """Whether a model's request goes on the case. `flag` is the message's earlier one there."""
    if is_long_past(request, now) and not is_open:
        return False
    return is_news(request, flag) if flag else request.message.may_open_case


def person_flags(level: Level, message: MessageFacts, was_handled: bool) -> bool:
    """Whether a person's label puts a message on a case, when it is not waiting on one.

    Putting a label right after the case was dealt with reopens it only for news.
    """
    if not was_handled:
        return level != Level.GREEN and message.may_open_case
    was = level_of(message.triage)
    is_newly_urgent = is_urgent(level) and not is_urgent(was)
    is_no_longer_green = was == Level.GREEN and level != Level.GREEN
    return is_newly_urgent or is_no_longer_green


def cause_once_labelled(cause: Cause, level: Level) -> Cause:
    """Its writer is the concern once a person has read it, or found more in it than content."""
    is_more_than_content = cause == Cause.CONTENT and level != Level.GREEN
    return Cause.TRIAGE if cause == Cause.UNREAD or is_more_than_content else cause


def label_sets_level(cause: Cause, is_on_screen: bool) -> bool:
    """Calm words may still be a harmful reply, which only the case's own screen shows."""
    return is_on_screen or cause.about == About.LABEL


def review(
    tx: CaseTransaction,
    message_ids: Collection[int],
    fresh: Collection[int] = (),
    rescore: bool = False,
) -> None:
    """Bring cases in line with these messages' labels. `fresh` ones have their first label.

    Reviewing a message again changes nothing unless its words, scores or context have changed.
    """
    if messages := facts.facts_for_cases(tx.session, message_ids):
        _Review(tx, set(fresh), rescore).run(messages)


def apply_persons_label(
    tx: CaseTransaction,
    message: MessageFacts,
    label: str,
    shown_case: CaseRow | None,
    closing: bool,
) -> None:
    """Move the message's case to match. `message` is as it stood before the label was saved."""
    level = level_of(label)
    is_on_screen = shown_case is not None and message.id in tx.flags(shown_case)
    case = shown_case if is_on_screen else tx.case_for(message, message.person_id)
    flag = tx.flags(case).get(message.id) if case else None
    details: dict[str, Any] = {"message_id": message.id, "label": label, "was": message.triage}
    note = partial(record, tx.session, tx.actor, case_id=case.id if case else None, **details)

    if case and flag and not flag.handled:
        cause = cause_once_labelled(Cause(flag.cause), level)
        if is_graver(level, flag.level) and not closing:
            note("case.label")
            flag_message(tx, FlagRequest(message, case.person_id, level, cause, tx.now))
        elif label_sets_level(cause, is_on_screen):
            if is_graver(flag.level, level):
                tx.check_free(case)
            tx.change(case, "case.label", **details)
            _set_level(tx, case, flag, level, cause)
        else:
            note("case.label")
        flag.revision = message.revision
    else:
        note("label.triage")
        if person_flags(level, message, was_handled=flag is not None):
            flag_message(tx, FlagRequest(message, message.person_id, level, Cause.TRIAGE, tx.now))
        elif flag:
            flag.peak, flag.revision = gravest(flag.peak, level), message.revision
    review(tx, [message.id])


def concern_of_wording(
    session: Session, message: MessageFacts, since: datetime, batch: str | None
) -> FlagRequest | None:
    """Why words that are no longer on show need a case. Amber ones do not."""
    level = level_of(message.triage)
    cause = _cause_of(level)
    if message.reply == "harmful" and not is_only_hostile(message):
        in_crisis = _is_in_crisis(session, _target(message), message.thread_id)
        level, cause = gravest(level_of_harmful_reply(in_crisis), level), Cause.HARMFUL
    if not is_graver(level, Level.AMBER):
        return None
    return FlagRequest(message, message.person_id, level, cause, since, batch)


def gravest_level(session: Session, person_id: int | None, thread_id: int) -> Level:
    """Among a person's labels in this thread and their open cases in any."""
    return gravest(Level.GREEN, *facts.levels_of(session, person_id, thread_id))


class _Review:
    def __init__(self, tx: CaseTransaction, fresh: set[int], rescore: bool) -> None:
        self._tx = tx
        self._fresh = fresh
        self._rescore = rescore
        self._is_in_crisis = cache(partial(_is_in_crisis, tx.session))

    def run(self, messages: list[MessageFacts]) -> None:
        self._tx.preload(
            {
                (message.thread_id, person)
                for message in messages
                for person in (message.person_id, message.answers, message.thread_author_id)
                if person is not None
            }
        )
        self._tx.preload_moved([message.id for message in messages])
        # A harmful reply's level depends on the person it answers. So labels go first, and news
        # of a person brings back the earlier replies to them.
        replies = facts.harmful_replies(self._tx.session, messages)
        harmful = {reply.message.id for reply in replies}
        for message in messages:
            if message.id not in harmful:
                self._apply_label(message)
        reviewed = {message.id for message in messages}
        for reply in replies:
            if reply.message.id in reviewed or self._may_rise(reply):
                self._apply_harm(reply.message)

    def _apply_label(self, message: MessageFacts) -> None:
        self._withdraw_outdated_label(message)
        if asked := own_case(message, message.id in self._fresh):
            self._flag(message, message.person_id, *asked)
        elif needs_content_check(message, self._tx.settings):
            self._flag(message, message.person_id, Level.AMBER, Cause.CONTENT)

    def _apply_harm(self, message: MessageFacts) -> None:
        for_writer, for_target = self._levels_of_harm(message)
        if is_only_hostile(message):
            self._apply_label(message)
        else:
            self._withdraw_outdated_label(message)
            level = gravest(for_writer, current_level(message))
            self._flag(message, message.person_id, level, Cause.HARMFUL)

        target = _target(message)
        _, flag = self._case_and_flag(message, message.person_id)
        if not target or for_target is None or not flag or flag.handled:
            return
        if not facts.was_erased(self._tx.session, target):
            self._flag(message, target, for_target, Cause.HARMED)

    def _may_rise(self, reply: HarmfulReply) -> bool:
        """Spares loading the cases of the many replies that are flagged as they should be."""
        if reply.writers_peak is None:
            return reply.message.may_open_case
        for_writer, for_target = self._levels_of_harm(reply.message)
        return is_graver(for_writer, reply.writers_peak) or (
            for_target is not None
            and not reply.handled
            and is_graver(for_target, reply.targets_peak)
        )

    def _levels_of_harm(self, reply: MessageFacts) -> tuple[Level, Level | None]:
        """For its writer's case, and for that of the person it answers."""
        target = _target(reply)
        has_open_case = target is not None and _is_open(self._tx.find((reply.thread_id, target)))
        if is_only_hostile(reply):  # it shows on an open case, but raises none and sends no alert
            return Level.AMBER, Level.AMBER if has_open_case else None
        in_crisis = self._is_in_crisis(target, reply.thread_id)
        return level_of_harmful_reply(in_crisis), level_for_the_harmed(in_crisis, has_open_case)

    def _withdraw_outdated_label(self, message: MessageFacts) -> None:
        if label_is_outdated(message):
            withdraw_label(self._tx.session, message.id)
            record(self._tx.session, self._tx.actor, "label.outdated", message_id=message.id)

    def _flag(self, message: MessageFacts, person_id: int, level: Level, cause: Cause) -> None:
        tx = self._tx
        is_fresh = message.id in self._fresh
        since = message.arrived_at if is_fresh and not message.revision else tx.now
        batch = RESCORE if self._rescore and not is_fresh else None
        request = FlagRequest(message, person_id, level, cause, since, batch)
        case, flag = self._case_and_flag(message, person_id)
        if flag and not flag.handled:
            note_concerns(flag, request)
        if not model_flags(request, flag, _is_open(case), tx.now):
            return
        if batch is None and tx.actor.id is None:
            is_edited = message.revision != (flag.revision if flag else 0)
            # A message whose own words are unchanged was raised by its thread's newest one.
            import_id = (
                message.import_id
                if is_fresh or is_edited
                else facts.newest_import(tx.session, message.thread_id)
            )
            request = replace(request, batch=import_batch(import_id))
        flag_message(tx, request)

    def _case_and_flag(
        self, message: MessageFacts, person_id: int
    ) -> tuple[CaseRow | None, FlagRow | None]:
        case = self._tx.case_for(message, person_id)
        return case, self._tx.flags(case).get(message.id) if case else None


def _set_level(
    tx: CaseTransaction, case: CaseRow, flag: FlagRow, level: Level, cause: Cause
) -> None:
    """Green deals with the message, and closes the case if nothing else waits on it."""
    if level == Level.GREEN and cause.about == About.LABEL and has_content_to_check(flag.concerns):
        flag.level, flag.cause = Level.AMBER, Cause.CONTENT  # a false alarm still needs its edit
        flag.concerns = [code for code in flag.concerns if has_content_to_check([code])]
    elif level == Level.GREEN:
        flag.handled = True
    else:
        flag.level, flag.peak, flag.cause = level, gravest(flag.peak, level), cause
    if holder_of(case, tx.now) is None:
        tx.attend(case)
    if not all(other.handled for other in tx.flags(case).values()):
        tx.update_level(case)
    elif _is_open(case):
        tx.close(case, LABELLED_GREEN)


def _label_is_of_other_words(message: MessageFacts) -> bool:
    return bool(message.triage_human) and message.labelled_revision != message.revision


def _cause_of(level: Level) -> Cause:
    return Cause.UNREAD if level == Level.UNREAD else Cause.TRIAGE


def _target(reply: MessageFacts) -> int | None:
    """The person it answers, unless that is its own writer."""
    return reply.answers if reply.answers != reply.person_id else None


def _is_in_crisis(session: Session, person_id: int | None, thread_id: int) -> bool:
    return gravest_level(session, person_id, thread_id) == Level.CRISIS


def _is_open(case: CaseRow | None) -> bool:
    return case is not None and case.state != State.CLOSED
