"""The fictional team's work so far, so that the demo opens on one shift and not on a backlog."""

from datetime import timedelta

from sqlalchemy import func, select

from core import clock
from core.accounts.links import add_account
from core.accounts.permissions import Role
from core.accounts.sessions import actor_of
from core.cases.actions import resolve_case
from core.cases.claims import claim_case
from core.cases.settings import QueueSettings
from core.cases.views import Seen
from core.store import Store
from db.cases.tables import CaseRow, FlagRow

SHIFT = timedelta(hours=12)


def work_earlier_shifts(store: Store) -> None:
    """Resolve, as of their own time, the cases whose latest message came before this shift."""
    with store.write() as session:
        actor = actor_of(add_account(session, "lanternfish", "Lanternfish", Role.MODERATOR))
        outcome = QueueSettings.load(session).outcomes[0]
        latest = func.max(FlagRow.since)
        cases = session.execute(
            select(CaseRow.id, CaseRow.version, latest)
            .join(FlagRow)
            .group_by(CaseRow.id)
            .having(latest < clock.now() - SHIFT)
        ).all()
    for case_id, version, flagged_at in cases:
        claimed_at = flagged_at + timedelta(minutes=2 + case_id % 9)
        with clock.stopped_at(claimed_at):
            seen = claim_case(store, actor, Seen(case_id, version))
        with clock.stopped_at(claimed_at + timedelta(minutes=4)):
            resolve_case(store, actor, seen, outcome)
