"""Lists of people."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from db.bulk import insert_rows
from db.forum.lookup import AnyRow
from db.research.tables import CohortListRow, CohortMemberRow


def all_lists(session: Session) -> Sequence[AnyRow]:
    """Id, name and size."""
    query = select(CohortListRow.id, CohortListRow.name, func.count(CohortMemberRow.person_id))
    query = query.outerjoin(CohortMemberRow).group_by(CohortListRow.id)
    return session.connection().execute(query.order_by(CohortListRow.name)).all()


def find_list(session: Session, name: str) -> int | None:
    return session.scalar(select(CohortListRow.id).where(CohortListRow.name == name))


def add_list(session: Session, name: str, people: Sequence[int]) -> int:
    row = CohortListRow(name=name)
    session.add(row)
    session.flush()
    insert_rows(session, CohortMemberRow, [{"list_id": row.id, "person_id": id_} for id_ in people])
    return row.id


def drop_list(session: Session, list_id: int) -> None:
    session.execute(delete(CohortMemberRow).where(CohortMemberRow.list_id == list_id))
    session.execute(delete(CohortListRow).where(CohortListRow.id == list_id))
