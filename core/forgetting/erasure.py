"""Erasing one person at their request."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.masking import hide_name
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.cases.desk import is_open_and_urgent
from core.errors import ConflictError, InvalidInputError, NotFoundError
from core.forgetting.admission import erasure_digest
from core.forgetting.copies import forget_copies
from core.forgetting.plan import Plan, make_plan, urgent_warning
from core.forgetting.register import note_erasures
from core.forgetting.removal import BATCH_SIZE, close_cases, forget_messages
from core.sources.values import read_id
from core.store import Store
from db.bulk import update_rows
from db.cases.erasure import erase_person_notes
from db.forgetting import mentions, queries
from db.forgetting.tables import ErasureRow
from db.forum.people import forget_other_traces
from db.forum.tables import ERASED, MessageRow
from db.research.erasure import erase_from_research
from db.search import index

OUTCOME = "Erased on request"


class UrgentCaseOpenError(ConflictError):
    """Erasing would take from the moderators what they need for someone at risk."""


def forums_of(store: Store, actor: Actor, author: str) -> list[str]:
    """The sources that have someone of that name."""
    require(store, actor, Permission.ERASE)
    with store.read() as session:
        return sorted(_people_named(session, author))


def plan_erasure(
    store: Store,
    actor: Actor,
    author: str,
    source: str | None = None,
    *,
    doubtful_too: bool = False,
) -> Plan:
    require(store, actor, Permission.ERASE)
    with store.snapshot() as session:
        people = _people_named(session, author)
        if source is None and len(people) > 1:
            raise InvalidInputError(
                f"Several sources have someone of that name: {', '.join(sorted(people))}. "
                "Choose one with --source."
            )
        if (source := source or next(iter(people))) not in people:
            raise NotFoundError(f"Only these have someone of that name: {', '.join(people)}.")
        return make_plan(session, people[source], doubtful_too=doubtful_too)


def erase_author(
    store: Store,
    actor: Actor,
    author: str,
    source: str | None = None,
    *,
    despite_urgent_case: bool = False,
    doubtful_too: bool = False,
) -> int:
    """Returns how many messages were erased. If it is stopped, running it again finishes it."""
    plan = plan_erasure(store, actor, author, source, doubtful_too=doubtful_too)
    with store.write() as session:
        cases = queries.unfinished_cases(session, plan.person_id)
        urgent = [case.id for case in cases if is_open_and_urgent(case)]
        if urgent and not despite_urgent_case:
            raise UrgentCaseOpenError(urgent_warning(urgent))
        for name in plan.names:
            # A former name may have been taken by someone else, whose posts must still come in.
            if queries.people_named(session, name).get(plan.source) == plan.person_id:
                digest = erasure_digest(store.secret, plan.source, name)
                session.merge(ErasureRow(digest=digest, erased_at=clock.now()))
    note_erasures(store)
    forget_copies(store)
    erased = carry_out(plan, actor, store.write)
    queries.flush_old_pages(store.engine)
    return erased


def carry_out(
    plan: Plan, actor: Actor, write: Callable[[], AbstractContextManager[Session]]
) -> int:
    """In short writes. Their words go late and their name last, since a rerun needs both."""
    with write() as session:
        for change in (*plan.own, *plan.changes):
            mentions.rewrite(session, change.passage, change.after)
            if change.passes_to and change.passage.kind == mentions.NOTE:
                mentions.pass_note_on(session, change.passage.key, change.passes_to)
    hidden = [hide_name(name) for name in plan.names]
    for ids in _batches(plan.naming):
        with write() as session:
            queries.keep_masked(session, ids, hidden)
            index.remove(session, ids)  # to be indexed again, masked
    for ids in _batches(list(plan.links)):
        with write() as session:
            queries.keep_masked(session, ids, hidden)
            update_rows(session, MessageRow, [{"key": id_, "url": plan.links[id_]} for id_ in ids])
    erased, last = 0, 0
    while True:
        with write() as session:
            close_cases(session, actor, queries.unfinished_cases(session, plan.person_id), OUTCOME)
            if ids := queries.messages_of(session, plan.person_id, last, BATCH_SIZE):
                queries.keep_masked(session, ids, hidden)
                forget_messages(session, ids, ERASED)
                erased, last = erased + len(ids), ids[-1]
                continue
            erase_person_notes(session, plan.person_id)
            erase_from_research(session, plan.person_id)
            forget_other_traces(session, plan.person_id)
            queries.drop_name(session, plan.person_id)
            record(session, actor, "erase.author", source=plan.source, messages=erased)
            return erased


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + BATCH_SIZE] for start in range(0, len(ids), BATCH_SIZE))


def _people_named(session: Session, author: str) -> dict[str, int]:
    if people := queries.people_named(session, read_id(author, "The name") or ""):
        return people
    raise NotFoundError(
        "No one has that name, or they have been erased already. "
        "Spell it as the forum does, capitals included."
    )
