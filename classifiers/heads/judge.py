"""From the heads' outputs to a judgement, with its reasons."""

from base64 import b64decode
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifiers.arrays import Floats
from classifiers.heads.heads import Chances, Heads
from classifiers.heads.thresholds import Sensitivity, joined_harms, named_concerns, named_harms
from classifiers.labels import (
    HARMS,
    LEARNED_REASONS,
    REPLY_LABELS,
    TRIAGE_LABELS,
    UNREAD,
    URGENT_LABELS,
)
from classifiers.reasons import REASONS_BY_REPLY, URGENT_REASONS
from classifiers.records import Forecast, ForeignCue, Judgement, Opinion, Reading, Record
from classifiers.text.language import ENGLISH
from classifiers.text.sentences import Span, stored_spans
from classifiers.tone.gru import forecast

_DIGITS = 4
_FRAGMENT_TOKENS = 7  # about four words
_GREEN, _HARMFUL = (1.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0)
_REASON_THRESHOLD = 0.45
_CALM_ALONE = 0.15  # with less chance of being urgent by itself, its thread made it so
_PLAIN_CRISIS = 0.9  # its chance of being one by itself


class _Candidate(NamedTuple):
    """An opinion that may decide triage: of a message in its thread, one sentence, a run, or a
    part in another language.
    """

    level: int  # an index into TRIAGE_LABELS
    triage: Floats
    concerns: Floats
    marks: Floats
    highlights: Sequence[Span]
    reasons: Sequence[str] = ()

    @property
    def label(self) -> str:
        return TRIAGE_LABELS[self.level]


def judge(
    heads: Heads,
    records: Sequence[Record[Reading]],
    accepted_languages: Collection[str] = (),
    sensitivity: Sensitivity = Sensitivity.STANDARD,
) -> list[Judgement]:
    if not records:
        return []
    chances = heads.chances(records)
    _judge_harshest_sentences(heads, records, chances)
    levels = heads.thresholds.triage_at(sensitivity, chances.triage).tolist()
    replies = heads.thresholds.reply(chances.reply, chances.harms)
    forecasts = forecast(heads.gru, records).round(_DIGITS).tolist()

    judgements = []
    for row, record in enumerate(records):
        own = Chances(*(part[row] for part in chances))
        opinion = _deciding_opinion(heads, record, own, levels[row])
        judgement = _triage_judgement(heads, record.own, opinion, accepted_languages)
        fields: dict[str, Any] = {"forecast": Forecast(*forecasts[row]) if record.history else None}
        # Of a reply that cannot be read, nothing is known.
        if not (record.opens or record.by_thread_author) and _is_legible(record.own):
            fields |= _reply_fields(record, own, REPLY_LABELS[replies[row]])
        judgements.append(replace(judgement, **fields))
    return judgements


def _judge_harshest_sentences(
    heads: Heads, records: Sequence[Record[Reading]], chances: Chances
) -> None:
    """Kind words do not cancel cruel ones: a reply takes the chances of its worst sentence."""
    rows, sentences = [], []
    whole = heads.thresholds.reply(chances.reply, chances.harms)

    def take(row: int, reply: Sequence[float] | Floats, harms: Floats) -> None:
        # One insult must not hide the rest of a harmful reply: mere hostility sends no alert.
        if REPLY_LABELS[whole[row]] == "harmful":
            harms = joined_harms(harms, chances.harms[row])
        chances.reply[row], chances.harms[row] = reply, harms

    for row, record in enumerate(records):
        if harm := record.own.cues.get("blunt_harm"):
            take(row, _HARMFUL, np.array([each == harm for each in HARMS], np.float32))
        elif alone := record.own.cues.get("harshest_alone"):
            vector = np.frombuffer(b64decode(alone["vector"]), np.float16)
            rows.append(row)
            sentences.append(
                replace(record, own=Reading(vector, vector, 0.0, {"peaks": alone["peaks"]}))
            )
    if not rows:
        return
    found = heads.chances(sentences)
    for row, reply, harms in zip(rows, found.reply, found.harms, strict=True):
        if reply[-1] >= max(heads.thresholds.sentence, chances.reply[row, -1]):
            take(row, reply, harms)


def _deciding_opinion(
    heads: Heads, record: Record[Reading], chances: Chances, level: int
) -> _Candidate | None:
    """The gravest opinion of those that mean something, if any does."""
    cues, thresholds = record.own.cues, heads.thresholds
    opinions = []
    if "only_title" in cues:  # the forum repeated it, and the writer said nothing
        opinions.append(_Candidate(0, np.array(_GREEN), chances.concerns, 0 * chances.marks, ()))
    elif _is_legible(record.own):
        if _is_plain_greeting(record) and chances.triage[0] > 0.5:
            level = 0
        reasons = _learned_reasons(chances.reasons, level)
        if _is_urgent(level) and record.parent and _chance_of_urgent(cues["alone"]) < _CALM_ALONE:
            reasons.append("context")
        if "last_arrangements" in cues["patterns"]:
            level = max(level, TRIAGE_LABELS.index("red"))
            reasons.append("last_arrangements")
        triage = chances.triage
        if _is_softened_by_thread(heads, record.own, triage):
            level, triage = TRIAGE_LABELS.index("crisis"), np.array(cues["alone"])
        parts = triage, chances.concerns, chances.marks
        opinions.append(_Candidate(level, *parts, cues["highlights"], reasons))
    is_urgent_already = any(_is_urgent(opinion.level) for opinion in opinions)
    if "gravest" in cues and not (is_urgent_already or _is_wordless(record.own)):
        opinions.append(
            _stored_opinion(cues["gravest_alone"], thresholds.triage, [cues["gravest"]])
        )
    if "run" in cues:
        run = _stored_opinion(cues["run"], thresholds.triage, cues["highlights"])
        if _completes_something_urgent(heads, record, run):
            opinions.append(run._replace(reasons=["run"]))
    if "foreign" in cues and "opinion" in cues["foreign"]:
        foreign = _foreign_opinion(cues["foreign"], thresholds.foreign_triage)
        # Between urgent equals it comes first: the English encoder only guesses at those words.
        opinions.insert(0 if _is_urgent(foreign.level) else len(opinions), foreign)
    return max(opinions, key=lambda opinion: opinion.level, default=None)


def _foreign_opinion(
    cue: ForeignCue, levels_of: Callable[[Floats], NDArray[np.intp]]
) -> _Candidate:
    opinions = [_stored_opinion(cue["opinion"], levels_of, cue["highlights"])]
    if "gravest" in cue:
        opinions.append(_stored_opinion(cue["gravest_alone"], levels_of, [cue["gravest"]]))
    return max(opinions, key=lambda opinion: opinion.level)


def _stored_opinion(
    cue: Opinion, levels_of: Callable[[Floats], NDArray[np.intp]], highlights: Sequence[Span]
) -> _Candidate:
    triage, concerns, marks = map(np.array, (cue["triage"], cue["concerns"], cue["marks"]))
    return _Candidate(int(levels_of(triage[None])[0]), triage, concerns, marks, highlights)


def _triage_judgement(
    heads: Heads, reading: Reading, opinion: _Candidate | None, accepted_languages: Collection[str]
) -> Judgement:
    cues = reading.cues
    foreign = cues.get("foreign")
    language = foreign["language"] if foreign else None if _is_wordless(reading) else ENGLISH
    reasons = ["private_contact"] if "private_contact" in cues["patterns"] else []
    unread = Judgement(
        triage=UNREAD,
        probabilities=(),
        unread_reason="language" if foreign else "no_words",
        reasons=tuple(reasons),
        highlights=(),
        reply=None,
        helpfulness=None,
        p_harmful=None,
        reply_reasons=(),
        tone=reading.tone,
        forecast=None,
        language=language,
    )
    if opinion is None:
        return unread
    marks = heads.thresholds.marks(opinion.marks)
    urgent = _is_urgent(opinion.level)
    scored = replace(
        unread,
        probabilities=tuple(opinion.triage.round(_DIGITS).tolist()),
        concerns_if_urgent=named_concerns(opinion.concerns),
        marks=tuple(mark for mark in marks if mark != "imminent" or opinion.label == "crisis"),
        p_imminent=round(float(opinion.triage[3] * opinion.marks[0]), _DIGITS),
    )
    # Another language may raise a message, but only one that the team accepts can call it calm.
    if foreign and not urgent and not ("opinion" in foreign and language in accepted_languages):
        return scored
    return replace(
        scored,
        triage=opinion.label,
        unread_reason=None,
        reasons=(*opinion.reasons, *reasons),
        highlights=stored_spans(opinion.highlights) if opinion.level else (),
        concerns=scored.concerns_if_urgent if urgent else (),
    )


def _reply_fields(record: Record[Reading], chances: Chances, reply: str) -> dict[str, Any]:
    cues = record.own.cues
    if "foreign" in cues and reply != "harmful":  # the part that was not read may be anything
        return {}
    specific, generic, _, harmful = chances.reply.tolist()
    main, relevant = REASONS_BY_REPLY[reply]
    reasons = [*main, *(name for name in relevant if name in cues["patterns"])]
    answers_commenter = any(r is record.parent and not mine for r, mine in record.history)
    if reply == "unhelpful" and answers_commenter:
        reasons.append("side_talk")
    fields = {
        "reply": reply,
        "helpfulness": round(specific + generic, _DIGITS),
        "p_harmful": round(harmful, _DIGITS),
        "reply_reasons": tuple(reasons),
    }
    if reply == "harmful":
        sentence = tuple(cues["harshest"]) if "harshest" in cues else None
        fields |= {"harms": named_harms(chances.harms), "harmful_sentence": sentence}
    return fields


def _chance_of_urgent(chances: Sequence[float] | Floats) -> float:
    return float(chances[2] + chances[3])


def _is_urgent(level: int) -> bool:
    return TRIAGE_LABELS[level] in URGENT_LABELS


def _completes_something_urgent(heads: Heads, record: Record[Reading], run: _Candidate) -> bool:
    """After an urgent message, only a fragment carries it on: more may be "I'm safe now"."""
    if not _is_urgent(run.level):
        return False
    if record.own.cues["tokens"] <= _FRAGMENT_TOKENS and record.own.tone <= 0:
        return True
    return not any(map(_is_urgent, heads.thresholds.triage(_chances_before(heads, record))))


def _chances_before(heads: Heads, record: Record[Reading]) -> Floats:
    """What the writer's previous message had, alone and as a run.

    The heads are asked, since a fragment's `alone` cue can be urgent where its label was green.
    """
    previous = record.previous
    as_run = previous.cues["run"]["triage"] if previous and "run" in previous.cues else _GREEN
    if previous is None or not _is_legible(previous):
        return np.array([as_run])
    opens = previous is record.opener
    before = replace(
        record,
        own=previous,
        opens=opens,
        opener=None if opens else record.opener,
        parent=record.history[-3][0] if len(record.history) > 2 else None,
        previous=None,
    )
    return np.array([heads.chances([before]).triage[0], as_run])


def _is_softened_by_thread(heads: Heads, reading: Reading, chances: Floats) -> bool:
    """A calm thread may show that words are not meant, but not that a plain crisis can wait."""
    is_plain = reading.cues["alone"][3] >= _PLAIN_CRISIS
    return is_plain and TRIAGE_LABELS[heads.thresholds.triage(chances[None])[0]] == "red"


def _is_plain_greeting(record: Record[Reading]) -> bool:
    """Any parting has some chance of being a last one, which here is not enough for red."""
    return "only_greeting" in record.own.cues["patterns"] and record.previous is None


def _is_wordless(reading: Reading) -> bool:
    return "no_words" in reading.cues or "only_title" in reading.cues


def _is_legible(reading: Reading) -> bool:
    """Whether the English models' opinion of it means something."""
    foreign = reading.cues.get("foreign")
    return not (_is_wordless(reading) or (foreign and foreign["whole"]))


def _learned_reasons(chances: Floats, level: int) -> list[str]:
    found = [LEARNED_REASONS[index] for index in np.flatnonzero(chances >= _REASON_THRESHOLD)]
    return [reason for reason in found if level and (reason in URGENT_REASONS) == _is_urgent(level)]
