"""Tags, which the whole team shares. A tag exists for as long as a message has it."""

from collections.abc import Collection

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.errors import NotFoundError
from core.naming import tidy_name
from core.store import Store
from db.coding import tags
from db.coding.tables import TagRow
from db.forum.tables import MessageRow


def list_tags(store: Store, actor: Actor) -> dict[str, int]:
    """Each tag, with how many messages have it."""
    require(store, actor, Permission.CODE)
    with store.read() as session:
        return dict(sorted(tags.counts(session).items()))


def thread_tags(store: Store, actor: Actor, thread_id: int) -> dict[int, list[str]]:
    """By message id."""
    require(store, actor, Permission.CODE)
    with store.read() as session:
        return tags.in_thread(session, thread_id)


def change_tags(
    store: Store,
    actor: Actor,
    message_id: int,
    add: Collection[str] = (),
    remove: Collection[str] = (),
) -> None:
    """Changes, not a whole set, so that two people tagging at once lose nothing."""
    require(store, actor, Permission.CODE)
    added = {tidy_name(name, "tag").lower() for name in add}
    with store.write() as session:
        message = session.get(MessageRow, message_id)
        if message is None or not message.has_text:
            raise NotFoundError("That message has been deleted.")
        tags.remove(session, message_id, remove)
        for name in added:
            if not session.get(TagRow, (message_id, name)):
                session.add(
                    TagRow(message_id=message_id, name=name, account_id=actor.id, at=clock.now())
                )
        record(
            session, actor, "coding.tag", message_id=message_id, added=len(add), removed=len(remove)
        )
