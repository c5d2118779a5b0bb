"""Filters that someone has kept under a name. Only they see them."""

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.errors import InvalidInputError
from core.naming import tidy_name
from core.store import Store
from core.threads.filters import Filters, from_parameters, selection_for, to_parameters
from db.search import saved
from db.search.tables import SavedFilterRow


def saved_filters(store: Store, actor: Actor) -> dict[str, Filters]:
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        rows = sorted(saved.saved_by(session, actor.id), key=lambda row: row.name.casefold())
        return {row.name: from_parameters(row.parameters) for row in rows}


def save_filters(store: Store, actor: Actor, name: str, filters: Filters) -> None:
    """They replace any that were saved under the name."""
    require(store, actor, Permission.BROWSE)
    selection_for(actor, filters)
    name, parameters = tidy_name(name, "saved filter"), to_parameters(filters)
    if not parameters:
        raise InvalidInputError("Choose a filter first.")
    with store.write() as session:
        session.merge(SavedFilterRow(account_id=actor.id, name=name, parameters=parameters))


def forget_filters(store: Store, actor: Actor, name: str) -> None:
    require(store, actor, Permission.BROWSE)
    with store.write() as session:
        saved.unsave(session, actor.id, name)
