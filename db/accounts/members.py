"""The forum's members, for finding the one behind a pseudonym."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.forum.tables import PersonRow, SourceRow


def named_members(session: Session, after: int, limit: int) -> list[tuple[int, str, str]]:
    """Id, source and name."""
    query = (
        select(PersonRow.id, SourceRow.name, PersonRow.name)
        .join(SourceRow)
        .where(PersonRow.id > after, PersonRow.name.is_not(None))
    )
    rows = session.execute(query.order_by(PersonRow.id).limit(limit))
    return [(id, source, name or "") for id, source, name in rows]
