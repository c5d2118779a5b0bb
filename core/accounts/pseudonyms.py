"""Stand-ins for names and ids: stable within a store, and meaningless without its key."""

from hashlib import blake2b

from core.store import Store


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        self._keyed = blake2b(key=key, digest_size=32, person=b"pseudonyms")

    def person(self, source: str, name: str) -> str:
        return f"member-{self.digest('person', source, name)[:12]}"

    # The prefixes also keep a spreadsheet from reading a run of digits as a number.
    def message(self, source: str, kind: str, source_id: str) -> str:
        return f"m-{self.digest('message', source, kind, source_id)[:16]}"

    def thread(self, source: str, source_id: str) -> str:
        return f"t-{self.digest('thread', source, source_id)[:16]}"

    def digest(self, *parts: str) -> str:
        """A keyed hash. The first part names its purpose."""
        keyed = self._keyed.copy()
        keyed.update("\0".join(parts).encode(errors="surrogatepass"))
        return keyed.hexdigest()


def load_pseudonyms(store: Store, study: str | None = None) -> Pseudonyms:
    """Those that the pages show, or those of one study's exports."""
    own = Pseudonyms(store.secret)
    return own if study is None else Pseudonyms(bytes.fromhex(own.digest("study", study)))
