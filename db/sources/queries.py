"""Finding feeds, tokens, and the messages that a poller looks at again."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.cases.tables import CaseRow, FlagRow, Level, State
from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, SourceRow, TextRow, ThreadRow
from db.sources.tables import FeedRow, IngestTokenRow


def source_names(session: Session) -> Sequence[str]:
    return session.scalars(select(SourceRow.name).order_by(SourceRow.name)).all()


def feeds(session: Session) -> Sequence[FeedRow]:
    return session.scalars(select(FeedRow).order_by(FeedRow.source)).all()


def feed_of(session: Session, source: str) -> FeedRow | None:
    return session.scalar(select(FeedRow).where(FeedRow.source == source))


def tokens(session: Session) -> Sequence[IngestTokenRow]:
    return session.scalars(select(IngestTokenRow).order_by(IngestTokenRow.id)).all()


def token_hashed(session: Session, token_hash: str) -> IngestTokenRow | None:
    return session.scalar(select(IngestTokenRow).where(IngestTokenRow.token_hash == token_hash))


def flagged_in_open_cases(
    session: Session, source_id: int, *, urgent: bool, after: int, limit: int
) -> Sequence[AnyRow]:
    """Their ids, ids at the source and titles, in the order of the first."""
    flagged = (
        select(FlagRow.message_id)
        .join(CaseRow, CaseRow.id == FlagRow.case_id)
        .where(
            CaseRow.state.in_([State.OPEN, State.ANSWERED]),
            CaseRow.level <= Level.RED if urgent else CaseRow.level > Level.RED,
        )
    )
    return session.execute(
        select(MessageRow.id, MessageRow.external_id, TextRow.title)
        .join(TextRow)
        .where(MessageRow.id.in_(flagged), MessageRow.id > after, MessageRow.source_id == source_id)
        .order_by(MessageRow.id)
        .limit(limit)
    ).all()


def threads_without_opener(
    session: Session, source_id: int, external_ids: Collection[str]
) -> Sequence[str]:
    return session.scalars(
        select(ThreadRow.external_id).where(
            ThreadRow.source_id == source_id,
            ThreadRow.external_id.in_(external_ids),
            ThreadRow.author_id.is_(None),
        )
    ).all()
