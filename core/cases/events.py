"""What importing and scoring tell the cases, inside their own transactions."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import SYSTEM
from core.accounts.audit import record
from core.cases.alerts.outbox import import_batch
from core.cases.children.rules import review_scored, review_wording
from core.cases.decisions import UNDO_WITHIN
from core.cases.flags import flag_other_wording
from core.cases.holds import hold_times, restart_period
from core.cases.rules import concern_of_wording, review
from core.cases.transaction import MERGED, CaseTransaction
from core.levels import gravest, is_graver, is_urgent
from core.store import Store
from db.cases import children, rows
from db.cases.facts import facts_for_cases, message_facts
from db.cases.holds import holds_of, on_hold_among
from db.cases.rows import cases_of, flagging_as_theirs
from db.cases.wordings import (
    KEEPING_LEVELS,
    ScoredWording,
    drop_released,
    keep_wording,
    present_wording,
)
from db.engine import empty_log
from db.reporting.counts import tally
from db.reporting.overview import add_to_sample
from db.statements import Values
from db.tables.cases import CaseRow, FlagRow, State
from db.tables.forum import Aside, MessageRow, OtherWordingRow

# For this long after closing an urgent case, its last holder hears of edits and deletions.
_NOTICES_AFTER_CLOSING = timedelta(days=7)


def on_scored(session: Session, message_ids: Collection[int], *, rescore: bool = False) -> None:
    """Call once the messages' scores and current labels are written."""
    tx = CaseTransaction(session, SYSTEM)
    fresh = tally(session, message_ids)
    review(tx, message_ids, fresh, rescore)
    review_scored(tx, message_ids, rescore)
    tx.finish()
    sample_for_spot_checks(session, fresh, tx.settings.spot_check_percent, tx.now)


def before_change(
    session: Session,
    edited_ids: Collection[int],
    deleted_ids: Collection[int],
    gone: str = "deleted",
) -> None:
    """Call while the old words and their scores are still in the store."""
    changes = dict.fromkeys(edited_ids, "edited") | dict.fromkeys(deleted_ids, gone)
    if not changes:
        return
    tx = CaseTransaction(session, SYSTEM)
    touched = rows.cases_touched_by(session, changes)
    tx.track(case for case, _ in touched)
    case_ids = {case.id for case, _ in touched}
    on_hold = on_hold_among(session, case_ids, hold_times(session)) if touched else set()
    for case, message_id in touched:
        change = changes[message_id]
        flag = tx.flags(case).get(message_id)
        closed_long_ago = (
            case.closed_at is not None and case.closed_at < tx.now - _NOTICES_AFTER_CLOSING
        )
        is_news = not closed_long_ago and (is_urgent(case.level) or (flag and not flag.handled))
        is_held = flag is not None and case.id in on_hold
        if not (is_news or is_held):
            continue
        tx.change(case, f"message.{change}", message_id=message_id)
        if flag:
            if is_held or _needs_the_words(case, flag, tx.now):
                _keep_present_wording(tx, flag)
            flag.change = change
        if is_held and change in (Aside.EDITED, Aside.DELETED):
            restart_period(session, case.id, tx.now)
        if is_news and is_urgent(case.level):
            case.change = change
            tx.tell_holder(case, change)
    # A reply that is taken down has answered nobody.
    replies = facts_for_cases(session, deleted_ids) if deleted_ids else ()
    tx.preload({(reply.thread_id, reply.answers) for reply in replies if reply.answers})
    tx.finish(going=set(deleted_ids))


def on_wording_scored(session: Session, wording: OtherWordingRow, score: Values) -> None:
    """For words that their message does not show. Grave ones open a case, which keeps them."""
    tx = CaseTransaction(session, SYSTEM)
    message = message_facts(session, wording.message_id)
    if message is None:
        return
    as_worded = message._replace(
        person_id=wording.person_id or message.person_id,
        triage=score["triage"],
        reply=score["reply"],
        concerns=score["concerns"],
        harms=score["harms"],
        marks=score["marks"],
        reasons=score["reasons"],
    )
    batch = import_batch(wording.import_id)
    concerns = [concern_of_wording(session, as_worded, wording.arrived_at, batch)]
    if score["child_cues"]:
        concerns += review_wording(tx, as_worded, score["child_cues"], batch)
    for concern in filter(None, concerns if wording.may_open_case else ()):
        flag = flag_other_wording(tx, concern)
        flag.change = "deleted" if wording.why == Aside.DELETED else flag.change or "edited"
        words = ScoredWording.of(wording.title, wording.body, score)
        keep_wording(session, flag.case_id, message.id, words, wording.arrived_at)
    tx.finish()


def on_moved(session: Session, message_ids: Collection[int]) -> None:
    """Call after messages have moved to another thread, before the emptied one is removed."""
    tx = CaseTransaction(session, SYSTEM)
    for case, thread_id in rows.cases_left_behind(session, message_ids).items():
        _relocate(tx, case, thread_id, case.person_id)
    tx.finish()


def on_reassigned(session: Session, former_writers: Mapping[int, int]) -> None:
    """Call after these messages have been given to other writers."""
    tx = CaseTransaction(session, SYSTEM)
    for case, person_id in flagging_as_theirs(session, former_writers).items():
        if case.thread_id is not None:
            _relocate(tx, case, case.thread_id, person_id)
    tx.finish()


def on_people_merged(session: Session, old_id: int, new_id: int) -> None:
    """Call when two names turn out to be one member's, after the messages have been reassigned."""
    tx = CaseTransaction(session, SYSTEM)
    for case in cases_of(session, old_id):
        if case.thread_id is not None:
            _relocate(tx, case, case.thread_id, new_id)
        case.person_id = new_id
    children.pass_on(session, old_id, new_id)
    tx.finish()


def sample_for_spot_checks(
    session: Session, message_ids: Collection[int], percent: float, now: datetime
) -> None:
    """Choose messages for a person to check. The draw looks at the id alone, to be fair."""
    if drawn := [id_ for id_ in message_ids if _lot(id_) < percent / 100]:
        add_to_sample(session, drawn, now)


def drop_unneeded_wordings(store: Store) -> None:
    """Erase the words of cases whose closing or lowering can no longer be undone.

    Those of a case on hold wait for its end.
    """
    with store.write() as session:
        dropped = drop_released(session, clock.now() - UNDO_WITHIN, hold_times(session))
        for case_id in sorted(holds_of(session, dropped)):
            record(session, SYSTEM, "hold.end", case_id=case_id)
    if dropped and store.engine.dialect.name == "sqlite":
        empty_log(store.engine)


def _lot(message_id: int) -> float:
    return int.from_bytes(hashlib.sha256(str(message_id).encode()).digest()[:4]) / 2**32


def _needs_the_words(case: CaseRow, flag: FlagRow, now: datetime) -> bool:
    if case.level not in KEEPING_LEVELS:
        return False
    if case.closed_at is None:
        return not flag.handled
    # A moderator may resolve the case, take the post down, and then think again.
    return flag.episode == case.episode and now - case.closed_at < UNDO_WITHIN


def _keep_present_wording(tx: CaseTransaction, flag: FlagRow) -> None:
    """A later wording than the flagged one is kept only if it too gave cause."""
    if wording := present_wording(tx.session, flag.message_id):
        gave_cause = wording.triage not in ("green", None) or wording.reply == "harmful"
        is_as_flagged = tx.session.get_one(MessageRow, flag.message_id).revision == flag.revision
        if gave_cause or not flag.change or is_as_flagged:
            keep_wording(tx.session, flag.case_id, flag.message_id, wording, tx.now)


def _relocate(tx: CaseTransaction, case: CaseRow, thread_id: int, person_id: int) -> None:
    if twins := rows.cases_at(tx.session, {(thread_id, person_id)}):
        tx.track([case, *twins])
        _merge(tx, case, twins[0])
    else:
        case.thread_id, case.person_id = thread_id, person_id
        tx.session.flush()
        tx.track([case])


def _merge(tx: CaseTransaction, case: CaseRow, twin: CaseRow) -> None:
    tx.change(case, "case.merge", into=twin.id)
    tx.change(twin, "case.absorb", other=case.id)
    if case.state != State.CLOSED:
        if twin.state == State.CLOSED:
            tx.start_episode(twin)
        if twin.state == State.CLOSED or is_graver(case.level, twin.level):
            twin.batch, twin.alerted_at = case.batch, case.alerted_at
            twin.overdue_alerted = case.overdue_alerted
        if twin.claimed_until is None:
            twin.holder_id, twin.claimed_until = case.holder_id, case.claimed_until
        twin.snoozed_until = None
    follow_ups = (case.follow_up_at, twin.follow_up_at)
    twin.follow_up_at = min(filter(None, follow_ups), default=None)
    for message_id, flag in tx.flags(case).items():
        if own := tx.flags(twin).get(message_id):
            own.level, own.handled = gravest(own.level, flag.level), own.handled and flag.handled
            own.concerns = list(dict.fromkeys([*own.concerns, *flag.concerns]))
            own.imminent = own.imminent or flag.imminent
            tx.session.delete(flag)
            continue
        flag.case_id, flag.episode = twin.id, 0 if flag.handled else twin.episode
        tx.flags(twin)[message_id] = flag
    tx.flags(case).clear()
    if case.state != State.CLOSED:
        tx.update_level(twin)
    rows.move_attachments(tx.session, case.id, twin.id)
    tx.close(case, MERGED)
    case.merged_into, case.thread_id, case.follow_up_at = twin.id, None, None
