"""Scoring a reply that has not been posted."""

from typing import NamedTuple

from classifiers.models import Models
from classifiers.records import RECENT_MESSAGES, Forecast, Judgement, Text, Turn
from classifiers.text.quotations import Post
from core.errors import NotFoundError
from core.scoring.context import thread_records
from core.scoring.languages import AcceptedLanguages
from core.scoring.texts import EarlierMessages
from core.store import Store
from db.forum.browsing import length_of, position_in
from db.scoring.outlines import outline_for_reply


class JudgedDraft(NamedTuple):
    text: Text
    judgement: Judgement
    forecast_without: Forecast | None


def judge_draft(
    store: Store, models: Models, thread_id: int, body: str, reply_to: int | None = None
) -> JudgedDraft:
    """Judge `body` as a newcomer's reply to the message `reply_to`, or to the opening post."""
    with store.snapshot() as session:
        end = length_of(session, thread_id) or 0
        answered = position_in(session, thread_id, reply_to) if reply_to else None
        text = EarlierMessages(session).text_at(thread_id, end, Post("draft", "", body), answered)
    reading = models.read(text)
    with store.snapshot() as session:
        outline = outline_for_reply(
            session, thread_id, reply_to, models.fingerprint, RECENT_MESSAGES
        )
        if not outline:
            raise NotFoundError(f"There is no thread {thread_id}.")
        parent = next((at for at, row in enumerate(outline) if row.id == reply_to), 0)
        latest = [at for at, row in enumerate(outline) if row.is_read][-1:]
        draft = (Turn(author="draft", parent=parent), reading)
        records = thread_records(session, outline, [*latest, len(outline)], {}, draft)
        languages = AcceptedLanguages.load(session).accepted
    *before, judgement = models.judge(records, languages)
    return JudgedDraft(text, judgement, before[0].forecast if before else None)
