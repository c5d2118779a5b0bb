"""Erasing one person at their request."""

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.cases.desk import is_open_and_urgent
from core.errors import ConflictError, InvalidInputError, NotFoundError
from core.forgetting.admission import erasure_digest
from core.forgetting.copies import forget_copies
from core.forgetting.removal import BATCH_SIZE, close_cases, forget_messages
from core.sources.values import read_id
from core.store import Store
from db.cases.erasure import erase_person_notes
from db.forgetting import queries
from db.forgetting.tables import ErasureRow
from db.forum.people import forget_other_traces
from db.research.erasure import erase_from_research

ERASED = "Erased on request"


class UrgentCaseOpenError(ConflictError):
    """Erasing would take from the moderators what they need for someone at risk."""


def erase_author(
    store: Store,
    actor: Actor,
    author: str,
    source: str | None = None,
    *,
    despite_urgent_case: bool = False,
) -> int:
    """Returns how many messages were erased. If it is stopped, running it again finishes it."""
    require(store, actor, Permission.ERASE)
    name = read_id(author, "The name") or ""
    with store.write() as session:
        source, person_id = _find(session, name, source)
        cases = queries.unfinished_cases(session, person_id)
        urgent = [f"#{case.id}" for case in cases if is_open_and_urgent(case)]
        if urgent and not despite_urgent_case:
            raise UrgentCaseOpenError(
                f"This person has an open red or crisis case ({', '.join(urgent)}). Erasing "
                "closes it, and removes the words and notes that its moderators are working from."
            )
        digest = erasure_digest(store.secret, source, name)
        session.merge(ErasureRow(digest=digest, erased_at=clock.now()))

    forget_copies(store)
    erased: list[int] = []
    while True:
        with store.write() as session:
            if not erase_next(session, actor, source, person_id, erased):
                break
    queries.flush_old_pages(store.engine)
    return len(erased)


def erase_next(
    session: Session, actor: Actor, source: str, person_id: int, erased: list[int]
) -> bool:
    """Add a batch of their messages to `erased`. With none left, erase the rest and say False."""
    close_cases(session, actor, queries.unfinished_cases(session, person_id), ERASED)
    if ids := queries.messages_of(session, person_id, erased[-1] if erased else 0, BATCH_SIZE):
        forget_messages(session, ids)
        erased.extend(ids)
        return True
    erase_person_notes(session, person_id)
    erase_from_research(session, person_id)
    forget_other_traces(session, person_id)
    queries.drop_name(session, person_id)  # last: the name is how a rerun finds them
    record(session, actor, "erase.author", source=source, messages=len(erased))
    return False


def _find(session: Session, name: str, source: str | None) -> tuple[str, int]:
    people = queries.people_named(session, name)
    if source is None and len(people) > 1:
        raise InvalidInputError(
            f"Several sources have someone of that name: {', '.join(sorted(people))}. "
            "Choose one with --source."
        )
    source = source or next(iter(people), "")
    if source not in people:
        raise NotFoundError(
            "No one has that name, or they have been erased already. "
            "Spell it as the forum does, capitals included."
        )
    return source, people[source]
