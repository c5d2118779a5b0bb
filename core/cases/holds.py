"""Holds: the flagged words of the gravest cases outlive edits, deletion and the retention period.

A crisis, an escalated case and a child-safety case are on hold while they are open, and for the
forum's period afterwards. An admin's extension covers every case of one member.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import Field
from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.cases.reasons import CHILD_SAFETY
from core.errors import CaseError
from core.store import Store
from core.stored_settings import StoredSettings
from core.typed_input import check_future, typed_text
from db.cases import holds, rows
from db.cases.holds import HoldTimes
from db.cases.wordings import kept_wordings
from db.tables.cases import (
    CaseRow,
    FlagRow,
    HoldExtensionRow,
    HoldRow,
    KeptWordingRow,
    Level,
    State,
)

LONGEST_HOLD = timedelta(days=3653)


class HoldSettings(StoredSettings):
    key = "holds"

    days: int = Field(
        default=90,
        ge=0,
        le=LONGEST_HOLD.days,
        title="Days that a hold lasts",
        description="Counted from when the case closed, or from a later edit or deletion.",
    )


class Ground(StrEnum):
    """Why a case is on hold. The codes are stored."""

    CRISIS = "crisis"
    CHILD_SAFETY = "child_safety"
    ESCALATED = "escalated"


@dataclass(frozen=True, slots=True)
class Hold:
    case_id: int
    person_id: int  # whose case it is
    ground: Ground | None  # none where only an admin's extension holds it
    until: datetime | None  # none while the case is open
    extended_until: datetime | None

    @property
    def why(self) -> str:
        reasons = (self.ground, self.extended_until and "extended by an admin")
        return ", ".join(reason.replace("_", " ") for reason in reasons if reason)


@dataclass(frozen=True, slots=True)
class Extension:
    by: str
    at: datetime
    until: datetime
    reason: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class MemberHolds:
    holds: Sequence[Hold]  # in force
    extensions: Sequence[Extension]  # oldest first; each replaces the one before
    days: int


def ground_for_hold(case: CaseRow, flags: Iterable[FlagRow]) -> Ground | None:
    if case.level == Level.CRISIS:
        return Ground.CRISIS
    if any(flag.cause in CHILD_SAFETY for flag in flags):
        return Ground.CHILD_SAFETY
    return Ground.ESCALATED if case.escalated else None


def follow_cases(
    session: Session, cases: Mapping[CaseRow, Iterable[FlagRow]], now: datetime
) -> None:
    """For cases that have just changed. No decision lifts a hold: it only starts its period."""
    known = holds.holds_of(session, [case.id for case in cases]) if cases else {}
    for case, flags in cases.items():
        hold = known.get(case.id)
        if ground := ground_for_hold(case, flags):
            hold = known[case.id] = hold or _place(session, case.id, ground, case.closed_at)
            hold.ground = ground
            if case.state != State.CLOSED:
                hold.counted_from = None
            else:
                hold.counted_from = max(filter(None, [hold.counted_from, case.closed_at]))
        elif hold and hold.counted_from is None:
            hold.counted_from = now
    for case in cases:
        if case.merged_into and (hold := known.get(case.id)):
            restart_period(session, case.merged_into, now, Ground(hold.ground))


def restart_period(
    session: Session, case_id: int, now: datetime, ground: Ground | None = None
) -> None:
    """Count a case's hold from now. With a `ground`, a case that has none gets one."""
    hold = session.get(HoldRow, case_id)
    if hold is None and ground:
        _place(session, case_id, ground, now)
    elif hold and hold.counted_from and (ground or hold.counted_from > hold_times(session).cutoff):
        hold.counted_from = now


def hold_times(session: Session) -> HoldTimes:
    now = clock.now()
    return HoldTimes(now, now - timedelta(days=HoldSettings.load(session).days))


def readable_wordings(session: Session, case_ids: Collection[int]) -> Sequence[KeptWordingRow]:
    """The edited or deleted words of these cases that moderators may read, the gravest first."""
    return kept_wordings(session, case_ids, hold_times(session))


def member_holds(session: Session, person_id: int) -> MemberHolds:
    times = hold_times(session)
    period = times.now - times.cutoff
    in_force = []
    for row in holds.held_cases(session, person_id, times):
        is_open_ended = row.ground is not None and row.counted_from is None
        ends = (row.counted_from and row.counted_from + period, row.extended_until)
        until = None if is_open_ended else max(filter(None, ends))
        ground = Ground(row.ground) if row.ground else None
        in_force.append(Hold(row.case_id, row.person_id, ground, until, row.extended_until))
    extensions = [
        Extension(name, row.at, row.until, row.reason)
        for row, name in holds.extensions_of(session, person_id)
    ]
    return MemberHolds(in_force, extensions, period.days)


def get_holds(store: Store, actor: Actor, person_id: int) -> MemberHolds:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return member_holds(session, person_id)


def extend_hold(store: Store, actor: Actor, person_id: int, until: datetime, reason: str) -> None:
    """Hold every case of the member until then. It replaces any earlier extension."""
    require(store, actor, Permission.EXTEND_HOLD)
    reason, now = typed_text(reason, "The reason"), clock.now()
    check_future(until, now, LONGEST_HOLD, "A hold")
    if actor.id is None:
        raise CaseError("Only someone with an account can extend a hold.")
    with store.write() as session:
        if not rows.cases_of(session, person_id):
            raise CaseError("This member has no case, so there are no flagged words to hold.")
        latest = [(row.until, row.reason) for row, _ in holds.extensions_of(session, person_id)]
        if latest[-1:] == [(until, reason)]:  # the same press again
            return
        new = HoldExtensionRow(
            person_id=person_id, account_id=actor.id, at=now, until=until, reason=reason
        )
        holds.replace_extensions(session, new)
        code = until.isoformat(timespec="minutes")
        record(session, actor, "hold.extend", person_id=person_id, until=code)


def _place(
    session: Session, case_id: int, ground: Ground, counted_from: datetime | None
) -> HoldRow:
    hold = HoldRow(case_id=case_id, ground=ground, counted_from=counted_from)
    session.add(hold)
    return hold
