"""Running the analysis of what helps."""

import random
from collections.abc import Iterator, Sequence
from math import isnan
from statistics import median

from classifiers.discourse.parser import shipped_parser
from classifiers.discourse.subgraphs import subgraphs
from classifiers.evaluation.metrics import HELPFUL
from core.research.analysis import Study, TooLittleDataError
from core.research.findings import Findings, Headline, shown, shown_interval
from core.research.helps.definition import HelpsParameters
from core.research.helps.exchanges import Exchange, exchanges
from core.research.helps.language import (
    ReadReply,
    category_section,
    discourse_sections,
    word_sections,
)
from core.research.helps.outcomes import BASELINE, difference, outcome_sections, tones_around
from core.research.members import erased_names, load_members
from core.research.scope import start_of
from core.research.threads import Turn, read_threads
from core.research.words import FEWEST_PEOPLE, Listing, own_text, own_words, study_lexicon
from db.research.reading import message_texts

_READ_AT_ONCE = 100
_LONGEST_PARSED = 10_000  # characters


def run(study: Study, parameters: HelpsParameters) -> Findings:
    lexicon = study_lexicon()
    replies: list[Turn] = []
    found: list[Exchange] = []
    for thread in read_threads(study, parameters, 0.3):
        replies += [t for t in thread.turns if t.reply and t.has_text and t.named and not t.bot]
        found += exchanges(thread)
    sample = random.Random(parameters.seed).sample(replies, min(parameters.sample, len(replies)))
    read = list(_read(study, sample))
    writers = [
        len({each.writer for each in read if each.helpful is side}) for side in (True, False)
    ]
    if min(writers) < FEWEST_PEOPLE:
        raise TooLittleDataError(
            f"This needs scored replies of each sort from {FEWEST_PEOPLE} named people. There are "
            f"helpful ones from {writers[0]:,}, and others from {writers[1]:,}."
        )
    study.progress("Working out the figures", 0.9)
    names = (name for _, name in load_members(study.store).values())
    listing = Listing(names, erased_names(study.store))
    sections = (
        *word_sections(read, listing),
        category_section(read, lexicon),
        *discourse_sections(read),
        *outcome_sections(found),
    )
    headlines = tuple(_headlines(replies, read, found))
    return Findings(sections=sections, headlines=headlines, earliest=start_of([parameters]))


def _read(study: Study, replies: Sequence[Turn]) -> Iterator[ReadReply]:
    helpful = {turn.id: turn.reply in HELPFUL for turn in replies}
    ids, parser = sorted(helpful), shipped_parser()
    for start in range(0, len(ids), _READ_AT_ONCE):
        study.progress("Reading replies", 0.3 + 0.6 * start / len(ids))
        with study.store.read() as session:
            rows = message_texts(session, ids[start : start + _READ_AT_ONCE])
        for row in rows:
            edges = parser.parse(own_text(row)[:_LONGEST_PARSED]).edges
            relations = frozenset(edge.relation for edge in edges)
            words = own_words(row)
            yield ReadReply(helpful[row.id], row.person_id, words, relations, subgraphs(edges))


def _headlines(
    replies: Sequence[Turn], read: Sequence[ReadReply], found: Sequence[Exchange]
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
    gap = difference(tones_around(found, *HELPFUL), tones_around(found, BASELINE))
    if not isnan(gap[0]):
        label = "Next tone, helpful less unhelpful"
        yield Headline(label, shown(gap[0], "signed"), shown_interval(gap, "signed"))
