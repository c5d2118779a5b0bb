"""From the heads' outputs to a judgement, with its reasons."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from classifiers.arrays import Floats
from classifiers.heads.heads import Heads
from classifiers.labels import LEARNED_REASONS, REPLY_LABELS, TRIAGE_LABELS, UNREAD, URGENT_LABELS
from classifiers.records import Forecast, Judgement, Reading, Record
from classifiers.tone.gru import forecast

_DIGITS = 4
# Shares of a message in another language: from the first it is never green or amber, and from the
# second the English models' opinion of it means nothing.
_PARTLY_FOREIGN, _WHOLLY_FOREIGN = 0.05, 0.9
# How much likelier to be urgent, or a crisis, a run must be than the urgent message before it.
_RUN_MARGIN = 0.25
_GREEN = (1.0, 0.0, 0.0, 0.0)
_REASON_THRESHOLD = 0.45

_REPLY_REASONS = {
    "specific": ("particulars", ("question", "help_source", "offer")),
    "generic": ("general", ("help_source", "offer", "question")),
    "unhelpful": ("little_support", ("about_self", "brief")),
    "harmful": ("hostile", ()),
}


def judge(heads: Heads, records: Sequence[Record[Reading]]) -> list[Judgement]:
    if not records:
        return []
    chances = heads.chances(records)
    runs = [
        _is_grave_run(heads, record, row)
        for record, row in zip(records, chances.triage, strict=True)
    ]
    for row, record in enumerate(records):
        if runs[row]:
            chances.triage[row] = record.own.cues["run"]
        elif "only_title" in record.own.cues:  # the forum repeated it, and the writer said nothing
            chances.triage[row] = _GREEN
    levels = heads.thresholds.triage(chances.triage)
    replies = heads.thresholds.reply(chances.reply)
    forecasts = forecast(heads.gru, records).round(_DIGITS).tolist()

    judgements = []
    for row, record in enumerate(records):
        cues = record.own.cues
        level = TRIAGE_LABELS[levels[row]]
        unread = None if runs[row] else _unread_reason(record.own, level)
        flagged = level != "green" and unread is None
        is_reply = not (record.opens or record.by_thread_author)
        # Of a reply that cannot be read, nothing is known.
        reply = REPLY_LABELS[replies[row]] if is_reply and _is_legible(record.own) else None
        specific, generic, _, harmful = chances.reply[row].tolist()
        highlights = cues["highlights"] if flagged else ()
        reasons = _learned_reasons(chances.reasons[row], level) if flagged else []
        reasons += [name for name in ("minor", "private_contact") if name in cues["patterns"]]
        if runs[row]:
            reasons.append("run")
        elif level in URGENT_LABELS and record.parent and _urgent(cues["alone"]) < 0.15:
            reasons.append("context")
        judgements.append(
            Judgement(
                triage=UNREAD if unread else level,
                probabilities=tuple(chances.triage[row].round(_DIGITS).tolist()),
                unread_reason=unread,
                reasons=tuple(reasons),
                highlights=tuple((field, start, end) for field, start, end in highlights),
                reply=reply,
                helpfulness=round(specific + generic, _DIGITS) if reply else None,
                p_harmful=round(harmful, _DIGITS) if reply else None,
                reply_reasons=_reply_reasons(record, reply) if reply else (),
                tone=record.own.tone,
                forecast=Forecast(*forecasts[row]) if record.history else None,
            )
        )
    return judgements


def _urgent(chances: Sequence[float] | Floats) -> float:
    return float(chances[2] + chances[3])


def _is_grave_run(heads: Heads, record: Record[Reading], own: Floats) -> bool:
    """Whether it completes something urgent that the writer's messages just before began."""
    run = record.own.cues.get("run")
    if run is None:
        return False
    run_level, own_level = heads.thresholds.triage(np.array([run, own]))
    if TRIAGE_LABELS[run_level] not in URGENT_LABELS or run_level <= own_level:
        return False
    known = _chances_before(heads, record)
    # The margin is asked only over what was urgent, or a slow rise would never be flagged.
    return all(
        TRIAGE_LABELS[level] not in URGENT_LABELS
        or max(_urgent(run) - _urgent(chances), run[3] - chances[3]) >= _RUN_MARGIN
        for chances, level in zip(known, heads.thresholds.triage(known), strict=True)
    )


def _chances_before(heads: Heads, record: Record[Reading]) -> Floats:
    """What the writer's previous message had, alone and as a run.

    The heads are asked, since a fragment's `alone` cue can be urgent where its label was green.
    """
    previous = record.previous
    if previous is None or not _is_legible(previous):
        return np.array([previous.cues.get("run", _GREEN) if previous else _GREEN])
    opens = previous is record.opener
    before = replace(
        record,
        own=previous,
        opens=opens,
        opener=None if opens else record.opener,
        parent=record.history[-3][0] if len(record.history) > 2 else None,
        previous=None,
    )
    return np.array([heads.chances([before]).triage[0], previous.cues.get("run", _GREEN)])


def _is_legible(reading: Reading) -> bool:
    wordless = "no_words" in reading.cues or "only_title" in reading.cues
    return not wordless and reading.cues.get("foreign", 0) < _WHOLLY_FOREIGN


def _unread_reason(reading: Reading, level: str) -> str | None:
    if "no_words" in reading.cues:
        return "no_words"
    limit = _WHOLLY_FOREIGN if level in URGENT_LABELS else _PARTLY_FOREIGN
    return "language" if reading.cues.get("foreign", 0) >= limit else None


def _learned_reasons(chances: Floats, level: str) -> list[str]:
    found = [LEARNED_REASONS[index] for index in np.flatnonzero(chances >= _REASON_THRESHOLD)]
    if level in URGENT_LABELS:
        return found
    return [reason for reason in found if reason not in ("plan", "goodbye")]


def _reply_reasons(record: Record[Reading], reply: str) -> tuple[str, ...]:
    main, relevant = _REPLY_REASONS[reply]
    reasons = [main, *(name for name in relevant if name in record.own.cues["patterns"])]
    answers_commenter = any(r is record.parent and not mine for r, mine in record.history)
    if reply == "unhelpful" and answers_commenter:
        reasons.append("side_talk")
    return tuple(reasons)
