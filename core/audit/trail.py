"""Writing to the audit trail."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from core import clock
from core.accounts.actors import SYSTEM, Actor
from db.audit.tables import AuditRow

Detail = str | int | float | bool | Sequence[str] | Sequence[int] | None


def record(
    session: Session,
    actor: Actor | None,
    action: str,
    /,
    *,
    case_id: int | None = None,
    message_id: int | None = None,
    **details: Detail,
) -> None:
    """Add a row, such as "case.claim", in the transaction that makes the change.

    Details are ids, codes and numbers. Nothing can be erased from here, so never pass a member's
    words or name.
    """
    actor = actor or SYSTEM
    session.add(
        AuditRow(
            at=clock.now(),
            actor_id=actor.id,
            agent=actor.name if actor.id is None else None,
            action=action,
            topic=action.partition(".")[0],
            case_id=case_id,
            message_id=message_id,
            details={name: value for name, value in details.items() if value is not None},
        )
    )
