"""The reply coach: advice on a moderator's draft, which is never stored or posted."""

import logging
import re
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from classifiers.models import Models
from classifiers.records import RECENT_MESSAGES, Forecast, Judgement, Text, Turn
from classifiers.text.quotations import Post
from core.accounts.access import Actor, Permission, require
from core.cases.languages import AcceptedLanguages, language_name
from core.cases.reasons import reply_reasons
from core.cases.rules import gravest_level
from core.cases.settings import Guidance, Helpline
from core.errors import LightkeeperError, NotFoundError
from core.levels import is_graver, is_urgent
from core.scoring.context import EarlierMessages, thread_records
from core.scoring.doubts import find_warnings
from core.scoring.models import current_models, shipped_models
from core.settings import Environment
from core.store import Store
from core.typed_input import typed_text
from db.scoring.context import outline_for_reply
from db.scoring.helpfulness import reply_band
from db.tables.cases import Level
from db.tables.forum import MessageRow, ThreadRow
from db.threads.reading import length_of, position_in

log = logging.getLogger(__name__)

_MOST_HINTS = 4
NO_PROMISE = "This is a forecast from similar threads, not a promise."
CHECKLIST = (
    "Say that you are glad they told you, and what you heard.",
    "Ask plainly about suicide, and whether they are safe right now.",
    "Give a helpline, and the emergency number if they may be in danger.",
    "Ask who can be with them.",
    "Say when you will be back, and follow your forum's protocol.",
)
# By what `core.scoring.doubts.find_warnings` noticed.
WARNINGS = {
    "accepts": "This can sound as if you accept a decision to die. Say that you want them to stay.",
    "farewell": "This can sound like a farewell. Say that you want to hear from them again.",
    "secrecy": "Do not promise secrecy. You may have to tell someone to keep them safe.",
}

_HINT_FOR_HARM = {
    "hostile": "Rewrite this without blame or mockery.",
    "encourages": "Take out anything that could sound like approval of harming themselves.",
    "method": "Take out anything about methods, even as a warning.",
    "predatory": "Keep it on the forum. Ask for no pictures, money, secrets or private contact.",
    "bad_advice": "Take out the advice, and suggest that they ask a doctor or a helpline.",
}
# By what the reply head noticed: see `classifiers.reasons.REPLY_REASONS`.
_HINT_FOR_REASON = {
    "general": "This would fit any post. Name one thing that they wrote about.",
    "brief": "Add a sentence or two that show what you understood.",
    "about_self": "Most of this is about you. Bring it back to them.",
    "little_support": "Start with what they feel, before any advice or correction.",
}
# Kindly meant, and often heard as a dismissal.
_HINT_FOR_PHRASE = {
    r"at least|could be worse|others have it|have it worse": (
        "Comparisons can make their pain seem small. Say that it sounds hard."
    ),
    r"cheer up|calm down|(?:stay|think|be) positive|snap out": (
        "They would feel differently if they could. Ask what would help right now."
    ),
    r"i know (?:exactly )?how you feel": (
        "In place of “I know how you feel”, say what you heard and ask if that is right."
    ),
    r"i promise|everything will be (?:ok|okay|fine|alright)": (
        "Promise only what you can do yourself, such as coming back to check on them."
    ),
    r"think (?:of|about) your (?:family|parents|mum|mom|kids|children)|selfish": (
        "This can add guilt. Ask who they could be with or talk to today."
    ),
    r"(?:pm|dm|message|text|call) me\b": (
        "Check your forum's rules before you offer private contact."
    ),
}
_ASKS_ABOUT_SAFETY = re.compile(r"\b(?:safe|suicid\w*|danger|yourself|your life)\b[^.!?]*\?", re.I)


@dataclass(frozen=True, slots=True)
class Advice:
    reply: str | None  # specific, generic, unhelpful or harmful; None if it is not rated
    helpfulness: float | None
    harmful: bool
    reasons: tuple[str, ...]  # in plain words
    hints: tuple[str, ...]
    forecast_without: Forecast | None
    forecast_with: Forecast | None
    forecast_note: str  # that it is no promise, or why it is hidden
    warnings: tuple[str, ...] = ()
    checklist: tuple[str, ...] = ()  # for someone who is red or in crisis
    harmful_sentence: str | None = field(default=None, repr=False)

    @property
    def band(self) -> str | None:
        return reply_band(self.reply, self.helpfulness)


class JudgedDraft(NamedTuple):
    text: Text
    judgement: Judgement
    forecast_without: Forecast | None


def coach_reply(
    store: Store, actor: Actor, thread_id: int, draft: str, reply_to: int | None = None
) -> Advice:
    require(store, actor, Permission.WORK_CASES)
    draft = typed_text(draft, "The draft")
    judged = judge_draft(store, current_models(store), thread_id, draft, reply_to)
    with store.read() as session:
        author_id = session.get_one(ThreadRow, thread_id).author_id
        parent = session.get(MessageRow, reply_to) if reply_to else None
        author = gravest_level(session, author_id, thread_id)
        other = parent.person_id if parent and parent.person_id != author_id else None
        addressed = gravest_level(session, other, thread_id) if other else author
        helplines = Guidance.load(session).helplines
    return advise(judged, author, addressed, helplines)


def advise(
    draft: JudgedDraft, author: Level, addressed: Level, helplines: Sequence[Helpline] = ()
) -> Advice:
    """The levels are those of the thread's author, and of the person whom the draft answers."""
    text, judgement, without = draft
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
        hints = (*_rewriting_hints(judgement.harms), *hints)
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
    _start_loading(store.environment)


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


def hints_for(
    draft: str, reasons: Collection[str], helplines: Sequence[Helpline], *, urgent: bool
) -> tuple[str, ...]:
    hints = []
    if urgent and not _ASKS_ABOUT_SAFETY.search(draft):
        hints.append("Ask directly whether they are safe right now.")
    names_helpline = any(line.name.casefold() in draft.casefold() for line in helplines)
    if urgent and "help_source" not in reasons and not names_helpline:
        hints.append("Add a helpline for where they are, after your own words.")
    hints += (
        hint
        for phrase, hint in _HINT_FOR_PHRASE.items()
        if re.search(rf"\b(?:{phrase})", draft, re.I)
    )
    hints += (hint for reason, hint in _HINT_FOR_REASON.items() if reason in reasons)
    if not urgent and "?" not in draft:
        hints.append("End with one open question, so that it is easy to write back.")
    return tuple(hints[:_MOST_HINTS])


def _rewriting_hints(harms: Sequence[str]) -> list[str]:
    """For a draft that reads as harmful."""
    hints = [_HINT_FOR_HARM[harm] for harm in harms]
    return hints or ["Rewrite this without blame, mockery or anything about methods."]


@cache  # once in a process
def _start_loading(environment: Environment) -> None:
    threading.Thread(target=_load, args=(environment,), name="coach", daemon=True).start()


def _load(environment: Environment) -> None:
    try:
        shipped_models(environment).read(Text("", "Hello."))
    except LightkeeperError as error:  # asking for advice will raise it again, on screen
        log.warning("The reply coach is not available. %s", error)
