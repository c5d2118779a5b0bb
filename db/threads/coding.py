"""Queries on tags, samples and the blind labels that people gave."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, aliased

from db.tables.accounts import AccountRow
from db.tables.forum import MessageRow, ThreadRow
from db.tables.scoring import ScoreRow
from db.tables.threads import CodingRow, SampledRow, SampleRow, TagRow
from db.threads.filters import Selection


class ModelLabel(NamedTuple):
    label: str | None
    model_version: str | None


class SampleProgress(NamedTuple):
    sample: SampleRow
    size: int
    coders: int
    done: int  # by the account that asked


class BlindLabel(NamedTuple):
    account_id: int
    coder: str
    message_id: int
    label: str


def tag_counts(session: Session) -> dict[str, int]:
    return dict(iter(session.execute(select(TagRow.name, func.count()).group_by(TagRow.name))))


def thread_tags(session: Session, thread_id: int) -> dict[int, list[str]]:
    query = select(TagRow.message_id, TagRow.name).join(MessageRow)
    found = defaultdict(list)
    for message_id, name in session.execute(query.where(MessageRow.thread_id == thread_id)):
        found[message_id].append(name)
    return {message_id: sorted(names) for message_id, names in found.items()}


def remove_tag(session: Session, message_id: int, names: Collection[str]) -> None:
    session.execute(delete(TagRow).where(TagRow.message_id == message_id, TagRow.name.in_(names)))


def candidates(session: Session, selection: Selection, task: str) -> Sequence[int]:
    query = select(MessageRow.id).join(ThreadRow)
    query = query.where(MessageRow.has_text, *selection.of_messages(session))
    if task == "reply":
        query = query.where(MessageRow.person_id != ThreadRow.author_id)
    query = query.order_by(MessageRow.id).execution_options(yield_per=10_000)
    return array("q", session.connection().scalars(query))


def model_labels(session: Session, message_ids: Sequence[int], task: str) -> dict[int, ModelLabel]:
    """The label and the model's version, of those messages that still have words."""
    label = ScoreRow.triage if task == "triage" else ScoreRow.reply
    query = select(MessageRow.id, label, ScoreRow.model_version).outerjoin(ScoreRow)
    rows = session.execute(query.where(MessageRow.id.in_(message_ids), MessageRow.has_text))
    return {id_: ModelLabel(said, version) for id_, said, version in rows}


def sample_named(session: Session, name: str) -> SampleRow | None:
    return session.scalar(select(SampleRow).where(SampleRow.name == name))


def summaries(
    session: Session, account_id: int | None, sample_id: int | None = None
) -> list[SampleProgress]:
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
    return [SampleProgress(*row) for row in session.execute(query.order_by(SampleRow.id.desc()))]


def sampled_messages(session: Session, sample_id: int) -> Sequence[SampledRow]:
    query = select(SampledRow).where(SampledRow.sample_id == sample_id)
    return session.scalars(query.order_by(SampledRow.position)).all()


def codings(session: Session, sample_id: int) -> list[BlindLabel]:
    rows = session.execute(
        select(CodingRow.account_id, AccountRow.name, CodingRow.message_id, CodingRow.label)
        .join(AccountRow)
        .where(CodingRow.sample_id == sample_id)
        .order_by(CodingRow.account_id)
    )
    return [BlindLabel(*row) for row in rows]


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


def remove_sample(session: Session, sample_id: int) -> None:
    for table in (CodingRow, SampledRow):
        session.execute(delete(table).where(table.sample_id == sample_id))
    session.execute(delete(SampleRow).where(SampleRow.id == sample_id))
