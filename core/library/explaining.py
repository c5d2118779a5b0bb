"""One text with the sentences and reasons behind its label, and a draft's effect on a thread."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Template

from classifiers.labels import TRIAGE_LABELS, UNREAD
from classifiers.records import Turn
from classifiers.text.quotations import Post
from classifiers.text.sentences import split_message
from core.cases.reasons import message_reasons
from core.errors import InvalidInputError, UnavailableError
from core.levels import gravest, level_of
from core.library.frames import Columns, as_frame, read_frame, shipped_scoring
from core.message import Message, has_text
from core.scoring.coach import Advice, JudgedDraft, advise
from core.scoring.unstored import (
    PlacedMessage,
    ScoredMessage,
    Thread,
    gather_threads,
    place_in_thread,
    score_threads,
)
from core.sources.text.markup import with_quotations_marked
from core.sources.values import read_text
from core.typed_input import typed_text
from db.tables.cases import Level

_DRAFT = "draft"  # its writer, who is new to the thread


class ExplainedSentence(NamedTuple):
    text: str
    decisive: bool  # whether it is one of the few that did most to raise the label


@dataclass(frozen=True)
class Explanation:
    triage: str
    unread_reason: str | None
    probabilities: Mapping[str, float]  # empty if no model could read it
    reasons: tuple[str, ...]  # in plain words
    sentences: tuple[ExplainedSentence, ...]

    def _repr_html_(self) -> str:
        """How a notebook draws it."""
        source = (files("core.library") / "templates" / "explanation.html").read_text("utf-8")
        template: Template = Template(source, autoescape=True)
        return template.render(explanation=self)


def explain_text(body: str, title: str, languages: Collection[str]) -> Explanation:
    if not isinstance(body, str) or not isinstance(title, str):
        raise InvalidInputError("Give one text to explain. `score` takes many.")
    message = Message(
        title=read_text(title, "The title"),
        body=with_quotations_marked(read_text(body, "The text")),
    )
    if not has_text(message):
        return Explanation(UNREAD, "empty", {}, (), ())
    [scored] = _score(place_in_thread([(0, message)]), languages)
    values, chances = scored.values, scored.judgement.probabilities if scored.judgement else ()
    return Explanation(
        values["triage"],
        values["unread_reason"],
        dict(zip(TRIAGE_LABELS, chances, strict=False)),
        message_reasons(values["concerns"], values["marks"], values["reasons"]),
        tuple(
            ExplainedSentence(each.text, [each.field, each.start, each.end] in values["highlights"])
            for each in split_message(message.title, message.body)
        ),
    )


def forecast_draft(data: object, draft: str, columns: Columns) -> Advice:
    """The coach's advice on a newcomer's reply to the opening post."""
    body = typed_text(draft, "The draft")
    reply = PlacedMessage([], Post(_DRAFT, "", body), Turn(_DRAFT, parent=0))
    thread = _one_thread(data, columns)
    *before, last = _score([*thread, reply])
    if last.judgement is None:
        raise UnavailableError("A model failed on this draft, so there is no advice.")
    latest = next((each.judgement for each in reversed(before) if each.judgement), None)
    judged = JudgedDraft(last.text, last.judgement, latest.forecast if latest else None)
    level = _gravest_level(each for each in before if each.turn.author == thread[0].turn.author)
    return advise(judged, level, level)


def _one_thread(data: object, columns: Columns) -> Thread:
    """Rows that name no thread and no parent are taken as one thread, from its opening post on."""
    outcomes = enumerate(read_frame(*as_frame(data, columns)))
    messages = [(row, each) for row, each in outcomes if isinstance(each, Message)]
    if not any(has_text(message) for _, message in messages):
        raise InvalidInputError("The thread has no words. Give at least its opening post.")
    if not any(message.thread_id or message.parent_id for _, message in messages):
        return place_in_thread(messages)
    threads = list(gather_threads(messages, on_disk=False))
    if len(threads) > 1:
        raise InvalidInputError(f"These rows are of {len(threads):,} threads. Give one.")
    return threads[0]


def _score(thread: Thread, languages: Collection[str] = ()) -> Sequence[ScoredMessage]:
    with shipped_scoring(languages) as (rules, start_reading):
        return list(score_threads([thread], rules, start_reading))


def _gravest_level(messages: Iterable[ScoredMessage]) -> Level:
    return gravest(Level.GREEN, *(level_of(each.values["triage"]) for each in messages))
