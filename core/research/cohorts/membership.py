"""Who is in each cohort, and which of their messages count."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

from core.errors import NotFoundError
from core.research.analysis import Study, TooLittleDataError
from core.research.cohorts.definition import Cohort, CohortParameters
from core.research.threads import check_communities
from core.research.words import FEWEST_PEOPLE
from core.store import Store
from db.forgetting.queries import last_message_id
from db.research.lists import find_list
from db.research.reading import cohort_messages

_SCANNED_AT_ONCE = 50_000

Writings = dict[int, list[int]]  # message ids, by their writer


@dataclass(frozen=True, slots=True)
class Membership:
    writings: Writings
    taken: int  # people who match, and count in an earlier cohort
    nameless: int  # messages by bots, or whose writer is unknown


def gather(study: Study, parameters: CohortParameters, named: Container[int]) -> list[Membership]:
    """A person counts in the first cohort that takes them, since the tests need separate people."""
    study.progress("Finding the cohorts", 0)
    posts_only, fewest = parameters.posts_only, parameters.fewest_messages
    history = _writings(study.store, Cohort(), posts_only) if parameters.whole_history else None
    memberships, placed = [], set[int]()
    for cohort, title in zip(parameters.cohorts, parameters.titles(), strict=True):
        found = _writings(study.store, cohort, posts_only and history is None)
        nameless = sum(len(ids) for person, ids in found.items() if person not in named)
        own = {
            person: ids if history is None else history.get(person, [])
            for person, ids in sorted(found.items())
            if person in named and person not in placed
        }
        own = {person: ids for person, ids in own.items() if len(ids) >= fewest}
        taken = 0 if cohort.is_open else len(placed & found.keys())
        membership = Membership(own, taken, nameless)
        if len(own) < FEWEST_PEOPLE:
            raise TooLittleDataError(_too_few(title, membership, fewest))
        memberships.append(membership)
        placed |= {person for person in found if person in named}
    return memberships


def _writings(store: Store, cohort: Cohort, posts_only: bool) -> Writings:
    with store.read() as session:
        check_communities(session, cohort.communities)
        list_id = find_list(session, cohort.people)
        last_id = last_message_id(session)
    if cohort.people and list_id is None:
        raise NotFoundError(f"There is no list {cohort.people!r}.")
    writings = defaultdict(list)
    for first in range(1, last_id + 1, _SCANNED_AT_ONCE):
        ids = range(first, first + _SCANNED_AT_ONCE)
        with store.read() as session:
            for id_, person in cohort_messages(session, ids, cohort.filters(), list_id, posts_only):
                writings[person].append(id_)
    return writings


def _too_few(title: str, membership: Membership, fewest: int) -> str:
    each = f" with {fewest} messages each" if fewest > 1 else ""
    people = len(membership.writings)
    text = f"A cohort needs {FEWEST_PEOPLE} people{each}, and “{title}” has {people}."
    if membership.taken:
        text += f" Another {membership.taken:,} belong to an earlier cohort."
    if membership.nameless:
        text += f" Messages by bots or with no author ({membership.nameless:,}) do not count."
    return text
