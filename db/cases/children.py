"""Members' ages and the invitations made to them: keeping, finding and forgetting them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import starmap
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, union, update
from sqlalchemy.orm import Session, aliased

from db.cases.facts import ANSWERS, in_context
from db.statements import Values, insert_rows, update_rows, upsert
from db.tables.children import AgeCorrectionRow, InvitationRow, StatedAgeRow
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, SourceRow, TextRow, ThreadRow
from db.tables.scoring import ScoreRow

_Before, _Recipient = aliased(MessageRow), aliased(PersonRow)
_HAS_CUES = ScoreRow.child_cues.is_not(None)


class CuedMessage(NamedTuple):
    """A message with what its present words say of a child's safety, and where it stands."""

    id: int
    revision: int
    import_id: int | None
    thread_id: int
    person_id: int
    name: str | None
    role: str | None
    source_id: int
    forum: str
    community: str | None
    written_at: datetime
    thread_author_id: int | None
    answers: int | None
    follows: int | None  # the writer of the message before it, if it names no parent
    body: str | None
    cues: Any  # JSON, whose form the classifiers know

    def __repr__(self) -> str:
        return f"CuedMessage({self.id})"  # members' words stay out of logs


class StatedAge(NamedTuple):
    person_id: int
    message_id: int
    thread_id: int
    at: datetime
    youngest: int
    oldest: int
    basis: str


class StoredInvitation(NamedTuple):
    id: int
    message_id: int
    revision: int
    recipient_id: int | None
    kinds: list[str]
    is_approach: bool


class Approach(NamedTuple):
    message_id: int
    thread_id: int
    at: datetime
    sender_id: int
    sender: str | None
    child_id: int | None  # null: all who read an under-18s' community
    child: str | None
    kinds: list[str]


class ApproachedChildren(NamedTuple):
    sender_id: int
    children: int
    last_message_id: int  # to arrive
    last_at: datetime


_FOLLOWS = (
    select(_Before.person_id)
    .where(
        MessageRow.parent_id.is_(None),
        _Before.thread_id == MessageRow.thread_id,
        _Before.position == MessageRow.position - 1,
    )
    .limit(1)
    .scalar_subquery()
)
_MESSAGES = (
    in_context(
        select(
            *(MessageRow.id, MessageRow.revision, MessageRow.import_id, MessageRow.thread_id),
            *(MessageRow.person_id, PersonRow.name, MessageRow.author_role),
            *(MessageRow.source_id, SourceRow.name, MessageRow.community, WRITTEN_AT),
            *(ThreadRow.author_id, ANSWERS, _FOLLOWS, TextRow.body, ScoreRow.child_cues),
        )
    )
    .join(PersonRow, PersonRow.id == MessageRow.person_id)
    .join(SourceRow, SourceRow.id == MessageRow.source_id)
    .outerjoin(TextRow, TextRow.message_id == MessageRow.id)
)
_APPROACHES = (
    select(
        *(MessageRow.id, MessageRow.thread_id, WRITTEN_AT, MessageRow.person_id, PersonRow.name),
        *(InvitationRow.recipient_id, _Recipient.name, InvitationRow.kinds),
    )
    .join_from(InvitationRow, MessageRow)
    .join(PersonRow, PersonRow.id == MessageRow.person_id)
    .outerjoin(_Recipient, _Recipient.id == InvitationRow.recipient_id)
    .order_by(WRITTEN_AT.desc(), InvitationRow.id)
)
# Not a bare boolean, which SQLite would match with no index.
_IS_APPROACH = InvitationRow.is_approach.in_([True])


def cued_among(session: Session, message_ids: Collection[int]) -> set[int]:
    """Those that have cues now, or had."""
    with_cues = select(ScoreRow.message_id).where(ScoreRow.message_id.in_(message_ids), _HAS_CUES)
    kept = (
        select(table.message_id).where(table.message_id.in_(message_ids))
        for table in (StatedAgeRow, InvitationRow)
    )
    return set(session.scalars(union(with_cues, *kept)))


def cued_messages(session: Session, message_ids: Collection[int]) -> list[CuedMessage]:
    query = _MESSAGES.where(MessageRow.id.in_(message_ids)).order_by(MessageRow.id)
    return list(starmap(CuedMessage, session.execute(query)))


def touched_by_age(session: Session, people: Collection[int], since: datetime) -> set[int]:
    """The invitations to and from these people, and their own later messages with cues."""
    theirs = select(MessageRow.id).where(MessageRow.person_id.in_(people))
    to_them = select(InvitationRow.message_id).where(InvitationRow.recipient_id.in_(people))
    from_them = theirs.join(InvitationRow)
    lately = theirs.join(ScoreRow).where(since <= WRITTEN_AT, _HAS_CUES)
    return set(session.scalars(union(to_them, from_them, lately)))


def touched_by_settings(session: Session, since: datetime) -> list[int]:
    """Every invitation, and the later messages with cues."""
    lately = select(MessageRow.id).join(ScoreRow).where(since <= WRITTEN_AT, _HAS_CUES)
    return sorted(session.scalars(union(select(InvitationRow.message_id), lately)))


def clear_wording(session: Session, message_id: int, revision: int) -> None:
    """What one wording gave, before it is read again. What earlier wordings gave stays."""
    for table in (StatedAgeRow, InvitationRow):
        session.connection().execute(
            delete(table).where(table.message_id == message_id, table.revision == revision)
        )


def keep_age(session: Session, message_id: int, values: Values) -> None:
    insert = upsert(session, StatedAgeRow).values(message_id=message_id, **values)
    session.connection().execute(
        insert.on_conflict_do_update(index_elements=["message_id"], set_=values)
    )


def keep_invitations(session: Session, message_id: int, rows: Sequence[Values]) -> None:
    session.connection().execute(delete(InvitationRow).filter_by(message_id=message_id))
    insert_rows(session, InvitationRow, [{"message_id": message_id, **row} for row in rows])


def stated_ages(session: Session, people: Collection[int]) -> list[StatedAge]:
    """The earliest first."""
    query = (
        select(MessageRow.person_id, MessageRow.id, MessageRow.thread_id, WRITTEN_AT)
        .add_columns(StatedAgeRow.youngest, StatedAgeRow.oldest, StatedAgeRow.basis)
        .join_from(MessageRow, StatedAgeRow)
        .where(MessageRow.person_id.in_(people))
        .order_by(WRITTEN_AT, MessageRow.id)
    )
    return list(starmap(StatedAge, session.execute(query)))


def corrections(session: Session, people: Collection[int]) -> dict[int, AgeCorrectionRow]:
    query = select(AgeCorrectionRow).where(AgeCorrectionRow.person_id.in_(people))
    return {row.person_id: row for row in session.scalars(query)}


def ever_younger_than(session: Session, years: int) -> set[int]:
    """People who have given such an age, or been given one, however long ago."""
    said = select(MessageRow.person_id).where(
        MessageRow.id.in_(select(StatedAgeRow.message_id).where(StatedAgeRow.oldest < years))
    )
    given = select(AgeCorrectionRow.person_id).where(AgeCorrectionRow.years < years)
    return set(session.scalars(union(said, given)))


def invitations_in(session: Session, message_ids: Collection[int]) -> list[StoredInvitation]:
    columns = (getattr(InvitationRow, name) for name in StoredInvitation._fields)
    query = select(*columns).where(InvitationRow.message_id.in_(message_ids))
    return list(starmap(StoredInvitation, session.execute(query.order_by(InvitationRow.id))))


def mark_approach(session: Session, invitation_id: int, is_approach: bool) -> None:
    update_rows(session, InvitationRow, [{"key": invitation_id, "is_approach": is_approach}])


def approaches_by(session: Session, person_id: int, limit: int) -> list[Approach]:
    """The latest first."""
    return _approaches(session, MessageRow.person_id == person_id, limit)


def approaches_to(session: Session, person_id: int, limit: int) -> list[Approach]:
    return _approaches(session, InvitationRow.recipient_id == person_id, limit)


def approached_children(
    session: Session, least: int, senders: Collection[int] | None = None
) -> list[ApproachedChildren]:
    """Those who have approached at least that many children, among `senders` or among all."""
    children = func.count(InvitationRow.recipient_id.distinct())
    query = (
        select(MessageRow.person_id, children, func.max(MessageRow.id), func.max(WRITTEN_AT))
        .join_from(InvitationRow, MessageRow)
        .where(_IS_APPROACH, *([] if senders is None else [MessageRow.person_id.in_(senders)]))
        .group_by(MessageRow.person_id)
        .having(children >= least)
    )
    return list(starmap(ApproachedChildren, session.execute(query)))


def names_and_roles(
    session: Session, thread_id: int, people: Collection[int]
) -> Sequence[tuple[int, str | None, str | None]]:
    """Each with every role that their messages in this thread have had."""
    in_thread = (MessageRow.person_id == PersonRow.id) & (MessageRow.thread_id == thread_id)
    query = select(PersonRow.id, PersonRow.name, MessageRow.author_role).distinct()
    return session.execute(
        query.outerjoin(MessageRow, in_thread).where(PersonRow.id.in_(people))
    ).all()


def pass_on(session: Session, old_id: int, new_id: int) -> None:
    """When two names turn out to be one member's. The later correction stands."""
    theirs = update(InvitationRow).where(InvitationRow.recipient_id == old_id)
    session.execute(theirs.values(recipient_id=new_id))
    both = corrections(session, [old_id, new_id])
    if old := both.get(old_id):
        latest = max(both.values(), key=lambda row: row.at)
        session.merge(AgeCorrectionRow(person_id=new_id, years=latest.years, at=latest.at))
        session.delete(old)


def forget_messages(session: Session, message_ids: Collection[int]) -> None:
    for table in (StatedAgeRow, InvitationRow):
        session.execute(delete(table).where(table.message_id.in_(message_ids)))


def _approaches(session: Session, whose: ColumnElement[bool], limit: int) -> list[Approach]:
    rows = session.execute(_APPROACHES.where(whose, InvitationRow.is_approach).limit(limit))
    return list(starmap(Approach, rows))
