"""From a message's words to its scores, in three steps that need no store.

`read_text` runs the encoder, `judge_records` the heads, and `score_of` the rules that follow them.
The scorer and `unstored` both take them, and so give the same numbers for the same thread.
A message on which a model fails costs no other its score, and is never green.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from classifiers.labels import TRIAGE_LABELS, UNREAD
from classifiers.models import Models
from classifiers.records import Judgement, Reading, Record, Text
from classifiers.text.child_safety import find_child_cues
from classifiers.text.details import AMOUNT, find_details
from classifiers.text.quotations import LONGEST_LEAD_IN, Post
from classifiers.text.sentences import Span
from core.cases.reasons import WATCH_REASON
from core.cases.watch_phrases import WatchPhrases
from core.levels import is_urgent, level_of
from core.logs import describe
from core.scoring.doubts import is_in_doubt
from db.scoring.context import QUOTATION_REACH
from db.scoring.helpfulness import HELPFUL_KINDS
from db.scoring.scores import FAILED
from db.statements import Values


class Failure(NamedTuple):
    """Where a model raised. The error's own message is dropped, as it may quote a member."""

    trace: str


def earlier_posts(
    post_at: Callable[[int], Post], position: int, parent_position: int | None
) -> Iterator[Post]:
    """For `text_in_thread`: the latest first, but the two most quoted come after any lead-in."""
    near = iter(range(position - 1, max(-1, position - 1 - QUOTATION_REACH), -1))
    with_words = 0
    for at in near:
        yield (post := post_at(at))
        with_words += not post.is_gone
        if with_words == LONGEST_LEAD_IN:
            likely = [each for each in dict.fromkeys((parent_position or 0, 0)) if each < at]
            yield from map(post_at, chain(likely, near))


def read_text(read: Callable[[Text], Reading], text: Text) -> Reading | Failure:
    try:
        return read(text)
    except Exception as error:
        return Failure(describe(error))


def judge_records(
    models: Models, records: Sequence[Record[Reading]], languages: Collection[str]
) -> Sequence[Judgement | Failure]:
    """One outcome for each record. `languages` are those that the team accepts."""
    try:
        judgements = models.judge(records, languages)
        if not all(math.isfinite(sum(each.probabilities)) for each in judgements):
            raise ArithmeticError  # no threshold is ever passed, so the label would be green
    except Exception as error:
        if len(records) == 1:
            return [Failure(describe(error))]
        return [judge_records(models, [record], languages)[0] for record in records]
    return judgements


def score_of(
    text: Text, judgement: Judgement | None, watch: WatchPhrases, helplines: Collection[str] = ()
) -> Values:
    """By the names of the scores' columns. Without a judgement the message is unread."""
    values = _columns(judgement) if judgement else _failed()
    values["quotations"] = [list(span) for span in text.quotations]
    cues = find_child_cues(text, judgement)
    values["child_cues"] = cues or None
    if judgement and judgement.reply in HELPFUL_KINDS:
        values["in_doubt"] = "invitations" in cues or is_in_doubt(judgement, text)
    if raised := watch.raise_label(values["triage"], text):
        values["triage"], span = raised
        values["reasons"] = [WATCH_REASON, *values["reasons"]]
        values["highlights"] = [list(span), *values["highlights"]]
        if judgement and is_urgent(level_of(values["triage"])):
            values["concerns"] = values["concerns"] or list(judgement.concerns_if_urgent)
    _add_details(values, find_details(text.title, text.body, helplines))
    return values


def _add_details(values: Values, details: Mapping[str, Span]) -> None:
    for kind, span in details.items():
        column, code = ("marks", "detail") if kind == AMOUNT else ("reasons", kind)
        if code not in values[column]:
            values[column].append(code)
        if list(span) not in values["highlights"]:
            values["highlights"].append(list(span))


def _failed() -> Values:
    lists = ("reasons", "highlights", "reply_reasons", "concerns", "harms", "marks")
    return {"triage": UNREAD, "unread_reason": FAILED} | {name: [] for name in lists}


def _columns(judgement: Judgement) -> Values:
    values: Values = {
        "triage": judgement.triage,
        "unread_reason": judgement.unread_reason,
        "reasons": list(judgement.reasons),
        "highlights": [[part, int(start), int(end)] for part, start, end in _highlights(judgement)],
        "reply": judgement.reply,
        "reply_reasons": list(judgement.reply_reasons),
        "concerns": list(judgement.concerns),
        "harms": list(judgement.harms),
        "marks": list(judgement.marks),
        "language": judgement.language,
    }
    numbers = {
        "helpfulness": judgement.helpfulness,
        "p_harmful": judgement.p_harmful,
        "p_imminent": judgement.p_imminent,
        "tone": judgement.tone,
    }
    if judgement.probabilities:
        chances = zip(TRIAGE_LABELS, judgement.probabilities, strict=True)
        numbers |= {f"p_{label}": chance for label, chance in chances}
    if forecast := judgement.forecast:
        numbers |= {
            "forecast_low": forecast.low,
            "forecast": forecast.median,
            "forecast_high": forecast.high,
            "forecast_weighted": forecast.weighted,
        }
    return values | {name: None if n is None else float(n) for name, n in numbers.items()}


def _highlights(judgement: Judgement) -> list[Span]:
    """A harmful sentence leads, unless the writer is in danger too."""
    own, harmful = judgement.highlights, filter(None, [judgement.harmful_sentence])
    in_danger = is_urgent(level_of(judgement.triage))
    return list(dict.fromkeys([*own, *harmful] if in_danger else [*harmful, *own]))
