"""The check with which every action begins."""

from core import clock
from core.accounts.actors import Actor
from core.accounts.errors import SignedOutError
from core.accounts.permissions import Permission
from core.errors import ForbiddenError
from core.store import Store
from db.accounts import queries


def require(store: Store, actor: Actor, permission: Permission) -> None:
    """Raise ForbiddenError unless the actor, as the store knows them now, has the permission."""
    check_role(actor, permission)
    if actor.id is None:
        return
    with store.read() as session:
        if actor.session_id is None:
            account = queries.active_account(session, actor.id, clock.now())
        else:
            account = queries.signed_in_account(session, actor.session_id, clock.now())
        if account is None or (account.id, account.role) != (actor.id, actor.role):
            raise SignedOutError


def check_role(actor: Actor, permission: Permission) -> None:
    if not actor.can(permission):
        raise ForbiddenError(f"Your role, {actor.role}, may not {permission.value}.")
