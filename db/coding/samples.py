"""Samples, and the labels that people gave them."""

from array import array
from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, aliased

from db.accounts.tables import AccountRow
from db.coding.tables import CodingRow, SampledRow, SampleRow
from db.forum.filters import Selection
from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, ThreadRow
from db.scoring.tables import ScoreRow


def candidates(session: Session, selection: Selection, task: str) -> Sequence[int]:
    query = select(MessageRow.id).join(ThreadRow)
    query = query.where(MessageRow.has_text, *selection.of_messages(session))
    if task == "reply":
        query = query.where(MessageRow.person_id != ThreadRow.author_id)
    query = query.order_by(MessageRow.id).execution_options(yield_per=10_000)
    return array("q", session.connection().scalars(query))


def model_labels(session: Session, message_ids: Sequence[int], task: str) -> dict[int, AnyRow]:
    """The label and the model's version, of those messages that still have words."""
    label = ScoreRow.triage if task == "triage" else ScoreRow.reply
    query = select(MessageRow.id, label.label("label"), ScoreRow.model_version).outerjoin(ScoreRow)
    rows = session.execute(query.where(MessageRow.id.in_(message_ids), MessageRow.has_text))
    return {row.id: row for row in rows}


def named(session: Session, name: str) -> SampleRow | None:
    return session.scalar(select(SampleRow).where(SampleRow.name == name))


def summaries(
    session: Session, account_id: int | None, sample_id: int | None = None
) -> Sequence[AnyRow]:
    """Each sample with its size, its coders and this account's labels, newest first."""
    coded = CodingRow.sample_id == SampleRow.id
    counts = (
        select(func.count()).where(SampledRow.sample_id == SampleRow.id),
        select(func.count(CodingRow.account_id.distinct())).where(coded),
        select(func.count()).where(coded, CodingRow.account_id == account_id),
    )
    query = select(SampleRow, *(count.scalar_subquery() for count in counts))
    if sample_id is not None:
        query = query.where(SampleRow.id == sample_id)
    return session.execute(query.order_by(SampleRow.id.desc())).all()


def members(session: Session, sample_id: int) -> Sequence[SampledRow]:
    query = select(SampledRow).where(SampledRow.sample_id == sample_id)
    return session.scalars(query.order_by(SampledRow.position)).all()


def codings(session: Session, sample_id: int) -> Sequence[AnyRow]:
    return session.execute(
        select(CodingRow.account_id, AccountRow.name, CodingRow.message_id, CodingRow.label)
        .join(AccountRow)
        .where(CodingRow.sample_id == sample_id)
        .order_by(CodingRow.account_id)
    ).all()


def labels_by(session: Session, sample_id: int, account_id: int | None) -> dict[int, str]:
    query = select(CodingRow.message_id, CodingRow.label).where(
        CodingRow.sample_id == sample_id, CodingRow.account_id == account_id
    )
    return dict(iter(session.execute(query)))


def context_of(session: Session, message_id: int) -> list[int]:
    """The thread's first message and the one that this answers, where they are others."""
    parent = aliased(MessageRow)
    found = session.execute(
        select(ThreadRow.first_message_id, parent.id)
        .join_from(MessageRow, ThreadRow)
        .outerjoin(parent, parent.id == MessageRow.parent_id)
        .where(MessageRow.id == message_id)
    ).one()
    return [id_ for id_ in dict.fromkeys(found) if id_ not in (None, message_id)]


def remove(session: Session, sample_id: int) -> None:
    for table in (CodingRow, SampledRow):
        session.execute(delete(table).where(table.sample_id == sample_id))
    session.execute(delete(SampleRow).where(SampleRow.id == sample_id))
