"""The list of members who need a look: keeping it current, reading it, and marking a look."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.cases.children.display import ages_in_words
from core.cases.decisions import account_of
from core.members.child_safety import child_safety_signs
from core.members.clusters import cluster_signs
from core.members.signs import Sign, SignKind, personal_signs
from core.store import Store
from core.typed_input import LARGEST_ID
from db.members import signs as stored
from db.members.signs import SignKey, StoredSign, Watch

FINDERS: tuple[Callable[[Session, datetime], Iterable[Sign]], ...] = (
    personal_signs,
    cluster_signs,
    child_safety_signs,
)

PAGE_LENGTH = 50
FIRST_OF_EACH = 5
_WRITTEN_AT_ONCE = 200  # keeps each write short


@dataclass(frozen=True, slots=True, repr=False)
class ListedSign:
    kind: SignKind
    row: StoredSign

    @property
    def key(self) -> SignKey:
        return self.row.message_id, self.row.kind


@dataclass(frozen=True, slots=True, repr=False)
class LookSection:
    kind: SignKind
    waiting: int  # entries at which nobody has looked
    total: int
    entries: list[list[StoredSign]]  # each is one member, or those who are listed together


@dataclass(frozen=True, slots=True, repr=False)
class Looks:
    sections: tuple[LookSection, ...]
    watched: tuple[Watch, ...]
    ages: dict[int, str]  # by person, where one is known


def find_signs(session: Session, now: datetime) -> list[Sign]:
    return [sign for finder in FINDERS for sign in finder(session, now)]


def refresh_signs(store: Store) -> None:
    """Apply every rule afresh. A sign that still holds keeps who has looked at it."""
    with store.read() as session:
        before = stored.stored_values(session)
        found = {
            (sign.message_id, sign.kind.value): asdict(sign)
            | {"kind": sign.kind.value, "entry": sign.entry or sign.message_id}
            for sign in find_signs(session, clock.now())
        }
    changed = [values for key, values in found.items() if before.get(key) != values]
    gone = list(before.keys() - found.keys())
    for start in range(0, max(len(changed), len(gone)), _WRITTEN_AT_ONCE):
        some = slice(start, start + _WRITTEN_AT_ONCE)
        with store.write() as session:
            stored.write_signs(session, changed[some])
            stored.drop_signs(session, gone[some])


def list_looks(store: Store, actor: Actor, only: SignKind | None = None, page: int = 0) -> Looks:
    """The first few entries of each kind, or a page of one kind. Every kind has its counts."""
    require(store, actor, Permission.WORK_CASES)
    skipped, limit = (
        (min(page * PAGE_LENGTH, LARGEST_ID), PAGE_LENGTH) if only else (0, FIRST_OF_EACH)
    )
    with store.snapshot() as session:
        counts = stored.count_entries(session)
        sections = []
        for kind in SignKind:
            total, waiting = counts.get(kind, (0, 0))
            is_shown = total and only in (None, kind)
            entries = stored.entries(session, kind, skipped, limit) if is_shown else []
            sections.append(LookSection(kind, waiting, total, entries))
        watched = tuple(stored.watches(session))
        listed = [row for section in sections for entry in section.entries for row in entry]
        people = {each.person_id for each in listed} | {each.person_id for each in watched}
        return Looks(tuple(sections), watched, ages_in_words(session, people, clock.now()))


def count_looks(store: Store, actor: Actor) -> int:
    """How many members have a sign at which nobody has looked."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return stored.count_waiting_people(session)


def mark_looked_at(store: Store, actor: Actor, person_id: int, shown: Collection[SignKey]) -> None:
    """A sign that has come since those were `shown` goes on waiting."""
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        if stored.mark_looked_at(session, person_id, shown, account_of(actor), clock.now()):
            # Without the kind of sign: the trail can be downloaded, and can never be erased.
            record(session, actor, "person.look", person_id=person_id)


def signs_of(session: Session, person_id: int) -> tuple[ListedSign, ...]:
    rows = stored.signs_of(session, person_id)
    return tuple(ListedSign(kind, row) for kind in SignKind for row in rows if row.kind == kind)
