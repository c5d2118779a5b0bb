"""News for the moderator who holds a case, or who last dealt with it."""

from collections.abc import Collection

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.cases.views import Notice
from core.store import Store
from db.cases import team

_TEXTS = {
    "reopen": "Case {} has reopened with an urgent message.",
    "rise": "Case {} has risen in level.",
    "repeat": "Case {} has a new urgent message.",
    "edited": "A message in case {} was edited.",
    "deleted": "A message in case {} was deleted.",
    "erased": "A message in case {} was erased on request.",
    "expired": "A message in case {} has passed the retention period.",
    "taken": "A colleague has taken over case {}.",
}


def list_notices(store: Store, actor: Actor) -> tuple[Notice, ...]:
    """Newest first."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return tuple(
            Notice(row.id, row.case_id, row.at, _TEXTS[row.kind].format(row.case_id))
            for row in team.notices_for(session, actor.id)
        )


def dismiss_notices(store: Store, actor: Actor, notice_ids: Collection[int]) -> None:
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        team.drop_notices(session, actor.id, notice_ids)
