"""Stand-ins for names and ids: stable within a store, and meaningless without its key."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

from core.store import Store
from db.reporting.export import study_names

SEPARATOR = "\0"


class PseudonymForm(NamedTuple):
    purpose: str
    prefix: str  # it also keeps a spreadsheet from reading a run of digits as a number
    digits: int


PERSON = PseudonymForm("person", "member-", 12)  # of a source and a name
MESSAGE = PseudonymForm("message", "m-", 16)  # of a source, a kind and an id there
THREAD = PseudonymForm("thread", "t-", 16)  # of a source and an id there
CASE = PseudonymForm("case", "c-", 16)
STAFF = PseudonymForm("staff", "staff-", 8)


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        self._keyed = blake2b(key=key, digest_size=32, person=b"pseudonyms")

    def person(self, source: str, name: str) -> str:
        return self._one(PERSON, source, name)

    def message(self, source: str, kind: str, source_id: str) -> str:
        return self._one(MESSAGE, source, kind, source_id)

    def thread(self, source: str, source_id: str) -> str:
        return self._one(THREAD, source, source_id)

    def each(self, form: PseudonymForm, subjects: Iterable[str]) -> list[str]:
        """For many at once. A subject is its parts, joined by SEPARATOR."""
        purpose, prefix, digits = form
        return [prefix + digest[:digits] for digest in self._digests(purpose, subjects)]

    def digest(self, purpose: str, *parts: str) -> str:
        """A keyed hash."""
        return next(self._digests(purpose, [SEPARATOR.join(parts)]))

    def _one(self, form: PseudonymForm, *parts: str) -> str:
        return self.each(form, [SEPARATOR.join(parts)])[0]

    def _digests(self, purpose: str, subjects: Iterable[str]) -> Iterator[str]:
        begun = self._keyed.copy()
        begun.update(f"{purpose}{SEPARATOR}".encode())
        for subject in subjects:
            keyed = begun.copy()
            keyed.update(subject.encode("utf-8", "surrogatepass"))
            yield keyed.hexdigest()


def load_pseudonyms(store: Store, study: str | None = None) -> Pseudonyms:
    """Those that the pages show, or those of one study's exports."""
    own = Pseudonyms(store.secret)
    return own if study is None else Pseudonyms(bytes.fromhex(own.digest("study", study)))


def every_set_of_pseudonyms(store: Store) -> list[Pseudonyms]:
    """No table maps pseudonyms to names, so finding one means trying each name under each key."""
    with store.read() as session:
        return [load_pseudonyms(store, study) for study in (None, *study_names(session))]
