"""The rules that turn labels into cases."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial

from sqlalchemy.orm import Session

from core.alerts.outbox import RESCORE, import_batch
from core.audit.trail import record
from core.cases.desk import Desk
from core.cases.flagging import Concern, flag_message, is_news
from core.cases.levels import gravest, is_graver, level_of
from db.cases import facts
from db.cases.decisions import withdraw_label
from db.cases.facts import MessageFacts
from db.cases.tables import Cause, Level, State

# A new model reads the whole store again. It opens cases only for what may still be going on.
RESCORE_REACH = timedelta(days=7)


def review(
    desk: Desk, message_ids: Collection[int], fresh: Collection[int] = (), rescore: bool = False
) -> None:
    """Bring cases in line with these messages' labels. `fresh` ones have their first label.

    Reviewing a message again changes nothing unless its words, scores or context have changed.
    """
    messages = facts.facts_for_cases(desk.session, message_ids)
    if not messages:
        return
    # A harmful reply's level depends on the person it answers, whose news may come later.
    harmful = facts.harmful_replies(desk.session, messages)
    desk.fetch(
        {
            (message.thread_id, person)
            for message in (*messages, *harmful)
            for person in (message.person_id, message.answers, message.thread_author_id)
            if person is not None
        }
    )
    rules = _Rules(desk, set(fresh), rescore)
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
    def __init__(self, desk: Desk, fresh: set[int], rescore: bool) -> None:
        self.desk = desk
        self.fresh = fresh
        self.rescore = rescore
        self._gravest_level = cache(partial(facts.gravest_level, desk.session))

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

        writers_case = self.desk.at((message.thread_id, message.person_id))
        flag = writers_case and self.desk.flags(writers_case).get(message.id)
        if target is None or not flag or flag.handled:
            return
        their_case = self.desk.at((message.thread_id, target))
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
            withdraw_label(self.desk.session, message.id)
            record(self.desk.session, self.desk.actor, "label.outdated", message_id=message.id)
        return level

    def _raise(self, message: MessageFacts, person_id: int, level: Level, cause: Cause) -> None:
        desk = self.desk
        fresh = message.id in self.fresh
        rescore = self.rescore and not fresh
        concern = Concern(
            message,
            person_id,
            level,
            cause,
            since=message.arrived_at if fresh and not message.revision else desk.now,
            batch=RESCORE if rescore else None,
        )
        case = desk.at((message.thread_id, person_id))
        flag = case and desk.flags(case).get(message.id)
        if flag and not is_news(concern, flag):
            return
        if not flag and not message.may_open_case:
            return
        is_open = case is not None and case.state != State.CLOSED
        if rescore and not is_open and message.arrived_at < desk.now - RESCORE_REACH:
            return
        if not rescore and desk.actor.id is None:
            edited = message.revision != (flag.revision if flag else 0)
            # A message whose own words are unchanged was raised by its thread's newest one.
            import_id = (
                message.import_id
                if fresh or edited
                else facts.newest_import(desk.session, message.thread_id)
            )
            concern = replace(concern, batch=import_batch(import_id))
        flag_message(desk, concern)
