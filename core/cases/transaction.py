"""The cases that one transaction works on. Every change to a case goes through here."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, TypedDict

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor
from core.accounts.audit import record
from core.cases import ranking
from core.cases.holds import follow_cases
from core.cases.recent_risk import cases_to_hurry, note_recent_risk
from core.cases.settings import QueueSettings
from core.cases.views import CaseVersion
from core.errors import CaseChanged, NotFoundError
from core.levels import is_urgent
from db.cases import rows
from db.cases.exchanges import exchanges
from db.cases.facts import MessageFacts, forecast_changes
from db.cases.rows import CaseKey
from db.cases.wordings import release_wordings
from db.reporting.counts import keep_first_closing
from db.statements import Values
from db.tables.base import Base, UTCDateTime
from db.tables.cases import CaseRow, Episode, FlagRow, Level, NoticeRow, PastEpisodeRow, State

# Outcomes that are not chosen from the forum's list.
LABELLED_GREEN = "Labelled green"
MERGED = "Joined another case"

_PAST_TENSES = {
    "case.claim": "claimed",
    "case.release": "released",
    "case.resolve": "resolved",
    "case.bulk_close": "closed",
    "case.label": "labelled",
    "case.snooze": "snoozed",
    "case.escalate": "escalated",
    "case.note": "added a note to",
    "case.reopen": "reopened",
}


class CaseSnapshot(TypedDict):
    """A case and its flags as JSON, so that a decision can be undone."""

    case: Values
    flags: list[Values]


class LabelSnapshot(TypedDict):
    message_id: int
    task: str
    decision: Values | None  # the label that it had before


class CaseTransaction:
    """Loads cases and flags in batches, steps each changed case's version once, and reranks."""

    def __init__(self, session: Session, actor: Actor) -> None:
        self.session = session
        self.actor = actor
        self.now = clock.now()
        self.before: dict[int, CaseSnapshot] = {}  # by id, the changed cases as they were
        self._cases: dict[int, CaseRow] = {}
        self._by_key: dict[CaseKey, CaseRow | None] = {}
        self._flags: dict[int, dict[int, FlagRow]] = {}
        self._left_behind: dict[int, list[CaseRow]] = {}  # by the id of a message that has moved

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
        self.track(found)
        return found

    def find(self, key: CaseKey) -> CaseRow | None:
        self.preload({key})
        return self._by_key[key]

    def preload(self, keys: Collection[CaseKey]) -> None:
        if wanted := set(keys) - self._by_key.keys():
            self._by_key.update(dict.fromkeys(wanted))
            self.track(rows.cases_at(self.session, wanted))

    def case_for(self, message: MessageFacts, person_id: int) -> CaseRow | None:
        """The person's case in the message's thread, or the one that flagged it before it moved."""
        self.preload_moved([message.id])
        here = self.find((message.thread_id, person_id))
        if here and message.id in self.flags(here):
            return here
        return next((c for c in self._left_behind[message.id] if c.person_id == person_id), here)

    def preload_moved(self, message_ids: Collection[int]) -> None:
        if wanted := set(message_ids) - self._left_behind.keys():
            self._left_behind.update({id_: [] for id_ in wanted})
            for message_id, case in rows.cases_of_moved(self.session, wanted):
                self._left_behind[message_id].append(case)
                self.track([case])

    def track(self, cases: Iterable[CaseRow]) -> None:
        """Include cases that were loaded elsewhere."""
        new = {case.id: case for case in cases if case.id not in self._cases}
        self._cases.update(new)
        for case in new.values():
            self._flags[case.id] = {}
            if case.thread_id is not None:
                self._by_key[case.thread_id, case.person_id] = case
        for flag in rows.flags_of_cases(self.session, new) if new else ():
            self._flags[flag.case_id][flag.message_id] = flag

    def flags(self, case: CaseRow) -> dict[int, FlagRow]:
        """By message id."""
        return self._flags[case.id]

    def create(self, key: CaseKey, message_id: int, community: str | None) -> CaseRow:
        """A new case, closed until a flag opens it."""
        case = CaseRow(
            version=0,
            thread_id=key[0],
            person_id=key[1],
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
        self._cases[case.id] = self._by_key[key] = case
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
            flags = [values_of(flag) for flag in self.flags(case).values()]
            self.before[case.id] = {"case": values_of(case), "flags": flags}
            case.version += 1
        case.last_action = signature(action, details)
        case.last_actor_id = self.actor.id

    def is_repeat(self, case: CaseRow, seen: CaseVersion, signed: str) -> bool:
        """Whether this very press has already arrived."""
        last = (case.version - 1, case.last_actor_id, case.last_action)
        return last == (seen.version, self.actor.id, signed)

    def check_seen(self, case: CaseRow, seen: CaseVersion) -> None:
        if case.version == seen.version and case.merged_into is None:
            return
        by_another = case.last_actor_id != self.actor.id
        if other := by_another and rows.account_name(self.session, case.last_actor_id):
            verb = _PAST_TENSES.get(last_action(case), "changed")
            raise CaseChanged(f"{other} {verb} case {case.id} first, so nothing was done.")
        raise CaseChanged(
            f"Case {case.id} has changed since it was shown, so nothing was done. Look at it again."
        )

    def is_free(self, case: CaseRow) -> bool:
        return holder_of(case, self.now) in (None, self.actor.id)

    def check_free(self, case: CaseRow) -> None:
        if not self.is_free(case):
            holder = rows.account_name(self.session, case.holder_id)
            raise CaseChanged(f"{holder} holds case {case.id}. Take it over to act on it.")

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

    def update_level(self, case: CaseRow) -> None:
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
            rows.leave_notice(self.session, notice)

    def finish(self, going: Collection[int] = ()) -> None:
        """Rerank every case that was loaded, as if the messages `going` were gone. Call last."""
        self.track(cases_to_hurry(self.session, self._cases.values(), self.now))
        cases = {
            (case.thread_id, case.person_id): case
            for case in self._cases.values()
            if case.thread_id is not None
        }
        if not cases:
            return
        settings = self.settings
        exchange = exchanges(self.session, cases, ranking.reply_filter(settings, going))
        changes = forecast_changes(self.session, {thread for thread, _ in cases})
        note_recent_risk(self.session, cases.values())
        for key, case in cases.items():
            flags = list(self.flags(case).values())
            ranking.rank(case, flags, exchange[key], changes.get(key, 0.0), settings)
        changed = [self._cases[case_id] for case_id in self.before]
        follow_cases(self.session, {case: self.flags(case).values() for case in changed}, self.now)
        self.session.flush()
        if calm := [case.id for case in changed if not is_open_and_urgent(case)]:
            release_wordings(self.session, calm, self.now)


def signature(action: str, details: dict[str, Any]) -> str:
    return " ".join([action, *map(str, details.values())])


def last_action(case: CaseRow) -> str:
    """Without the details that `signature` adds."""
    return (case.last_action or "").partition(" ")[0]


def holder_of(case: CaseRow, now: datetime) -> int | None:
    """Who has a claim on it that has not run out."""
    return case.holder_id if case.claimed_until and case.claimed_until > now else None


def is_open_and_urgent(case: CaseRow) -> bool:
    return case.state != State.CLOSED and is_urgent(case.level)


def values_of(row: Base) -> Values:
    """The row as JSON, by column name, which unlike an attribute's never changes."""
    values = {column.name: getattr(row, key) for key, column in row.__mapper__.columns.items()}
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in values.items()
    }


def put_back(row: Base, values: Values) -> None:
    for key, column in row.__mapper__.columns.items():
        if column.name in values:
            value = values[column.name]
            is_time = value is not None and isinstance(column.type, UTCDateTime)
            setattr(row, key, datetime.fromisoformat(value) if is_time else value)
