"""What the heads take and give: one record a message, built here for every use."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NotRequired, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

from classifiers.text.sentences import Sentence, Span, split_message

RECENT_MESSAGES = 12
VECTOR_SIZE = 384

Vector = NDArray[np.float16]
Content = TypeVar("Content")


@dataclass(frozen=True, slots=True, repr=False)  # no repr: members' words stay out of logs
class Text:
    """All that the encoder is given of a message. `text_in_thread` builds it."""

    title: str
    body: str
    quotations: tuple[Span, ...] = ()
    # The writer's own words in the short messages that this one directly follows, oldest first.
    lead_in: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.title}\n{self.body}".strip()

    def own_sentences(self) -> list[Sentence]:
        sentences = split_message(self.title, self.body, self.quotations)
        return [sentence for sentence in sentences if not sentence.quoted]


class Opinion(TypedDict):
    """The encoder's chances for words without their thread, in the order of `labels`."""

    triage: list[float]
    concerns: list[float]
    marks: list[float]


class ForeignCue(TypedDict):
    language: str  # ISO 639-1
    whole: bool  # whether none of the message is English
    opinion: NotRequired[Opinion]  # from here on, by the multilingual encoder, if there is one
    highlights: NotRequired[list[Span]]
    gravest: NotRequired[Span]  # a sentence that is urgent by itself, in a part that is not
    gravest_alone: NotRequired[Opinion]


class SentenceCue(TypedDict):
    """A sentence that was read again by itself."""

    vector: str  # float16, in Base64
    peaks: list[float]


class Cues(TypedDict, total=False):
    """Offsets, counts and codes for the heads, never words.

    They are stored as JSON, so the keys must stay, and a span comes back as a list.
    """

    # In every reading that the encoder makes:
    alone: list[float]  # the chances of triage without the thread
    highlights: list[Span]
    peaks: list[float]  # see `labels.PEAKS`
    tokens: int
    patterns: list[str]  # see `text.patterns`
    # Where they apply:
    mentions: list[int]  # see `text.mentions`
    harshest: Span  # the sentence that is likeliest to do harm
    harshest_alone: SentenceCue
    blunt_harm: str  # the harm that a pattern found in it
    gravest: Span  # an urgent sentence in a message that reads as calm
    gravest_alone: Opinion
    only_title: bool  # it holds nothing but a quoted title
    no_words: bool  # it holds nothing but a link or an image
    foreign: ForeignCue
    run: Opinion  # of the message read together with its lead-in


@dataclass(frozen=True, slots=True)
class Reading:
    """All that follows from a message's `Text`, so that heads can rerun without it."""

    mean: Vector
    deciding: Vector
    tone: float
    cues: Cues = field(default_factory=Cues)


@dataclass(frozen=True, slots=True)
class Turn:
    """A message's place in its thread."""

    author: Hashable
    parent: int | None = None  # the position of the message that it answers
    opens: bool = False  # false throughout a thread whose opening post is missing
    readable: bool = True  # false when deleted, empty or not read yet


@dataclass(frozen=True, slots=True)
class Record(Generic[Content]):
    """A message with its context: readings for the heads, or texts for other methods."""

    own: Content
    opens: bool
    by_thread_author: bool
    opener: Content | None
    parent: Content | None  # else the message before it
    previous: Content | None  # the writer's own last message in the thread
    # The opening post and the latest messages up to this one, each with whether the thread's
    # author wrote it. Empty when the thread's author is unknown.
    history: tuple[tuple[Content, bool], ...]
    position: int


@dataclass(frozen=True, slots=True)
class Forecast:
    """The tone of the thread author's next message, with an 80% interval."""

    low: float
    median: float
    high: float
    weighted: float  # trained on weighted L1, so bolder about extreme tones


@dataclass(frozen=True, slots=True)
class Judgement:
    """Every score of one message."""

    triage: str  # one of TRIAGE_LABELS, or UNREAD
    probabilities: tuple[float, ...]  # in the order of TRIAGE_LABELS
    unread_reason: str | None  # "language" or "no_words"
    reasons: tuple[str, ...]  # keys of `reasons.REASONS`
    highlights: tuple[tuple[str, int, int], ...]  # ("title" or "body", start, end), gravest first
    reply: str | None  # this and the next three are empty for the thread author's messages
    helpfulness: float | None
    p_harmful: float | None
    reply_reasons: tuple[str, ...]  # keys of `reasons.REPLY_REASONS`
    tone: float
    forecast: Forecast | None
    concerns: tuple[str, ...] = ()  # at least one if it is red or crisis, the likeliest first
    concerns_if_urgent: tuple[str, ...] = ()  # for a rule that raises it past the model's label
    harms: tuple[str, ...] = ()  # at least one if the reply is harmful, the likeliest first
    harmful_sentence: Span | None = None
    marks: tuple[str, ...] = ()
    p_imminent: float | None = None  # this and `probabilities` are empty if no model could read it
    language: str | None = None  # ISO 639-1: of the part that is not English, if there is one


def build_records(
    turns: Sequence[Turn],
    positions: Iterable[int],
    load: Callable[[set[int]], Mapping[int, Content]],
) -> list[Record[Content]]:
    """Give the readable messages at `positions` their context, in thread order.

    Only earlier messages count. `load` is called once, with every position that is needed, so a
    long thread costs no more loading than a short one.
    """
    outlines = list(_outline(turns, set(positions)))
    needed = {
        position
        for outline in outlines
        for position in (outline.own, outline.opener, outline.parent, outline.previous)
        if position is not None
    } | {position for outline in outlines for position, _ in outline.history}
    content = load(needed)

    def at(position: int | None) -> Content | None:
        return None if position is None else content[position]

    return [
        Record(
            own=content[outline.own],
            opens=outline.opens,
            by_thread_author=outline.by_thread_author,
            opener=at(outline.opener),
            parent=at(outline.parent),
            previous=at(outline.previous),
            history=tuple((content[position], mine) for position, mine in outline.history),
            position=outline.position,
        )
        for outline in outlines
    ]


def _outline(turns: Sequence[Turn], wanted: set[int]) -> Iterable[Record[int]]:
    opening: Turn | None = None
    opener: int | None = None
    latest: int | None = None
    latest_by: dict[Hashable, int] = {}
    recent: deque[tuple[int, bool]] = deque(maxlen=RECENT_MESSAGES)
    for position, turn in enumerate(turns):
        opens = turn.opens and opening is None
        if opens:
            opening = turn
        if not turn.readable:
            continue
        by_thread_author = opening is not None and turn.author == opening.author
        recent.append((position, by_thread_author))
        if position in wanted:
            parent = turn.parent
            if parent is None or parent >= position or not turns[parent].readable:
                parent = latest
            history = tuple(recent) if opening is not None else ()
            if opener is not None and opener < recent[0][0]:
                history = ((opener, True), *history)
            previous = latest_by.get(turn.author)
            yield Record(
                position, opens, by_thread_author, opener, parent, previous, history, position
            )
        if opens:
            opener = position
        latest = latest_by[turn.author] = position
