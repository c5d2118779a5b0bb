"""Which cases are on hold, so that their flagged words outlive the forum's own copy."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, or_, select, union, update
from sqlalchemy.orm import Session

from db.tables.accounts import AccountRow
from db.tables.cases import CaseRow, FlagRow, HoldExtensionRow, HoldRow, KeptWordingRow
from db.tables.forum import MessageRow


class HoldTimes(NamedTuple):
    now: datetime
    cutoff: datetime  # a hold that is counted from before this has ended


class HeldCase(NamedTuple):
    case_id: int
    person_id: int
    ground: str | None  # none where only an admin's extension holds it
    counted_from: datetime | None
    extended_until: datetime | None


def extension_runs(now: datetime) -> ColumnElement[bool]:
    return ~HoldExtensionRow.replaced & (HoldExtensionRow.until > now)


def is_extended(now: datetime) -> ColumnElement[bool]:
    """In a query on cases."""
    theirs = HoldExtensionRow.person_id == CaseRow.person_id
    return exists().where(theirs, extension_runs(now)).correlate(CaseRow)


def is_on_hold(times: HoldTimes) -> ColumnElement[bool]:
    """In a query on cases."""
    own = exists().where(HoldRow.case_id == CaseRow.id, _hold_runs(times)).correlate(CaseRow)
    return own | is_extended(times.now)


def on_hold_among(session: Session, case_ids: Collection[int], times: HoldTimes) -> set[int]:
    query = select(CaseRow.id).where(CaseRow.id.in_(case_ids), is_on_hold(times))
    return set(session.scalars(query))


def holds_of(session: Session, case_ids: Collection[int]) -> dict[int, HoldRow]:
    """By case, whether or not they have ended."""
    rows = session.scalars(select(HoldRow).where(HoldRow.case_id.in_(case_ids)))
    return {row.case_id: row for row in rows}


def held_cases(session: Session, person_id: int, times: HoldTimes) -> list[HeldCase]:
    """Those on hold that are the person's own, or are about words of theirs, and have words."""
    theirs = union(
        select(CaseRow.id).where(CaseRow.person_id == person_id),
        select(FlagRow.case_id).join(MessageRow).where(MessageRow.person_id == person_id),
    )
    has_words = or_(
        exists().where(KeptWordingRow.case_id == CaseRow.id),
        exists().where(
            FlagRow.case_id == CaseRow.id, MessageRow.id == FlagRow.message_id, MessageRow.has_text
        ),
    )
    extended = (HoldExtensionRow.person_id == CaseRow.person_id) & extension_runs(times.now)
    rows = session.execute(
        select(CaseRow.id, CaseRow.person_id, HoldRow.ground, HoldRow.counted_from)
        .add_columns(HoldExtensionRow.until)
        .outerjoin_from(CaseRow, HoldRow, (HoldRow.case_id == CaseRow.id) & _hold_runs(times))
        .outerjoin(HoldExtensionRow, extended)
        .where(CaseRow.id.in_(theirs), is_on_hold(times), has_words | is_extended(times.now))
        .order_by(CaseRow.id, HoldExtensionRow.until)
    )
    # Two members who turn out to be one may each have had an extension. The later counts.
    return list({row[0]: HeldCase(*row) for row in rows}.values())


def extensions_of(session: Session, person_id: int) -> Sequence[tuple[HoldExtensionRow, str]]:
    """Oldest first, each with the admin's name."""
    query = select(HoldExtensionRow, AccountRow.name).join(AccountRow)
    theirs = query.where(HoldExtensionRow.person_id == person_id)
    return session.execute(theirs.order_by(HoldExtensionRow.id)).all()


def has_extension(session: Session, person_id: int, now: datetime) -> bool:
    theirs = HoldExtensionRow.person_id == person_id
    return bool(session.scalar(select(exists().where(theirs, extension_runs(now)))))


def replace_extensions(session: Session, new: HoldExtensionRow) -> None:
    earlier = update(HoldExtensionRow).where(HoldExtensionRow.person_id == new.person_id)
    session.execute(earlier.values(replaced=True))
    session.add(new)


def _hold_runs(times: HoldTimes) -> ColumnElement[bool]:
    return HoldRow.counted_from.is_(None) | (HoldRow.counted_from > times.cutoff)
