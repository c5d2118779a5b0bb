"""Reading every message with its scores, in short queries that hold up no writer."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Text, case, cast, func, null, select
from sqlalchemy.orm import Session, aliased

from db.forum.filters import PENDING, Filters, conditions
from db.forum.lookup import AnyRow
from db.forum.tables import WRITTEN_AT, MessageRow, PersonRow, SourceRow, TextRow, ThreadRow
from db.scoring.tables import ScoreRow

CHUNK_SIZE = 2000

NUMBERS = (
    ScoreRow.p_green,
    ScoreRow.p_amber,
    ScoreRow.p_red,
    ScoreRow.p_crisis,
    ScoreRow.helpfulness,
    ScoreRow.p_harmful,
    ScoreRow.tone,
    ScoreRow.forecast,
    ScoreRow.forecast_low,
    ScoreRow.forecast_high,
)


class Chunk(NamedTuple):
    thread_ids: Sequence[int]
    positions: range | None  # where one thread fills several chunks


def plan_chunks(session: Session) -> Iterator[Chunk]:
    """Threads from the oldest on, in an order that does not depend on how they arrived."""
    name = ThreadRow.external_id
    same_everywhere = "C" if session.get_bind().dialect.name == "postgresql" else "BINARY"
    query = select(ThreadRow.id, ThreadRow.message_count).order_by(
        ThreadRow.started_at, func.length(name), name.collate(same_everywhere), ThreadRow.source_id
    )
    threads, size = array("l"), 0
    for thread_id, count in session.connection().execute(query):
        if threads and size + count > CHUNK_SIZE:
            yield Chunk(threads, None)
            threads, size = array("l"), 0
        if count > CHUNK_SIZE:
            for start in range(0, count, CHUNK_SIZE):
                yield Chunk([thread_id], range(start, start + CHUNK_SIZE))
        else:
            threads.append(thread_id)
            size += count
    if threads:
        yield Chunk(threads, None)


def read_chunk(session: Session, chunk: Chunk, filters: Filters, with_text: bool) -> list[AnyRow]:
    """Rows in the order that `core.export.rows` unpacks."""
    if "unread" in filters.labels:  # the export calls whatever has no label unread
        filters = replace(filters, labels=(*filters.labels, PENDING))
    community = func.coalesce(MessageRow.community, ThreadRow.community)
    parent = aliased(MessageRow)
    numbered_parent = select(parent.external_id).where(parent.id == MessageRow.parent_id)
    parent_is_named = MessageRow.parent_external_id.is_not(None)
    query = (
        select(
            MessageRow.thread_id,
            SourceRow.name,
            MessageRow.kind,
            MessageRow.external_id,
            ThreadRow.external_id,
            case((parent_is_named, MessageRow.parent_kind), else_=MessageRow.kind),
            func.coalesce(MessageRow.parent_external_id, numbered_parent.scalar_subquery()),
            MessageRow.position,
            community,
            PersonRow.name,
            MessageRow.created_at,
            case((MessageRow.person_id == ThreadRow.author_id, 1), else_=0),
            func.coalesce(MessageRow.triage, "unread"),
            MessageRow.triage_model,
            MessageRow.triage_human,
            case(
                (MessageRow.deleted, "deleted"),
                (~MessageRow.has_text, "empty"),
                (MessageRow.triage_model.is_(None), PENDING),
                else_=ScoreRow.unread_reason,
            ),
            cast(ScoreRow.reasons, Text),
            ScoreRow.reply,
            ScoreRow.model_version,
            *((MessageRow.url, TextRow.title, TextRow.body) if with_text else [null()] * 3),
            *NUMBERS,
        )
        .select_from(MessageRow)
        .join(ThreadRow)
        .join(SourceRow, SourceRow.id == MessageRow.source_id)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .outerjoin(ScoreRow)
        .where(
            MessageRow.thread_id.in_(list(chunk.thread_ids)),
            *conditions(filters, MessageRow.triage, community, WRITTEN_AT),
        )
        .order_by(MessageRow.thread_id, MessageRow.position)
    )
    if with_text:
        query = query.outerjoin(TextRow, TextRow.message_id == MessageRow.id)
    if chunk.positions:
        query = query.where(MessageRow.position.between(chunk.positions[0], chunk.positions[-1]))
    order = {thread_id: rank for rank, thread_id in enumerate(chunk.thread_ids)}
    return sorted(session.connection().execute(query).all(), key=lambda row: order[row[0]])
