"""Erasing one person at their request, and again when an older backup is restored."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import COMMAND_LINE, Actor, Permission, require
from core.accounts.audit import record
from core.accounts.masking import hide_name
from core.accounts.member_names import ids_by_forum, on_forum
from core.cases.holds import Hold, member_holds
from core.cases.transaction import is_open_and_urgent
from core.errors import ConflictError, InvalidInputError, LightkeeperError
from core.ingest.forgetting.copies import forget_copies
from core.ingest.forgetting.plan import ErasurePlan, hold_warning, make_plan, urgent_warning
from core.ingest.forgetting.register import latest, note_erasures, registered_erasures
from core.ingest.forgetting.removal import (
    BATCH_SIZE,
    close_cases,
    erasure_digest,
    forget_messages,
)
from core.store import Store, explained
from db.cases.wordings import erase_person_notes
from db.engine import read_only, sqlite_url
from db.ingest import erasure, passages
from db.ingest.lookup import forget_other_traces
from db.settings import read_setting
from db.statements import update_rows
from db.tables.forum import ERASED, ErasureRow, MessageRow
from db.threads import search_index

_OUTCOME = "Erased on request"


class UrgentCaseOpenError(ConflictError):
    """Erasing would take from the moderators what they need for someone at risk."""


class OnHoldError(ConflictError):
    """Erasing would take away words that are being kept for a review."""


@dataclass(frozen=True, slots=True, repr=False)
class Erasures:
    secret: bytes
    times: dict[str, datetime]  # by digest


def forums_of(store: Store, actor: Actor, author: str) -> list[str]:
    """The sources that have someone of that name."""
    require(store, actor, Permission.ERASE)
    with store.read() as session:
        return sorted(ids_by_forum(session, author))


def plan_erasure(
    store: Store,
    actor: Actor,
    author: str,
    source: str | None = None,
    *,
    doubtful_too: bool = False,
) -> ErasurePlan:
    require(store, actor, Permission.ERASE)
    with store.snapshot() as session:
        person_id = on_forum(ids_by_forum(session, author), source)
        return make_plan(session, person_id, doubtful_too=doubtful_too)


def erase_author(
    store: Store,
    actor: Actor,
    author: str,
    source: str | None = None,
    *,
    despite_urgent_case: bool = False,
    despite_holds: Collection[Hold] = (),
    doubtful_too: bool = False,
) -> int:
    """Returns how many messages were erased. If it is stopped, running it again finishes it.

    `despite_holds` are those of the plan that was agreed to, so a newer one stops it.
    """
    plan = plan_erasure(store, actor, author, source, doubtful_too=doubtful_too)
    with store.write() as session:
        cases = erasure.unfinished_cases(session, plan.person_id)
        urgent = [case.id for case in cases if is_open_and_urgent(case)]
        if urgent and not despite_urgent_case:
            raise UrgentCaseOpenError(urgent_warning(urgent))
        holds = member_holds(session, plan.person_id).holds
        if unasked := [hold for hold in holds if not _is_agreed(hold, despite_holds, urgent)]:
            raise OnHoldError(hold_warning(unasked))
        for name in plan.names:
            # A former name may have been taken by someone else, whose posts must still come in.
            if erasure.people_named(session, name).get(plan.source) == plan.person_id:
                digest = erasure_digest(store.secret, plan.source, name)
                session.merge(ErasureRow(digest=digest, erased_at=clock.now()))
    note_erasures(store)
    forget_copies(store)
    erased = _carry_out(plan, actor, store.write)
    erasure.flush_old_pages(store.engine)
    return erased


def read_erasures(path: Path) -> Erasures:
    """From a SQLite store or a backup. Little is read, so a damaged one will often do."""
    if not path.is_file():
        raise InvalidInputError(f"There is no file {path} to take erasures from.")
    with read_only(sqlite_url(path.absolute())) as session:
        if not erasure.has_erasure_table(session):
            raise InvalidInputError(f"{path} is neither a Lightkeeper store nor a backup.")
        return _erasures(session)


def repeat_erasures(session: Session, backup: Path, given: Erasures | None, home: Path) -> int:
    """Returns how many people were erased. Each keeps the time of their request, so that what
    they have written since still comes in."""
    own = _erasures(session)
    if given and own.secret != given.secret:
        raise InvalidInputError("Those erasures are another store's, so nothing was restored.")
    registered = registered_erasures(own.secret, backup.parent, home)
    later = latest(
        [registered, *_in_other_backups(backup, own.secret), given.times if given else {}]
    )
    missed = {key: at for key, at in later.items() if key not in own.times or own.times[key] < at}
    for digest, at in missed.items():
        session.merge(ErasureRow(digest=digest, erased_at=at))
    people = [
        person_id
        for source, name, person_id in (erasure.named_people(session) if missed else ())
        if erasure_digest(own.secret, source, name) in missed
    ]
    for person_id in people:
        _carry_out(make_plan(session, person_id), COMMAND_LINE, lambda: nullcontext(session))
    return len(people)


def _is_agreed(hold: Hold, shown: Collection[Hold], urgent_cases: Collection[int]) -> bool:
    """To agree to lose an open urgent case's words is to override that case's own hold too."""
    if hold.case_id in urgent_cases and not hold.extended_until:
        return True
    return any(
        (each.case_id, each.extended_until) == (hold.case_id, hold.extended_until) for each in shown
    )


def _carry_out(
    plan: ErasurePlan, actor: Actor, write: Callable[[], AbstractContextManager[Session]]
) -> int:
    """In short writes. Their words go late and their name last, since a rerun needs both."""
    with write() as session:
        for hold in plan.holds:
            record(session, actor, "hold.override", case_id=hold.case_id, members=[plan.person_id])
        for change in (*plan.own, *plan.changes):
            passages.rewrite(session, change.passage, change.after)
            if change.passes_to and change.passage.kind == passages.NOTE:
                passages.pass_note_on(session, change.passage.key, change.passes_to)
    hidden = [hide_name(name) for name in plan.names]
    for ids in _batches(plan.naming):
        with write() as session:
            erasure.keep_masked(session, ids, hidden)
            search_index.remove(session, ids)  # to be indexed again, masked
    for ids in _batches(list(plan.links)):
        with write() as session:
            erasure.keep_masked(session, ids, hidden)
            update_rows(session, MessageRow, [{"key": id_, "url": plan.links[id_]} for id_ in ids])
    erased, last = 0, 0
    while True:
        with write() as session:
            close_cases(session, actor, erasure.unfinished_cases(session, plan.person_id), _OUTCOME)
            if ids := erasure.messages_of(session, plan.person_id, last, BATCH_SIZE):
                erasure.keep_masked(session, ids, hidden)
                forget_messages(session, ids, ERASED)
                erased, last = erased + len(ids), ids[-1]
                continue
            erase_person_notes(session, plan.person_id)
            erasure.erase_from_research(session, plan.person_id)
            forget_other_traces(session, plan.person_id)
            erasure.drop_name(session, plan.person_id)
            record(
                session,
                actor,
                "erase.author",
                members=[plan.person_id],
                source=plan.source,
                messages=erased,
            )
            return erased


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + BATCH_SIZE] for start in range(0, len(ids), BATCH_SIZE))


def _in_other_backups(backup: Path, secret: bytes) -> Iterator[dict[str, datetime]]:
    for path in set(backup.parent.glob("*.backup")) - {backup}:
        with suppress(LightkeeperError, DBAPIError), explained():  # it may be damaged, or no backup
            if (other := read_erasures(path)).secret == secret:
                yield other.times


def _erasures(session: Session) -> Erasures:
    secret = (read_setting(session, "secret") or {}).get("hex", "")
    return Erasures(bytes.fromhex(secret), erasure.all_erasures(session))
