"""Following members who are renamed, and posts that the forum gives to someone else."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy.orm import Session

from core.cases.events import on_people_merged, on_reassigned
from core.ingest import scoring_queue
from core.ingest.intake import Intake
from core.ingest.thread_order import rearrange
from core.message import Message
from db.ingest import lookup
from db.ingest.lookup import StoredMessage
from db.ingest.thread_order import by_thread
from db.statements import insert_rows, next_id, update_rows
from db.tables.forum import MessageRow, PersonRow

_AT_ONCE = 500


def rename_member(session: Session, source_id: int, old: str, new: str) -> None:
    """Their messages, cases and notes follow. The old name is kept, so that it stays masked."""
    known = lookup.person_ids(session, source_id, [old, new])
    if old not in known or old == new:
        return
    if new not in known:
        lookup.rename(session, known[old], new)
        lookup.keep_former_name(session, known[old], old)
        return
    while some := lookup.messages_of(session, known[old], _AT_ONCE):
        give_messages(session, dict.fromkeys(some, known[new]))
    _merge(session, known[old], old, known[new])


def follow_authors(
    session: Session, intake: Intake, copies: Sequence[tuple[Message, StoredMessage]]
) -> None:
    """Take up the authors of copies that are known to be of these stored messages."""
    given: dict[int, int] = {}
    renamed: dict[int, str] = {}
    for copy, stored in copies:
        new, old = copy.author, stored.author
        if new is None or new == renamed.get(stored.person_id, old):
            continue
        if not copy.current and new in lookup.former_names(session, stored.person_id):
            continue  # an old copy
        owner = lookup.person_ids(session, intake.source_id, [new]).get(new)
        if old and owner is None and stored.person_id not in renamed:
            rename_member(session, intake.source_id, old, new)
            renamed[stored.person_id] = new
        else:
            given[stored.id] = ensure_people(session, intake.source_id, [new])[new]
    give_messages(session, given)
    left = {(s.person_id, s.author): given[s.id] for _, s in copies if s.id in given}
    for (old_id, name), new_id in left.items():
        if not lookup.messages_of(session, old_id, 1):
            _merge(session, old_id, name, new_id)


def give_messages(session: Session, owners: Mapping[int, int], *, with_cases: bool = True) -> None:
    """`owners` has each message's new writer. Its thread is judged again."""
    if not owners:
        return
    rows = [{"key": id_, "person_id": person_id} for id_, person_id in owners.items()]
    before = lookup.writers_of(session, owners)
    update_rows(session, MessageRow, rows)
    threads = by_thread(session, owners)
    rearrange(session, scoring_queue.reruns_in(threads), stale_from=dict.fromkeys(threads, 0))
    if with_cases:
        on_reassigned(session, before)


def ensure_people(
    session: Session, source_id: int, names: Collection[str]
) -> dict[str | None, int]:
    """Their ids, by name. Those who are new are added."""
    found = lookup.person_ids(session, source_id, names) if names else {}
    if new := [name for name in names if name not in found]:
        found |= {name: id_ for id_, name in enumerate(new, next_id(session, PersonRow))}
        rows = [{"id": found[name], "source_id": source_id, "name": name} for name in new]
        insert_rows(session, PersonRow, rows)
    return found


def _merge(session: Session, old_id: int, old_name: str | None, new_id: int) -> None:
    """For someone who had already written under their new name."""
    on_people_merged(session, old_id, new_id)
    lookup.merge(session, old_id, new_id)
    if old_name:
        lookup.keep_former_name(session, new_id, old_name)
