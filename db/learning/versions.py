"""Versions of the heads that were trained on site."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from db.scoring.tables import HeadsRow, Lane, WorkRow


def all_versions(session: Session) -> Sequence[HeadsRow]:
    return session.scalars(select(HeadsRow).order_by(HeadsRow.id.desc())).all()


def activate(session: Session, heads_id: int) -> None:
    """With 0, which no row has, the shipped heads do the scoring."""
    session.execute(update(HeadsRow).values(active=HeadsRow.id == heads_id))


def retired_heads_id(session: Session, fingerprint: str) -> int | None:
    """The version that was in use until this encoder came, unless another has been chosen since."""
    return session.scalar(
        select(HeadsRow.id).where(HeadsRow.active, HeadsRow.fingerprint != fingerprint).limit(1)
    )


def is_rescoring(session: Session) -> bool:
    waiting = select(WorkRow.message_id).where(WorkRow.lane == int(Lane.RESCORE))
    return session.scalar(waiting.limit(1)) is not None
