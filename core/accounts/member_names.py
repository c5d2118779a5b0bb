"""Finding a member by their name as the forum spells it, present or former."""

from sqlalchemy.orm import Session

from core.accounts.access import Actor, Permission, require
from core.errors import InvalidInputError, NotFoundError
from core.store import Store
from core.stored_text import normal_name, normal_number
from db.audit import member_names
from db.ingest.erasure import people_named


def members_named(store: Store, actor: Actor, name: str) -> dict[str, int]:
    """Their ids, by forum. There is at least one."""
    require(store, actor, Permission.SEE_IDENTITIES)
    with store.read() as session:
        return ids_by_forum(session, name)


def name_of(store: Store, actor: Actor, person_id: int) -> str | None:
    require(store, actor, Permission.SEE_IDENTITIES)
    with store.read() as session:
        return member_names(session, [person_id]).get(person_id)


def ids_by_forum(session: Session, name: str) -> dict[str, int]:
    if people := people_named(session, normal_number(normal_name(name))):
        return people
    raise NotFoundError(
        "No one has that name, or they have been erased already. "
        "Spell it as the forum does, capitals included."
    )


def on_forum(people: dict[str, int], source: str | None) -> int:
    """The one of them who is meant."""
    if source is None and len(people) > 1:
        raise InvalidInputError(
            f"Several sources have someone of that name: {', '.join(sorted(people))}. "
            "Choose one with --source."
        )
    if (source := source or next(iter(people))) not in people:
        raise NotFoundError(f"Only these have someone of that name: {', '.join(people)}.")
    return people[source]
