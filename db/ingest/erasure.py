"""Finding and removing what erasure and retention take away, research included."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Engine, and_, delete, exists, func, inspect, or_, select, update
from sqlalchemy.orm import Session

from db.cases.holds import HoldTimes
from db.cases.rows import IS_OPEN_AND_URGENT
from db.cases.wordings import is_held
from db.engine import empty_log
from db.ingest.labels import refresh_thread_labels
from db.ingest.thread_order import by_thread
from db.statements import upsert
from db.tables.cases import CaseRow, FlagRow, KeptWordingRow, State
from db.tables.forum import (
    ERASED,
    FORGOTTEN,
    HIDDEN_NAME,
    UNSCORED_WORDING,
    ErasedNameRow,
    ErasureRow,
    ForgottenWordingRow,
    FormerNameRow,
    HiddenName,
    MessageRow,
    OtherWordingRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.reporting import CohortMemberRow, FindingsRow
from db.tables.sources import MemberIdRow
from db.threads.search_index import scrub

_OPEN = [State.OPEN, State.ANSWERED]
# Someone is still being looked after.
_IN_CARE = or_(IS_OPEN_AND_URGENT, CaseRow.follow_up_at.is_not(None))
_FORGET_FINDINGS = (
    update(FindingsRow).where(~FindingsRow.forgotten).values(forgotten=True, private=[])
)


class ErasedName(NamedTuple):
    """An erased member's name in a thread."""

    thread: str  # its id at the source
    opened_it: bool
    name: HiddenName


def any_erasure(session: Session) -> bool:
    return session.scalar(select(ErasureRow.digest).limit(1)) is not None


def erasure_times(session: Session, digests: Collection[str]) -> dict[str, datetime]:
    rows = session.scalars(select(ErasureRow).where(ErasureRow.digest.in_(digests)))
    return {row.digest: row.erased_at for row in rows}


def has_erasure_table(session: Session) -> bool:
    return inspect(session.connection()).has_table(ErasureRow.__tablename__)


def all_erasures(session: Session) -> dict[str, datetime]:
    return dict(session.execute(select(ErasureRow.digest, ErasureRow.erased_at)).all())


def named_people(session: Session) -> Iterable[tuple[str, str, int]]:
    """Everyone's source, name and id."""
    people = select(SourceRow.name, PersonRow.name, PersonRow.id).join_from(PersonRow, SourceRow)
    rows = session.execute(people.execution_options(yield_per=5000))
    return ((source, name, id_) for source, name, id_ in rows if name is not None)


def people_named(session: Session, name: str) -> dict[str, int]:
    """Their ids, by the name of their source. Where no one has the name now, who once had it."""
    people = select(SourceRow.name, PersonRow.id).join_from(PersonRow, SourceRow)
    sources = select(SourceRow.id)  # lets the index on (source, name) serve
    present = people.where(PersonRow.name == name, PersonRow.source_id.in_(sources))
    former = people.join(FormerNameRow).where(FormerNameRow.name == name)
    return dict(iter(session.execute(former))) | dict(iter(session.execute(present)))


def cases_of(session: Session, person_id: int) -> Sequence[CaseRow]:
    query = select(CaseRow).where(CaseRow.person_id == person_id, CaseRow.merged_into.is_(None))
    return session.scalars(query.order_by(CaseRow.id)).all()


def unfinished_cases(session: Session, person_id: int) -> Sequence[CaseRow]:
    unfinished = or_(CaseRow.state.in_(_OPEN), CaseRow.follow_up_at.is_not(None))
    return session.scalars(select(CaseRow).where(CaseRow.person_id == person_id, unfinished)).all()


def count_messages(session: Session, person_id: int) -> int:
    return session.scalars(select(func.count()).where(MessageRow.person_id == person_id)).one()


def messages_of(session: Session, person_id: int, after: int, limit: int) -> Sequence[int]:
    return session.scalars(
        select(MessageRow.id)
        .where(MessageRow.person_id == person_id, MessageRow.id > after)
        .order_by(MessageRow.id)
        .limit(limit)
    ).all()


def expired_messages(
    session: Session, cutoff: datetime, times: HoldTimes, ids: range | Collection[int]
) -> Sequence[int]:
    """Those of `ids` with words from before the cutoff, outside threads that are in care."""
    written_at = func.coalesce(MessageRow.edited_at, MessageRow.created_at, MessageRow.arrived_at)
    in_care = select(CaseRow.id).where(CaseRow.thread_id == MessageRow.thread_id, _IN_CARE)
    among = (
        MessageRow.id.between(ids.start, ids.stop - 1)
        if isinstance(ids, range)
        else MessageRow.id.in_(ids)
    )
    other = exists().where(OtherWordingRow.message_id == MessageRow.id)
    kept = exists().where(KeptWordingRow.message_id == MessageRow.id)
    has_words = or_(
        MessageRow.has_text, MessageRow.url.is_not(None), other, kept.where(~is_held(times))
    )
    is_new = or_(  # words that came later than the message's own times say
        other.where(UNSCORED_WORDING, OtherWordingRow.arrived_at >= cutoff),
        MessageRow.forgotten_at.is_not(None) & kept.where(KeptWordingRow.replaced_at >= cutoff),
    )
    return session.scalars(
        select(MessageRow.id).where(
            among, written_at < cutoff, has_words, ~in_care.exists(), ~is_new
        )
    ).all()


def last_message_id(session: Session) -> int:
    return session.scalar(select(func.max(MessageRow.id))) or 0


def open_cases_about(session: Session, message_ids: Collection[int]) -> Sequence[CaseRow]:
    threads = select(MessageRow.thread_id).where(MessageRow.id.in_(message_ids))
    return session.scalars(
        select(CaseRow).where(
            CaseRow.thread_id.in_(threads),
            CaseRow.message_id.in_(message_ids),
            CaseRow.state.in_(_OPEN),
        )
    ).all()


def texts_of(session: Session, message_ids: Collection[int]) -> Sequence[tuple[int, str, str]]:
    """Each one's id, title and body."""
    texts = select(TextRow.message_id, TextRow.title, TextRow.body)
    return session.execute(texts.where(TextRow.message_id.in_(message_ids))).all()


def note_wordings(session: Session, digests: Mapping[int, bytes]) -> None:
    if rows := [{"message_id": id_, "digest": digest} for id_, digest in digests.items()]:
        insert = upsert(session, ForgottenWordingRow).on_conflict_do_nothing()
        session.connection().execute(insert, rows)


def forgotten_wordings(session: Session, message_ids: Collection[int]) -> dict[int, bytes]:
    columns = (ForgottenWordingRow.message_id, ForgottenWordingRow.digest)
    return dict(iter(session.execute(select(*columns).where(columns[0].in_(message_ids)))))


def mark_forgotten(session: Session, message_ids: Collection[int], why: str) -> None:
    """Call once their words are gone. Why they went replaces any earlier change."""
    these = update(MessageRow).where(MessageRow.id.in_(message_ids))
    session.execute(these.values(forgotten_as=why, url=None, author_role=None))
    for table in (FlagRow, CaseRow):
        changed = update(table).where(table.message_id.in_(message_ids), table.change.is_not(None))
        session.execute(changed.values(change=why))
    refresh_thread_labels(session, by_thread(session, message_ids))


def keep_masked(
    session: Session, message_ids: Collection[int], names: Iterable[HiddenName]
) -> None:
    rows = [{"message_id": id_, **name._asdict()} for name in names for id_ in message_ids]
    if rows:
        session.connection().execute(upsert(session, ErasedNameRow).on_conflict_do_nothing(), rows)


def hidden_names(session: Session) -> list[HiddenName]:
    return [HiddenName(*row) for row in session.execute(select(*HIDDEN_NAME).distinct())]


def erased_names_in(session: Session, source_id: int, threads: Collection[str]) -> list[ErasedName]:
    opened = and_(MessageRow.opens, FORGOTTEN.is_not_distinct_from(ERASED))
    rows = session.execute(
        select(ThreadRow.external_id, opened, *HIDDEN_NAME)
        .join_from(ErasedNameRow, MessageRow)
        .join(ThreadRow)
        .where(ThreadRow.external_id.in_(threads), ThreadRow.source_id == source_id)
        .distinct()
    )
    return [ErasedName(row[0], row[1], HiddenName(*row[2:])) for row in rows]


def drop_name(session: Session, person_id: int) -> None:
    """With the forum's own number for them."""
    session.execute(delete(MemberIdRow).where(MemberIdRow.person_id == person_id))
    session.execute(update(PersonRow).where(PersonRow.id == person_id).values(name=None))


def flush_old_pages(engine: Engine) -> None:
    """SQLite overwrites what is deleted, but earlier copies linger in its write-ahead log."""
    if engine.dialect.name == "sqlite":
        scrub(engine)
        empty_log(engine)


def erase_from_research(session: Session, person_id: int) -> None:
    session.execute(_FORGET_FINDINGS)
    session.execute(delete(CohortMemberRow).where(CohortMemberRow.person_id == person_id))


def erase_findings_before(session: Session, cutoff: datetime) -> None:
    earliest = FindingsRow.earliest
    session.execute(_FORGET_FINDINGS.where(or_(earliest.is_(None), earliest < cutoff)))
