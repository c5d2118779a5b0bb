"""What the author writes after each kind of reply."""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from classifiers.labels import REPLY_LABELS, URGENT_LABELS
from core.research.charts import Interval, interval_chart
from core.research.findings import Column, Section, Table, interval_columns
from core.research.helps.exchanges import Exchange
from core.research.statistics import adjusted_difference, clustered_mean

KINDS = dict(
    zip(
        REPLY_LABELS, ("Helpful, specific", "Helpful, generic", "Unhelpful", "Harmful"), strict=True
    )
)
BASELINE = "unhelpful"
FEWEST_AUTHORS = 5
_PART = "What follows"
_UNKNOWN = (nan, nan, nan)

Tones = tuple[float, float, int]  # before the reply, after it, and whose they are


def tones_around(exchanges: Sequence[Exchange], *kinds: str) -> list[Tones]:
    return [
        (each.before.tone, each.answer.tone, each.before.person)
        for each in exchanges
        if each.reply.reply in kinds
        and each.before.tone is not None
        and each.answer
        and each.answer.tone is not None
    ]


def difference(first: Sequence[Tones], second: Sequence[Tones]) -> Interval:
    """In the next tone, between authors whose tone before was the same."""
    if not (_enough(first) and _enough(second)):
        return _UNKNOWN
    before, after, authors = np.array([*first, *second]).T
    treated = np.arange(len(after)) < len(first)
    return adjusted_difference(after[:, None], treated, [before], authors).interval()


def outcome_sections(exchanges: Sequence[Exchange]) -> Iterator[Section]:
    tones = {kind: tones_around(exchanges, kind) for kind in KINDS}
    if any(map(_enough, tones.values())):
        yield _next_tones(tones)
    else:
        text = f"This needs {FEWEST_AUTHORS} authors who answered the same kind of reply."
        yield Section(name="next-tone", title="The author's next tone", text=text, part=_PART)
    yield _answers(exchanges)


def _enough(tones: Sequence[Tones]) -> bool:
    return len({author for _, _, author in tones}) >= FEWEST_AUTHORS


def _next_tones(tones: dict[str, list[Tones]]) -> Section:
    rows = []
    series: dict[str, list[Interval]] = {"Before the reply": [], "After it": []}
    for kind, own in tones.items():
        before = after = _UNKNOWN
        if _enough(own):
            earlier, later, authors = np.array(own).T
            before, after = clustered_mean(earlier, authors), clustered_mean(later, authors)
        series["Before the reply"].append(before)
        series["After it"].append(after)
        against = _UNKNOWN if kind == BASELINE else difference(own, tones[BASELINE])
        rows.append((KINDS[kind], len(own), before[0], *after, *against))
    columns = [
        Column("reply", "Reply"),
        Column("answers", "Answers", "count"),
        Column("tone_before", "Tone before", "signed"),
        *interval_columns("next_tone", "Next tone", "signed"),
        *interval_columns("against_unhelpful", "Against unhelpful, at equal tone before", "signed"),
    ]
    labels = [f"{KINDS[kind]} ({len(own):,})" for kind, own in tones.items()]
    return Section(
        name="next-tone",
        title="The author's next tone",
        text="Only replies that the author answered. An association: people choose whom to help "
        f"and whom to answer. A kind needs {FEWEST_AUTHORS} authors to be drawn.",
        table=Table.of(columns, rows),
        chart=interval_chart(labels, series, "Mean tone, with 95% interval"),
        part=_PART,
        half=True,
    )


def _answers(exchanges: Sequence[Exchange]) -> Section:
    rows, answered, urgent = [], [], []
    for kind, title in KINDS.items():
        own = [each for each in exchanges if each.reply.reply == kind]
        labelled = [each.answer for each in own if each.answer and each.answer.tone is not None]
        answered.append(_share([(each.answer is not None, each.before.person) for each in own]))
        urgent.append(_share([(turn.triage in URGENT_LABELS, turn.person) for turn in labelled]))
        rows.append((title, len(own), *answered[-1], *urgent[-1]))
    columns = [
        Column("reply", "Reply"),
        Column("replies", "Replies", "count"),
        *interval_columns("answered", "Answered", "share"),
        *interval_columns("answer_urgent", "Answer is red or crisis", "share"),
    ]
    series = {"Answered": answered, "Of answers, red or crisis": urgent}
    labels = [f"{row[0]} ({row[1]:,})" for row in rows]
    return Section(
        name="answers",
        title="Whether the author answers, and how urgently",
        text="Replies to the author. A good reply can draw out how bad things are, so an urgent "
        "answer is not a reply's failure.",
        table=Table.of(columns, rows),
        chart=interval_chart(labels, series, "Share, with 95% interval", ".0%"),
        part=_PART,
        half=True,
    )


def _share(outcomes: Sequence[tuple[bool, int]]) -> Interval:
    if len({author for _, author in outcomes}) < FEWEST_AUTHORS:
        return _UNKNOWN
    estimate, low, high = np.clip(clustered_mean(*np.array(outcomes).T), 0, 1)
    return estimate, low, high
