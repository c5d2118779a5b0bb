"""The mark that a store holds the demo's fiction, which pages and files must then say."""

from core.store import Store
from core.stored_settings import StoredSettings


class DemoMarker(StoredSettings):
    key = "demo"

    fictional: bool = False


def is_demo(store: Store) -> bool:
    with store.read() as session:
        return DemoMarker.load(session).fictional
