"""Messages' present words and their other wordings, and what must go when words do."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import and_, bindparam, case, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from db.statements import Values, update_rows, upsert
from db.tables.forum import (
    UNSCORED_WORDING,
    WRITTEN_AT,
    Aside,
    EarlierTextRow,
    FoundNamesRow,
    MessageRow,
    OtherWordingRow,
    PersonRow,
    TextRow,
)
from db.tables.scoring import ReadingRow, ScoreRow, SecondOpinionRow, WorkRow
from db.tables.threads import CodingRow, SampledRow, TagRow
from db.threads import search_index

# Every table, keyed by message, that holds a wording or something made from it.
_MADE_FROM_TEXT = (
    *(TextRow, FoundNamesRow, ReadingRow, ScoreRow, SecondOpinionRow),
    *(WorkRow, SampledRow, CodingRow),
)
# A person's label was for other words. Until the new ones are scored, it may warn but not reassure.
_URGENT_LABEL = case((MessageRow.triage_human.in_(["crisis", "red"]), MessageRow.triage_human))
_Other = OtherWordingRow
_IS_RIVAL = _Other.why == Aside.RIVAL


class Rival(NamedTuple):
    """Other words that came under a message's id, and may be the right ones."""

    title: str
    body: str
    triage: str | None
    author: str | None  # None where it is the message's

    def __repr__(self) -> str:
        return "Rival()"  # members' words stay out of logs


class RewordedEarlier(NamedTuple):
    """Someone else's earlier message, which was calm when this one was written."""

    message_id: int
    earlier_id: int
    earlier_label: str | None
    is_answered: bool  # whether it is the parent or the opening post


def clear_texts(session: Session, message_ids: Collection[int]) -> None:
    """Drop the words and their labels."""
    connection = session.connection()
    for table in _MADE_FROM_TEXT:
        connection.execute(delete(table).where(table.message_id.in_(message_ids)))
    search_index.remove(session, message_ids)
    these = MessageRow.id.in_(message_ids)
    connection.execute(
        update(MessageRow)
        .where(these)
        .values(revision=MessageRow.revision + 1, triage_model=None, triage=_URGENT_LABEL)
    )


def drop_tags(session: Session, message_ids: Collection[int]) -> None:
    """They outlive an edit, but not a deletion."""
    session.connection().execute(delete(TagRow).where(TagRow.message_id.in_(message_ids)))


def seen_among(
    session: Session, digests: Mapping[int, Collection[bytes]]
) -> dict[int, dict[bytes, bool]]:
    """By message: those of its digests that it has had before, with whether each is a rival."""
    seen: dict[int, dict[bytes, bool]] = defaultdict(dict)
    if digests:
        same = and_(
            _Other.message_id == EarlierTextRow.message_id, _Other.digest == EarlierTextRow.digest
        )
        rows = session.connection().execute(
            select(EarlierTextRow.message_id, EarlierTextRow.digest, _IS_RIVAL)
            .outerjoin(_Other, same)
            .where(
                EarlierTextRow.message_id.in_(digests),
                EarlierTextRow.digest.in_({each for among in digests.values() for each in among}),
            )
        )
        for message_id, digest, is_rival in rows:
            seen[message_id][digest] = bool(is_rival)
    return seen


def remember(session: Session, digests: Mapping[int, Collection[bytes]]) -> None:
    if rows := [{"message_id": id_, "digest": each} for id_ in digests for each in digests[id_]]:
        session.connection().execute(upsert(session, EarlierTextRow).on_conflict_do_nothing(), rows)


def put_aside(session: Session, rows: Sequence[Values]) -> None:
    insert = upsert(session, _Other)
    new = insert.excluded
    again = {
        "why": case((_IS_RIVAL, _Other.why), else_=new.why),
        "may_open_case": or_(_Other.may_open_case, new.may_open_case),
    }
    session.connection().execute(
        insert.on_conflict_do_update(index_elements=["message_id", "digest"], set_=again), rows
    )


def take_back(session: Session, digests: Mapping[int, bytes]) -> None:
    """For wordings that have become their messages' present ones."""
    this = and_(_Other.message_id == bindparam("message"), _Other.digest == bindparam("wording"))
    rows = [{"message": id_, "wording": digest} for id_, digest in digests.items()]
    session.connection().execute(delete(_Other).where(this), rows)


def on_deletion(session: Session, message_ids: Collection[int]) -> None:
    """Rivals go with their message, once they have been scored."""
    these, connection = _Other.message_id.in_(message_ids), session.connection()
    connection.execute(delete(_Other).where(these, _Other.triage.is_not(None)))
    connection.execute(update(_Other).where(these).values(why=Aside.DELETED))


def forget(session: Session, message_ids: Collection[int]) -> None:
    for table in (EarlierTextRow, _Other):
        session.connection().execute(delete(table).where(table.message_id.in_(message_ids)))


def mark_scored(session: Session, message_id: int, digest: bytes, label: str | None) -> None:
    this = and_(_Other.message_id == message_id, _Other.digest == digest)
    session.connection().execute(update(_Other).where(this).values(triage=label))


def pin_writer(session: Session, message_id: int, person_id: int) -> None:
    """Before the message passes to the writer of a rival."""
    own = and_(_Other.message_id == message_id, _Other.person_id.is_(None))
    session.connection().execute(update(_Other).where(own).values(person_id=person_id))


def note_calm(session: Session, until: Mapping[int, datetime]) -> None:
    """Call before these messages' words change or go. It passes over those that are urgent."""
    calm = select(MessageRow.id).where(
        MessageRow.id.in_(until),
        MessageRow.has_text,
        func.coalesce(MessageRow.triage_model, "").not_in(["crisis", "red"]),
    )
    set_calm_until(session, {id_: until[id_] for id_ in session.scalars(calm)})


def set_calm_until(session: Session, until: Mapping[int, datetime | None]) -> None:
    update_rows(session, MessageRow, [{"key": id_, "calm_until": until[id_]} for id_ in until])


def reworded_since(session: Session, message_ids: Collection[int]) -> list[RewordedEarlier]:
    earlier = aliased(MessageRow)
    worded_at = func.coalesce(MessageRow.calm_until, MessageRow.edited_at, WRITTEN_AT)
    is_answered = or_(earlier.opens, earlier.id == MessageRow.parent_id)
    query = select(MessageRow.id, earlier.id, earlier.triage_model, is_answered).where(
        MessageRow.id.in_(message_ids),
        earlier.thread_id == MessageRow.thread_id,
        earlier.calm_until > worded_at,
        earlier.position + 0 < MessageRow.position,  # adding 0 keeps it on the smaller index
        earlier.person_id != MessageRow.person_id,
        or_(earlier.has_text, is_answered),
    )
    return [RewordedEarlier(*row) for row in session.connection().execute(query)]


def any_unscored(session: Session) -> bool:
    return bool(session.scalar(select(exists(_Other.id).where(UNSCORED_WORDING))))


def ready_to_score(session: Session, now: datetime, limit: int) -> Sequence[OtherWordingRow]:
    """Those that no scorer holds, live ones first. A rival waits for its message's own score."""
    ready = (
        select(_Other)
        .join(MessageRow, MessageRow.id == _Other.message_id)
        .where(UNSCORED_WORDING, or_(_Other.leased_until.is_(None), _Other.leased_until < now))
        .where(or_(~_IS_RIVAL, ~MessageRow.has_text, MessageRow.triage_model.is_not(None)))
        .order_by(_Other.import_id, _Other.id)
        .limit(limit)
    )
    live = session.scalars(ready.where(_Other.import_id.is_(None))).all()
    return live or session.scalars(ready).all()


def rivals_of(session: Session, message_ids: Collection[int]) -> dict[int, list[Rival]]:
    """By message, the latest first."""
    rivals = defaultdict(list)
    query = (
        select(_Other.message_id, _Other.title, _Other.body, _Other.triage)
        .add_columns(PersonRow.name.label("author"))
        .outerjoin(PersonRow, PersonRow.id == _Other.person_id)
        .where(_Other.message_id.in_(message_ids), _IS_RIVAL)
    )
    for message_id, *rival in session.connection().execute(query.order_by(_Other.id.desc())):
        rivals[message_id].append(Rival(*rival))
    return rivals
