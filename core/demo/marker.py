"""The mark that a store holds fiction."""

from core.settings.stored import StoredSettings
from core.store import Store


class DemoMarker(StoredSettings):
    key = "demo"

    fictional: bool = False


def is_demo(store: Store) -> bool:
    with store.read() as session:
        return DemoMarker.load(session).fictional
