"""Rows as JSON and back, so that a decision can be undone.

The cases that one transaction works on. Every change to a case goes through here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor
from core.accounts.audit import record
from core.cases import ranking
from core.cases.settings import QueueSettings
from core.errors import NotFoundError
from core.levels import is_urgent
from db.cases import rows
from db.cases.exchanges import RankedMessage, exchanges
from db.cases.facts import forecast_changes
from db.cases.rows import leave_notice
from db.cases.wordings import release_wordings
from db.reporting.counts import keep_first_closing
from db.tables.base import Base, UTCDateTime
from db.tables.cases import CaseRow, Episode, FlagRow, Level, NoticeRow, PastEpisodeRow, State


def take(case: CaseRow, flags: Iterable[FlagRow]) -> dict[str, Any]:
    return {"case": values_of(case), "flags": [values_of(flag) for flag in flags]}


def values_of(row: Base) -> dict[str, Any]:
    """By column name, which unlike an attribute's never changes."""
    values = {column.name: getattr(row, key) for key, column in row.__mapper__.columns.items()}
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in values.items()
    }


def put_back(row: Base, values: dict[str, Any]) -> None:
    for key, column in row.__mapper__.columns.items():
        if column.name in values:
            value = values[column.name]
            is_time = value is not None and isinstance(column.type, UTCDateTime)
            setattr(row, key, datetime.fromisoformat(value) if is_time else value)


CaseKey = tuple[int, int]  # a thread and a person

# Outcomes that are not chosen from the forum's list.
LABELLED_GREEN = "Labelled green"
UNDONE = "Opened by mistake"
MERGED = "Joined another case"


class CaseTransaction:
    """Loads cases and flags in batches, steps each changed case's version once, and reranks."""

    def __init__(self, session: Session, actor: Actor) -> None:
        self.session = session
        self.actor = actor
        self.now = clock.now()
        self.before: dict[int, dict[str, Any]] = {}  # by id, the changed cases as they were
        self._cases: dict[int, CaseRow] = {}
        self._places: dict[CaseKey, CaseRow | None] = {}
        self._flags: dict[int, dict[int, FlagRow]] = {}

    @cached_property
    def settings(self) -> QueueSettings:
        return QueueSettings.load(self.session)

    def case(self, case_id: int) -> CaseRow:
        for case in self.cases([case_id]):
            return case
        raise NotFoundError(f"There is no case {case_id}.")

    def surviving(self, case_id: int) -> CaseRow:
        """The case, or the one that it has joined."""
        case = self.case(case_id)
        return self.surviving(case.merged_into) if case.merged_into else case

    def cases(self, case_ids: Collection[int]) -> Sequence[CaseRow]:
        found = rows.cases_by_id(self.session, case_ids)
        self.take_up(found)
        return found

    def at(self, place: CaseKey) -> CaseRow | None:
        self.fetch({place})
        return self._places[place]

    def fetch(self, places: Collection[CaseKey]) -> None:
        if wanted := set(places) - self._places.keys():
            self._places.update(dict.fromkeys(wanted))
            self.take_up(rows.cases_at(self.session, wanted))

    def take_up(self, cases: Iterable[CaseRow]) -> None:
        new = {case.id: case for case in cases if case.id not in self._cases}
        self._cases.update(new)
        for case in new.values():
            self._flags[case.id] = {}
            if case.thread_id is not None:
                self._places[case.thread_id, case.person_id] = case
        for flag in rows.flags_of_cases(self.session, new) if new else ():
            self._flags[flag.case_id][flag.message_id] = flag

    def flags(self, case: CaseRow) -> dict[int, FlagRow]:
        """By message id."""
        return self._flags[case.id]

    def begin(self, place: CaseKey, message_id: int, community: str | None) -> CaseRow:
        """A new case, closed until a flag opens it."""
        case = CaseRow(
            version=0,
            thread_id=place[0],
            person_id=place[1],
            community=community,
            message_id=message_id,
            state=State.CLOSED,
            level=Level.AMBER,
            since=self.now,
            deadline=self.now,
            queued_at=self.now,
            rank_time=self.now,
        )
        self.session.add(case)
        self.session.flush()
        self._cases[case.id] = self._places[place] = case
        self._flags[case.id] = {}
        return case

    def change(self, case: CaseRow, action: str, **details: Any) -> None:
        """Call before changing a case: earlier displays of it go stale, and the trail is kept."""
        if case.id not in self.before:
            self.sign(case, action, **details)
        record(self.session, self.actor, action, case_id=case.id, **details)

    def sign(self, case: CaseRow, action: str, **details: Any) -> None:
        """Name the action by which a repeated press is recognised."""
        if case.id not in self.before:
            self.before[case.id] = take(case, self.flags(case).values())
            case.version += 1
        case.last_action = signature(action, details)
        case.last_actor_id = self.actor.id

    def start_episode(self, case: CaseRow) -> None:
        if case.episode:
            figures = {name: getattr(case, name) for name in Episode.__annotations__}
            self.session.merge(PastEpisodeRow(case_id=case.id, episode=case.episode, **figures))
        case.episode += 1
        case.closed_at = case.outcome = case.change = case.staff_reply_seconds = None
        case.answered = case.escalated = False
        self.restart_clock(case)

    def restart_clock(self, case: CaseRow) -> None:
        case.first_claimed_at = self.now if holder_of(case, self.now) else None
        case.overdue_alerted = False

    def relevel(self, case: CaseRow) -> None:
        ranking.take_level(case, list(self.flags(case).values()), self.settings)

    def attend(self, case: CaseRow) -> None:
        """The actor is dealing with it, with a claim or without."""
        case.first_claimed_at = case.first_claimed_at or self.now
        if self.actor.id is not None:
            case.holder_id = self.actor.id

    def close(self, case: CaseRow, outcome: str) -> None:
        for flag in self.flags(case).values():
            flag.handled = True
        case.state = State.CLOSED
        case.closed_at = self.now
        case.outcome = outcome
        case.claimed_until = case.snoozed_until = None
        keep_first_closing(self.session, case.id, outcome, self.now)

    def tell_holder(self, case: CaseRow, kind: str) -> None:
        if case.holder_id not in (None, self.actor.id):
            notice = NoticeRow(account_id=case.holder_id, case_id=case.id, kind=kind, at=self.now)
            leave_notice(self.session, notice)

    def settle(self, going: Collection[int] = ()) -> None:
        """Rerank every case that was taken up, as if the messages `going` were gone. Call last."""
        places = {
            (case.thread_id, case.person_id): case
            for case in self._cases.values()
            if case.thread_id is not None
        }
        if not places:
            return
        turns: defaultdict[tuple[int, int | None], list[RankedMessage]] = defaultdict(list)
        for turn in exchanges(self.session, places, ranking.notable(self.settings, going)):
            if turn.id in going:
                turn = turn._replace(help=None, has_text=False)
            for person in {turn.person_id, turn.answers}:
                turns[turn.thread_id, person].append(turn)
        changes = forecast_changes(self.session, {thread for thread, _ in places})
        for place, case in places.items():
            flags = list(self.flags(case).values())
            ranking.rank(case, flags, turns[place], changes.get(place, 0.0), self.settings)
        changed = (self._cases[case_id] for case_id in self.before)
        self.session.flush()
        if calm := [case.id for case in changed if not is_open_and_urgent(case)]:
            release_wordings(self.session, calm, self.now)


def signature(action: str, details: dict[str, Any]) -> str:
    return " ".join([action, *map(str, details.values())])


def holder_of(case: CaseRow, now: datetime) -> int | None:
    """Who has a claim on it that has not run out."""
    return case.holder_id if case.claimed_until and case.claimed_until > now else None


def is_open_and_urgent(case: CaseRow) -> bool:
    return case.state != State.CLOSED and is_urgent(case.level)
