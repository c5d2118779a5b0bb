"""The people who have a name, and so can be told apart."""

from core.cases.settings import QueueSettings
from core.store import Store
from db.accounts.members import named_members
from db.forgetting.queries import hidden_names
from db.forgetting.tables import HiddenName

_READ_AT_ONCE = 10_000


def load_members(store: Store) -> dict[int, tuple[str, str]]:
    """Each one's source and name, by id. Bots are not among them."""
    members: dict[int, tuple[str, str]] = {}
    after = 0
    while True:
        with store.read() as session:
            rows = named_members(session, after, _READ_AT_ONCE)
            bots = {name.casefold() for name in QueueSettings.load(session).bot_names}
        if not rows:
            return members
        members |= {
            id_: (source, name) for id_, source, name in rows if name.casefold() not in bots
        }
        after = rows[-1][0]


def erased_names(store: Store) -> list[HiddenName]:
    with store.read() as session:
        return hidden_names(session)
