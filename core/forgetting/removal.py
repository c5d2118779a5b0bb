"""What erasure and retention have in common."""

from collections.abc import Collection, Sequence

from sqlalchemy.orm import Session

from core.accounts.actors import Actor
from core.cases.desk import Desk
from core.forgetting.admission import short_digest
from core.ingest.wording import forget_texts
from db.cases.erasure import erase_wordings
from db.cases.tables import CaseRow, State
from db.forgetting import queries

BATCH_SIZE = 200  # keeps each write short


def forget_messages(session: Session, message_ids: Collection[int], why: str) -> None:
    """Their rows stay as deleted for good, so that no later copy brings the words back."""
    last_words = queries.texts_of(session, message_ids)
    queries.note_wordings(session, {id_: short_digest(*words) for id_, *words in last_words})
    forget_texts(session, message_ids, why)
    erase_wordings(session, message_ids)
    queries.mark_forgotten(session, message_ids, why)


def close_cases(session: Session, actor: Actor, cases: Sequence[CaseRow], outcome: str) -> None:
    desk = Desk(session, actor)
    desk.take_up(cases)
    for case in cases:
        desk.change(case, "case.forget", outcome=outcome)
        case.follow_up_at = None
        if case.state != State.CLOSED:
            desk.close(case, outcome)
    desk.settle()
