"""Running a comparison of cohorts."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.accounts.pseudonyms import load_pseudonyms
from core.reporting.findings import Findings, Headline
from core.research.analysis import AnalysisContext, TooLittleDataError, start_of
from core.research.cohorts.counting import Membership, WordCounter, gather
from core.research.cohorts.measures import activity_sections, category_sections
from core.research.cohorts.word_use import (
    individuals_off,
    individuals_section,
    vocabulary_sections,
    word_use_sections,
)
from core.research.forum import erased_names, load_members
from core.research.parameters import CohortParameters
from core.research.words import FEWEST_PEOPLE, ListableWords, study_lexicon


def compare_cohorts(context: AnalysisContext, parameters: CohortParameters) -> Findings:
    lexicon = study_lexicon(context.store.environment)
    members, titles = load_members(context.store), parameters.titles()
    memberships = gather(context, parameters, members)
    total, done = sum(len(ids) for each in memberships for ids in each.writings.values()), 0

    def advance(messages: int) -> None:
        nonlocal done
        done += messages
        context.progress("Counting words", 0.05 + 0.8 * done / total)

    counting = WordCounter(context.store, lexicon, advance)
    groups = counting.count([(t, m.writings) for t, m in zip(titles, memberships, strict=True)])
    for group in groups:
        if (writers := np.count_nonzero(group.length)) < FEWEST_PEOPLE:
            raise TooLittleDataError(
                f"A cohort needs {FEWEST_PEOPLE} people who wrote words, not links or pictures "
                f"alone, and “{group.title}” has {writers}."
            )
    context.progress("Comparing", 0.85)
    terms, random = counting.vocabulary, np.random.default_rng(parameters.seed)
    users = np.sum([group.users() for group in groups], axis=0)
    listing = ListableWords((name for _, name in members.values()), erased_names(context.store))
    allowed = listing.allows(terms, users)
    pseudonym = load_pseudonyms(context.store).person
    sections = (
        *activity_sections(groups),
        *vocabulary_sections(groups, terms, allowed, random),
        *word_use_sections(groups, terms, allowed, random),
        *category_sections(groups, lexicon),
        individuals_section(groups, lambda person: pseudonym(*members[person]))
        if context.individuals
        else individuals_off(),
    )
    headlines = tuple(
        Headline(
            group.title, f"{len(group.people):,} people", f"{group.messages.sum():,.0f} messages"
        )
        for group in groups
    )
    return Findings(
        sections=sections,
        headlines=headlines,
        notes=tuple(_notes(titles, memberships)),
        earliest=None if parameters.whole_history else start_of(parameters.cohorts),
    )


def _notes(titles: Sequence[str], memberships: Sequence[Membership]) -> Iterator[str]:
    taken = [f"{m.taken:,} from {t}" for t, m in zip(titles, memberships, strict=True) if m.taken]
    if taken:
        yield f"People count in the first cohort that they match. That took {', '.join(taken)}."
    # A message may match several cohorts, as any does that has everyone else for a control.
    if nameless := len(set[int]().union(*(membership.nameless for membership in memberships))):
        yield f"Messages by bots or with no known author ({nameless:,}) are left out."
