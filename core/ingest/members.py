"""Following members who are renamed, and posts that the forum gives to someone else."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy.orm import Session

from core.cases.intake import on_people_merged, on_reassigned
from core.ingest.intake import Intake
from core.ingest.layout import lay_out
from core.message import Message
from core.scoring import priorities
from db.bulk import insert_rows, next_id, update_rows
from db.forum import lookup, people
from db.forum.lookup import StoredMessage
from db.forum.places import by_thread
from db.forum.tables import MessageRow, PersonRow

_AT_ONCE = 500


def rename_member(session: Session, source_id: int, old: str, new: str) -> None:
    """Their messages, cases and notes follow. The old name is kept, so that it stays masked."""
    known = lookup.person_ids(session, source_id, [old, new])
    if old not in known or old == new:
        return
    if new not in known:
        people.rename(session, known[old], new)
        people.keep_former_name(session, known[old], old)
        return
    while some := people.messages_of(session, known[old], _AT_ONCE):
        give_messages(session, dict.fromkeys(some, known[new]))
    _merge(session, known[old], old, known[new])


def _merge(session: Session, old_id: int, old_name: str | None, new_id: int) -> None:
    """For someone who had already written under their new name."""
    on_people_merged(session, old_id, new_id)
    people.merge(session, old_id, new_id)
    if old_name:
        people.keep_former_name(session, new_id, old_name)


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
        if not copy.current and new in people.former_names(session, stored.person_id):
            continue  # an old copy
        owner = lookup.person_ids(session, intake.source_id, [new]).get(new)
        if old and owner is None and stored.person_id not in renamed:
            rename_member(session, intake.source_id, old, new)
            renamed[stored.person_id] = new
        else:
            given[stored.id] = person_ids(session, intake.source_id, [new])[new]
    give_messages(session, given)
    left = {(s.person_id, s.author): given[s.id] for _, s in copies if s.id in given}
    for (old_id, name), new_id in left.items():
        if not people.messages_of(session, old_id, 1):
            _merge(session, old_id, name, new_id)


def give_messages(session: Session, owners: Mapping[int, int], *, with_cases: bool = True) -> None:
    """`owners` has each message's new writer. Its thread is judged again."""
    if not owners:
        return
    rows = [{"key": id_, "person_id": person_id} for id_, person_id in owners.items()]
    before = people.writers_of(session, owners)
    update_rows(session, MessageRow, rows)
    threads = by_thread(session, owners)
    layout = lay_out(session, {thread_id: [] for thread_id in threads}, {})
    layout.stale_from.update(dict.fromkeys(threads, 0))
    layout.save(session, {id_: priorities.archive(id_, may_open_case=True) for id_ in threads})
    if with_cases:
        on_reassigned(session, before)


def person_ids(session: Session, source_id: int, names: Collection[str]) -> dict[str | None, int]:
    """Adds those who are new."""
    found = lookup.person_ids(session, source_id, names) if names else {}
    if new := [name for name in names if name not in found]:
        found |= {name: id_ for id_, name in enumerate(new, next_id(session, PersonRow))}
        rows = [{"id": found[name], "source_id": source_id, "name": name} for name in new]
        insert_rows(session, PersonRow, rows)
    return found
