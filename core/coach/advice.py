"""Score a moderator's draft. It is not stored, and the moderator posts it themselves."""

import logging
import threading
from functools import cache

from classifiers.records import Text
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.cases.levels import is_graver, is_urgent
from core.cases.settings import Guidance
from core.cases.typed import typed_text
from core.coach.hints import CHECKLIST, WARNINGS, hints_for, rewriting_hints
from core.coach.views import Advice
from core.errors import LightkeeperError
from core.scoring.active import current_models, shipped_models
from core.scoring.doubts import find_warnings
from core.scoring.drafts import judge_draft
from core.scoring.languages import language_name
from core.scoring.reasons import reply_reasons
from core.store import Store
from db.cases.facts import gravest_level
from db.cases.tables import Level
from db.forum.bands import reply_band
from db.forum.tables import MessageRow, ThreadRow

log = logging.getLogger(__name__)

NO_PROMISE = "This is a forecast from similar threads, not a promise."


def coach_reply(
    store: Store, actor: Actor, thread_id: int, draft: str, reply_to: int | None = None
) -> Advice:
    require(store, actor, Permission.WORK_CASES)
    draft = typed_text(draft, "The draft")
    text, judgement, without = judge_draft(store, current_models(store), thread_id, draft, reply_to)
    with store.read() as session:
        author_id = session.get_one(ThreadRow, thread_id).author_id
        parent = session.get(MessageRow, reply_to) if reply_to else None
        author = gravest_level(session, author_id, thread_id)
        other = parent.person_id if parent and parent.person_id != author_id else None
        addressed = gravest_level(session, other, thread_id) if other else author
        helplines = Guidance.load(session).helplines
    urgent = is_urgent(addressed)
    checklist = CHECKLIST if urgent else ()
    warnings = tuple(WARNINGS[name] for name in find_warnings(text))
    if judgement.reply is None or (judgement.unread_reason and not judgement.harms):
        hint = "The coach reads English words only, so it cannot judge this draft."
        if language := language_name(judgement.language):
            hint += f" It seems to have words in {language}."
        return Advice(None, None, False, (), (hint,), None, None, "", warnings, checklist)

    harmful = judgement.reply == "harmful"
    own_words = "\n".join(sentence.text for sentence in text.own_sentences())
    hints = hints_for(own_words, judgement.reply_reasons, helplines, urgent=urgent)
    # The model cannot tell a safe reply from a kindly worded one. Where a life may depend on that,
    # it may find fault but gives no praise.
    finds_fault = reply_band(judgement.reply, judgement.helpfulness) in ("low", "harmful")
    rated = finds_fault or not (warnings or is_graver(addressed, Level.AMBER))
    if harmful:
        hints = (*rewriting_hints(judgement.harms), *hints)
        hidden = "No forecast is shown for a draft that reads as harmful."
    elif urgent or author == Level.CRISIS:
        hidden = "No forecast is shown for someone at risk: tone says nothing about safety."
    elif warnings:
        hidden = "No forecast is shown for a draft with a warning."
    elif without is None or judgement.forecast is None:
        hidden = "There is no forecast until the thread's opening post has been scored."
    else:
        hidden = None
    span = judgement.harmful_sentence
    return Advice(
        reply=judgement.reply if rated else None,
        helpfulness=judgement.helpfulness if rated else None,
        harmful=harmful,
        reasons=reply_reasons(judgement.harms, judgement.reply_reasons) if rated else (),
        hints=hints,
        forecast_without=None if hidden else without,
        forecast_with=None if hidden else judgement.forecast,
        forecast_note=hidden or NO_PROMISE,
        warnings=warnings,
        checklist=checklist,
        harmful_sentence=text.body[span[1] : span[2]] if span else None,
    )


def prepare_coach(store: Store, actor: Actor) -> None:
    """Load the models in the background, so that the first draft does not wait for them."""
    require(store, actor, Permission.WORK_CASES)
    _start_loading()


@cache
def _start_loading() -> None:
    threading.Thread(target=_load, name="coach", daemon=True).start()


def _load() -> None:
    try:
        shipped_models().read(Text("", "Hello."))
    except LightkeeperError as error:  # asking for advice will raise it again, on screen
        log.warning("The reply coach is not available. %s", error)
