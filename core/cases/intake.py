"""What importing and scoring tell the cases, inside their own transactions."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy.orm import Session

from core.accounts.actors import SYSTEM
from core.cases.desk import MERGED, Desk, is_open_and_urgent
from core.cases.levels import gravest, is_graver, is_urgent
from core.cases.review import review
from core.overview.sampling import sample_for_spot_checks
from db.cases import lookups
from db.cases.facts import facts_for_cases
from db.cases.tables import CaseRow, State
from db.cases.wordings import keep_wording
from db.overview.counts import tally

# For this long after closing an urgent case, its last holder hears of edits and deletions.
_AFTERMATH = timedelta(days=7)


def on_scored(session: Session, message_ids: Collection[int], *, rescore: bool = False) -> None:
    """Call once the messages' scores and current labels are written."""
    desk = Desk(session, SYSTEM)
    fresh = tally(session, message_ids)
    review(desk, message_ids, fresh, rescore)
    desk.settle()
    sample_for_spot_checks(session, fresh, desk.settings.spot_check_percent, desk.now)


def before_change(
    session: Session, edited_ids: Collection[int], deleted_ids: Collection[int]
) -> None:
    """Call while the old words and their scores are still in the store."""
    changes = dict.fromkeys(edited_ids, "edited") | dict.fromkeys(deleted_ids, "deleted")
    if not changes:
        return
    desk = Desk(session, SYSTEM)
    touched = lookups.cases_touched_by(session, changes)
    desk.take_up(case for case, _ in touched)
    for case, message_id in touched:
        change = changes[message_id]
        flag = desk.flags(case).get(message_id)
        closed_long_ago = case.closed_at is not None and case.closed_at < desk.now - _AFTERMATH
        if closed_long_ago or not (is_urgent(case.level) or (flag and not flag.handled)):
            continue
        desk.change(case, f"message.{change}", message_id=message_id)
        if flag:
            if is_open_and_urgent(case) and not flag.handled:
                keep_wording(session, case.id, message_id, desk.now, again=bool(flag.change))
            flag.change = change
        if is_urgent(case.level):
            case.change = change
            desk.tell_holder(case, change)
    # A reply that is taken down has answered nobody.
    replies = facts_for_cases(session, deleted_ids) if deleted_ids else ()
    desk.fetch({(reply.thread_id, reply.answers) for reply in replies if reply.answers})
    desk.settle(going=set(deleted_ids))


def on_moved(session: Session, message_ids: Collection[int]) -> None:
    """Call after messages have moved to another thread, before the emptied one is removed."""
    desk = Desk(session, SYSTEM)
    for case, thread_id in lookups.cases_left_behind(session, message_ids).items():
        twins = lookups.cases_at(session, {(thread_id, case.person_id)})
        if twins:
            desk.take_up([case, *twins])
            _merge(desk, case, twins[0])
        else:
            case.thread_id = thread_id
            session.flush()
            desk.take_up([case])
    desk.settle()


def _merge(desk: Desk, case: CaseRow, twin: CaseRow) -> None:
    desk.change(case, "case.merge", into=twin.id)
    desk.change(twin, "case.absorb", other=case.id)
    if case.state != State.CLOSED:
        if twin.state == State.CLOSED:
            desk.start_spell(twin)
        if twin.state == State.CLOSED or is_graver(case.level, twin.level):
            twin.batch, twin.alerted_at = case.batch, case.alerted_at
            twin.overdue_alerted = case.overdue_alerted
        if twin.claimed_until is None:
            twin.holder_id, twin.claimed_until = case.holder_id, case.claimed_until
        twin.snoozed_until = None
    follow_ups = (case.follow_up_at, twin.follow_up_at)
    twin.follow_up_at = min(filter(None, follow_ups), default=None)
    for message_id, flag in desk.flags(case).items():
        if own := desk.flags(twin).get(message_id):
            own.level, own.handled = gravest(own.level, flag.level), own.handled and flag.handled
            desk.session.delete(flag)
            continue
        flag.case_id, flag.spell = twin.id, 0 if flag.handled else twin.spell
        desk.flags(twin)[message_id] = flag
    desk.flags(case).clear()
    if case.state != State.CLOSED:
        desk.relevel(twin)
    lookups.move_attachments(desk.session, case.id, twin.id)
    desk.close(case, MERGED)
    case.merged_into, case.thread_id, case.follow_up_at = twin.id, None, None
