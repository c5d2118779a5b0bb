"""The current labels of messages and threads, which are stored so that lists derive nothing."""

from collections.abc import Collection, Mapping

from sqlalchemy import bindparam, case, func, select, update
from sqlalchemy.orm import Session

from db.forum.tables import MessageRow, ThreadRow

# A thread is green only once all of it has been scored as green.
_PENDING = 2
_URGENCY = {"green": 1, "unread": 3, "amber": 4, "red": 5, "crisis": 6}


def set_human_label(session: Session, message_id: int, label: str | None) -> None:
    """Record a person's label, or with `None` withdraw it."""
    set_human_labels(session, {message_id: label})


def set_human_labels(session: Session, labels: Mapping[int, str | None]) -> None:
    thread_ids: set[int] = set()
    for label in set(labels.values()):
        thread_ids.update(
            session.scalars(
                update(MessageRow)
                .where(MessageRow.id.in_([id_ for id_ in labels if labels[id_] == label]))
                .values(triage_human=label, triage=label or MessageRow.triage_model)
                .returning(MessageRow.thread_id)
            )
        )
    refresh_thread_labels(session, thread_ids)


def set_model_labels(session: Session, labels: Mapping[int, str | None]) -> None:
    """Record labels by message id. The caller refreshes the threads."""
    if labels:
        session.connection().execute(
            update(MessageRow)
            .where(MessageRow.id == bindparam("message"))
            .values(
                triage_model=bindparam("label"),
                triage=func.coalesce(MessageRow.triage_human, bindparam("label")),
            ),
            [{"message": message, "label": label} for message, label in labels.items()],
        )


def refresh_thread_labels(session: Session, thread_ids: Collection[int]) -> None:
    urgency = case(
        _URGENCY, value=MessageRow.triage, else_=case((MessageRow.has_text, _PENDING), else_=0)
    )
    label = case({rank: label for label, rank in _URGENCY.items()}, value=func.max(urgency))
    most_urgent = select(label).where(MessageRow.thread_id == ThreadRow.id).scalar_subquery()
    session.connection().execute(
        update(ThreadRow).where(ThreadRow.id.in_(thread_ids)).values(triage=most_urgent)
    )
