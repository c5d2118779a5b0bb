"""Removing messages for good, as erasure and retention both do, and the digests that are left."""

from collections.abc import Collection, Sequence

from sqlalchemy.orm import Session

from core.accounts.access import Actor
from core.accounts.pseudonyms import Pseudonyms
from core.cases.holds import hold_times
from core.cases.transaction import CaseTransaction
from core.ingest.wordings import forget_texts
from core.message import wording_digest
from db.cases import children
from db.cases.wordings import erase_reports, erase_wordings
from db.ingest import erasure
from db.tables.cases import CaseRow, State
from db.tables.forum import EXPIRED

BATCH_SIZE = 200  # keeps each write short


def forget_messages(session: Session, message_ids: Collection[int], why: str) -> None:
    """Their rows stay as deleted for good, so that no later copy brings the words back.

    A hold keeps its words from the retention period, but not from erasure.
    """
    last_words = erasure.texts_of(session, message_ids)
    erasure.note_wordings(
        session, {id_: short_digest(title, body) for id_, title, body in last_words}
    )
    forget_texts(session, message_ids, why)
    erase_wordings(session, message_ids, sparing=hold_times(session) if why == EXPIRED else None)
    children.forget_messages(session, message_ids)
    erase_reports(session, message_ids)
    erasure.mark_forgotten(session, message_ids, why)


def close_cases(session: Session, actor: Actor, cases: Sequence[CaseRow], outcome: str) -> None:
    tx = CaseTransaction(session, actor)
    tx.track(cases)
    for case in cases:
        tx.change(case, "case.forget", outcome=outcome)
        case.follow_up_at = None
        if case.state != State.CLOSED:
            tx.close(case, outcome)
    tx.finish()


def erasure_digest(secret: bytes, source: str, author: str) -> str:
    """Recognises an erased member in a later import, without keeping their name."""
    return Pseudonyms(secret).digest("erased", source, author)


def short_digest(title: str, body: str) -> bytes:
    """Enough to tell an edit from another copy of the forgotten words."""
    return wording_digest(title, body)[:4]
