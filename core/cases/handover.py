"""Passing a shift on. Nothing leaves the outgoing moderator until someone has accepted it."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.accounts.people import colleagues
from core.cases.actions import hold
from core.cases.decisions import account_of, case_transaction
from core.cases.queue import summarise
from core.cases.transaction import holder_of
from core.cases.views import Handover, Shift
from core.errors import CaseChanged, CaseError
from core.store import Store
from core.typed_input import typed_text
from db.cases import listing, rows
from db.tables.cases import HandoverRow

NEXT_SHIFT = timedelta(hours=12)
_LONGEST_LIST = 100


def get_shift(store: Store, actor: Actor) -> Shift:
    require(store, actor, Permission.WORK_CASES)
    now = clock.now()
    with store.read() as session:
        urgent = listing.urgent_cases(session, _LONGEST_LIST + 1)
        planned = listing.follow_ups(session, _LONGEST_LIST + 1)
        follow_ups = summarise(session, planned[:_LONGEST_LIST], now)
        soon = sum((row.follow_up_at or now) <= now + NEXT_SHIFT for row in follow_ups)
        handovers = _handovers(session, accepted_since=now - timedelta(days=1))
        return Shift(
            urgent=summarise(session, urgent[:_LONGEST_LIST], now),
            follow_ups=follow_ups[:soon],
            later_follow_ups=follow_ups[soon:],
            more=max(len(urgent), len(planned)) > _LONGEST_LIST,
            waiting=tuple(handover for handover in handovers if not handover.accepted_at),
            accepted=tuple(handover for handover in handovers if handover.accepted_at)[:5],
        )


def waiting_handovers(store: Store, actor: Actor) -> tuple[Handover, ...]:
    """The offers alone: cheap enough to ask for at each refresh of the queue."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return tuple(each for each in _handovers(session, clock.now()) if not each.accepted_at)


def offer_handover(store: Store, actor: Actor, note: str = "", taker_id: int | None = None) -> int:
    """Offer the shift to one colleague, or to anyone. It replaces one's earlier offer."""
    require(store, actor, Permission.WORK_CASES)
    giver_id = account_of(actor)
    note = typed_text(note, "The note", required=False)
    others = {colleague.id for colleague in colleagues(store, actor)} - {giver_id}
    if taker_id is not None and taker_id not in others:
        raise CaseError("Hand over to another moderator or admin.")
    with store.write() as session:
        if earlier := rows.waiting_handover(session, giver_id):
            session.delete(earlier)
        handover = HandoverRow(
            giver_id=giver_id, taker_id=taker_id, note=note, offered_at=clock.now()
        )
        session.add(handover)
        session.flush()
        record(session, actor, "handover.offer", handover=handover.id, to=taker_id)
    return handover.id


def accept_handover(store: Store, actor: Actor, handover_id: int) -> None:
    """Take on the giver's cases and notices. Anyone may, as the one who was asked may not come."""
    require(store, actor, Permission.WORK_CASES)
    taker_id = account_of(actor)
    with case_transaction(store, actor) as tx:
        handover = _waiting(tx.session, handover_id)
        if handover.giver_id == taker_id:
            raise CaseError("Someone else has to accept your hand-over.")
        handover.taker_id, handover.accepted_at = taker_id, tx.now
        cases = rows.cases_left_with(tx.session, handover.giver_id, handover.offered_at)
        tx.track(cases)
        for case in cases:
            tx.change(case, "case.hand_over", handover=handover.id)
            # A claim that ran out while the offer waited is passed on all the same.
            if holder_of(case, handover.offered_at):
                hold(tx, case)
            case.holder_id = taker_id
        rows.pass_notices(tx.session, handover.giver_id, taker_id)
        record(tx.session, actor, "handover.accept", handover=handover.id, cases=len(cases))


def withdraw_handover(store: Store, actor: Actor, handover_id: int) -> None:
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        handover = _waiting(session, handover_id)
        if handover.giver_id != actor.id:
            raise CaseError("Only the moderator who offered a hand-over can withdraw it.")
        session.delete(handover)
        record(session, actor, "handover.withdraw", handover=handover_id)


def _handovers(session: Session, accepted_since: datetime) -> list[Handover]:
    return [
        Handover(
            row.id,
            row.giver_id,
            giver,
            row.taker_id,
            taker,
            row.note,
            row.offered_at,
            row.accepted_at,
        )
        for row, giver, taker in rows.handovers(session, accepted_since)
    ]


def _waiting(session: Session, handover_id: int) -> HandoverRow:
    handover = session.get(HandoverRow, handover_id)
    if handover is None:
        raise CaseChanged("This hand-over has been withdrawn or replaced.")
    if handover.accepted_at:
        taker = rows.account_name(session, handover.taker_id)
        raise CaseChanged(f"{taker} has already accepted this hand-over.")
    return handover
