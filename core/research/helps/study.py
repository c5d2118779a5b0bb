"""The analysis of what helps: which replies are studied, and what the author writes after them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan, nan
from statistics import median

import numpy as np

from classifiers.discourse.parser import shipped_parser
from classifiers.discourse.subgraphs import subgraphs
from classifiers.evaluation.metrics import HELPFUL
from classifiers.labels import REPLY_LABELS, URGENT_LABELS
from core.reporting.charts import Interval, interval_chart
from core.reporting.findings import (
    Column,
    Findings,
    Headline,
    ResultTable,
    Section,
    interval_columns,
    shown,
    shown_interval,
)
from core.research.analysis import AnalysisContext, TooLittleDataError, start_of
from core.research.forum import (
    ScoredThread,
    StudiedMessage,
    erased_names,
    load_members,
    read_threads,
)
from core.research.helps.language import (
    ReadReply,
    category_section,
    discourse_sections,
    word_sections,
)
from core.research.parameters import HelpsParameters
from core.research.statistics import adjusted_difference, clustered_mean
from core.research.words import FEWEST_PEOPLE, ListableWords, own_text, own_words, study_lexicon
from db.research import message_texts

_REPLY_TITLES = dict(
    zip(
        REPLY_LABELS, ("Helpful, specific", "Helpful, generic", "Unhelpful", "Harmful"), strict=True
    )
)
_BASELINE = "unhelpful"
_FEWEST_AUTHORS = 5
_PART = "What follows"
_UNKNOWN = (nan, nan, nan)

Tones = tuple[float, float, int]  # before the reply, after it, and whose they are

_READ_AT_ONCE = 100
_LONGEST_PARSED = 10_000  # characters


@dataclass(slots=True)
class Exchange:
    reply: StudiedMessage
    before: StudiedMessage  # the author's latest message before it
    answer: StudiedMessage | None = None


def analyse_replies(context: AnalysisContext, parameters: HelpsParameters) -> Findings:
    lexicon = study_lexicon(context.store.environment)
    replies: list[StudiedMessage] = []
    found: list[Exchange] = []
    for thread in read_threads(context, parameters, 0.3):
        replies += [t for t in thread.turns if t.reply and t.has_text and t.named and not t.bot]
        found += exchanges(thread)
    sample = random.Random(parameters.seed).sample(replies, min(parameters.sample, len(replies)))
    read = list(_read(context, sample))
    writers = [
        len({each.writer for each in read if each.helpful is side}) for side in (True, False)
    ]
    if min(writers) < FEWEST_PEOPLE:
        raise TooLittleDataError(
            f"This needs scored replies of each sort from {FEWEST_PEOPLE} named people. There are "
            f"helpful ones from {writers[0]:,}, and others from {writers[1]:,}."
        )
    context.progress("Working out the figures", 0.9)
    names = (name for _, name in load_members(context.store).values())
    listing = ListableWords(names, erased_names(context.store))
    sections = (
        *word_sections(read, listing),
        category_section(read, lexicon),
        *discourse_sections(read),
        *_outcome_sections(found),
    )
    headlines = tuple(_headlines(replies, read, found))
    return Findings(sections=sections, headlines=headlines, earliest=start_of([parameters]))


def exchanges(thread: ScoredThread) -> Iterator[Exchange]:
    """A message by the author answers its parent or, where that is no reply, the latest reply.

    A reply to another commenter is left out, since it was not said to the author.
    """
    post = thread.post
    if post is None:
        return
    found: dict[int, Exchange] = {}
    writers = {turn.id: turn.person for turn in thread.turns}
    before, latest = post, None
    for turn in thread.turns[1:]:
        under_author = writers.get(turn.parent_id or post.id) == post.person
        if turn.person != post.person:
            if not turn.bot:
                latest = turn.id
            if turn.reply and under_author and not turn.bot:
                found[turn.id] = Exchange(turn, before)
        elif turn.has_text:
            answered = found.get((latest if under_author else turn.parent_id) or 0)
            if answered and answered.answer is None:
                answered.answer = turn
            before, latest = turn, None
    yield from found.values()


def _tones_around(exchanges: Sequence[Exchange], *kinds: str) -> list[Tones]:
    return [
        (each.before.tone, each.answer.tone, each.before.person)
        for each in exchanges
        if each.reply.reply in kinds
        and each.before.tone is not None
        and each.answer
        and each.answer.tone is not None
    ]


def _difference(first: Sequence[Tones], second: Sequence[Tones]) -> Interval:
    """In the next tone, between authors whose tone before was the same."""
    if not (_enough(first) and _enough(second)):
        return _UNKNOWN
    before, after, authors = np.array([*first, *second]).T
    treated = np.arange(len(after)) < len(first)
    return adjusted_difference(after[:, None], treated, [before], authors).interval()


def _outcome_sections(exchanges: Sequence[Exchange]) -> Iterator[Section]:
    tones = {kind: _tones_around(exchanges, kind) for kind in _REPLY_TITLES}
    if any(map(_enough, tones.values())):
        yield _next_tones(tones)
    else:
        text = f"This needs {_FEWEST_AUTHORS} authors who answered the same kind of reply."
        yield Section(name="next-tone", title="The author's next tone", text=text, part=_PART)
    yield _answers(exchanges)


def _enough(tones: Sequence[Tones]) -> bool:
    return len({author for _, _, author in tones}) >= _FEWEST_AUTHORS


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
        against = _UNKNOWN if kind == _BASELINE else _difference(own, tones[_BASELINE])
        rows.append((_REPLY_TITLES[kind], len(own), before[0], *after, *against))
    columns = [
        Column("reply", "Reply"),
        Column("answers", "Answers", "count"),
        Column("tone_before", "Tone before", "signed"),
        *interval_columns("next_tone", "Next tone", "signed"),
        *interval_columns("against_unhelpful", "Against unhelpful, at equal tone before", "signed"),
    ]
    labels = [f"{_REPLY_TITLES[kind]} ({len(own):,})" for kind, own in tones.items()]
    return Section(
        name="next-tone",
        title="The author's next tone",
        text="Only replies that the author answered. An association: people choose whom to help "
        f"and whom to answer. A kind needs {_FEWEST_AUTHORS} authors to be drawn.",
        table=ResultTable.of(columns, rows),
        chart=interval_chart(labels, series, "Mean tone, with 95% interval"),
        part=_PART,
        half=True,
    )


def _answers(exchanges: Sequence[Exchange]) -> Section:
    rows, answered, urgent = [], [], []
    for kind, title in _REPLY_TITLES.items():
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
        table=ResultTable.of(columns, rows),
        chart=interval_chart(labels, series, "Share, with 95% interval", ".0%"),
        part=_PART,
        half=True,
    )


def _share(outcomes: Sequence[tuple[bool, int]]) -> Interval:
    if len({author for _, author in outcomes}) < _FEWEST_AUTHORS:
        return _UNKNOWN
    estimate, low, high = np.clip(clustered_mean(*np.array(outcomes).T), 0, 1)
    return estimate, low, high


def _read(context: AnalysisContext, replies: Sequence[StudiedMessage]) -> Iterator[ReadReply]:
    helpful = {turn.id: turn.reply in HELPFUL for turn in replies}
    ids, parser = sorted(helpful), shipped_parser()
    for start in range(0, len(ids), _READ_AT_ONCE):
        context.progress("Reading replies", 0.3 + 0.6 * start / len(ids))
        with context.store.read() as session:
            rows = message_texts(session, ids[start : start + _READ_AT_ONCE])
        for row in rows:
            edges = parser.parse(own_text(row)[:_LONGEST_PARSED]).edges
            relations = frozenset(edge.relation for edge in edges)
            words = own_words(row)
            yield ReadReply(helpful[row.id], row.person_id, words, relations, subgraphs(edges))


def _headlines(
    replies: Sequence[StudiedMessage], read: Sequence[ReadReply], found: Sequence[Exchange]
) -> Iterator[Headline]:
    sampled = f"the language of {len(read):,} was read" if len(read) < len(replies) else "all read"
    yield Headline("Replies", f"{len(replies):,}", sampled)
    helpful = sum(turn.reply in HELPFUL for turn in replies)
    yield Headline("Helpful", shown(helpful / len(replies), "share"), "specific or generic")
    longer, shorter = (
        median(len(each.words) for each in read if each.helpful is side) for side in (True, False)
    )
    yield Headline(
        "Words in a helpful reply", f"{longer:,.0f}", f"median; {shorter:,.0f} in others"
    )
    gap = _difference(_tones_around(found, *HELPFUL), _tones_around(found, _BASELINE))
    if not isnan(gap[0]):
        label = "Next tone, helpful less unhelpful"
        yield Headline(label, shown(gap[0], "signed"), shown_interval(gap, "signed"))
