"""x2vec on the store: loading the forum, choosing a cut-off and a target, and running it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from math import nan

import numpy as np

from classifiers.errors import ModelError
from classifiers.models import shipped_fingerprint
from classifiers.x2vec.comparison import COMBINED, LEAST_OF_EACH, OURS
from classifiers.x2vec.features import StoredVectors, largest_communities
from classifiers.x2vec.history import NOBODY, History, Ints, Messages, outcomes
from classifiers.x2vec.libraries import check_installed
from classifiers.x2vec.maps import LEAST_POINTS
from classifiers.x2vec.study import X2vecResult, run_study
from core.accounts.pseudonyms import load_pseudonyms
from core.errors import InvalidInputError, UnavailableError
from core.reporting.findings import Findings, Headline, Section, shown, shown_interval
from core.research.analysis import AnalysisContext, TooLittleDataError
from core.research.forum import load_members
from core.research.parameters import X2vecParameters
from core.research.statistics import share
from core.research.x2vec import results
from core.research.x2vec.results import community_sections, map_section
from core.store import Store
from db import research

_DAY_SECONDS = 86_400
_NO_COMMUNITY = "No community"
_READ_AT_ONCE = 5000

_FEW_JOINERS = 50


@dataclass(frozen=True)
class Forum:
    messages: Messages
    communities: Sequence[str]
    members: Mapping[int, tuple[str, str]]  # each one's source and name


@dataclass(frozen=True)
class StoredContents:
    store: Store
    cutoff: datetime

    def texts(self, ids: Ints) -> Iterator[tuple[int, str]]:
        for places in _places(ids):
            with self.store.read() as session:
                rows = research.earlier_texts(session, list(places), self.cutoff)
            yield from ((places[id_], f"{title}\n{body}") for id_, title, body in rows)

    def readings(self, ids: Ints) -> StoredVectors:
        fingerprint, vectors = shipped_fingerprint(), bytearray()
        found: list[int] = []
        signs: list[list[float]] = []
        for places in _places(ids):
            with self.store.read() as session:
                rows = research.earlier_readings(session, list(places), self.cutoff, fingerprint)
            for id_, vector, *its_signs in sorted(rows, key=lambda row: places[row[0]]):
                found.append(places[id_])
                vectors += vector
                signs.append(its_signs)
        matrix = np.frombuffer(vectors, np.float16).reshape(len(found), -1 if found else 0)
        return StoredVectors(np.array(found, np.int64), matrix, np.array(signs))


def analyse_communities(context: AnalysisContext, parameters: X2vecParameters) -> Findings:
    try:
        check_installed()
    except ModelError as error:
        raise UnavailableError(str(error)) from None
    context.progress("Reading the forum", 0)
    forum = load_forum(context.store)
    cutoff = choose_cutoff(forum, parameters.cutoff)
    target = choose_target(forum, cutoff, parameters.target)
    contents = StoredContents(context.store, moment(cutoff))
    size, seed = parameters.most_people, parameters.seed
    found = run_study(forum.messages, contents, target, cutoff, size, seed, context.progress)

    history = found.portrait.history
    names = [forum.communities[at] for at in history.communities]
    context.progress("Drawing the map", 0.9)
    return Findings(
        sections=(
            *_forecast_sections(found),
            *community_sections(found.portrait, names),
            map_section(found.portrait, names, seed),
            *_people_sections(context, forum, found),
        ),
        headlines=_headlines(found, forum.communities[target]),
        notes=_notes(found, forum, size),
        earliest=moment(history.messages.day[0]),
    )


def load_forum(store: Store) -> Forum:
    members, after = load_members(store), 0
    communities: dict[str, int] = {}
    chunks = [np.empty((0, 6))]
    while True:
        with store.read() as session:
            rows = research.outline(session, after, _READ_AT_ONCE)
        if not rows:
            break
        after = rows[-1][0]
        numbers = [
            (
                id_,
                person if person in members else NOBODY,
                thread,
                communities.setdefault(community or _NO_COMMUNITY, len(communities)),
                written.timestamp() / _DAY_SECONDS if written else nan,
                opens,
            )
            for id_, person, thread, community, written, opens in rows
        ]
        chunks.append(np.array(numbers, float))
    table = np.concatenate(chunks)
    ids, people, threads, places = table[:, :4].T.astype(np.int64)
    messages = Messages(ids, people, threads, places, table[:, 4], table[:, 5] > 0)
    return Forum(messages, list(communities), members)


def moment(day: float) -> datetime:
    return datetime.fromtimestamp(day * _DAY_SECONDS, UTC)


def choose_cutoff(forum: Forum, given: date | None) -> float:
    """The start of a UTC day: by default, of the middle message's."""
    if given:
        return datetime.combine(given, time.min, UTC).timestamp() / _DAY_SECONDS
    days = forum.messages.day[~np.isnan(forum.messages.day)]
    if not days.size:
        raise TooLittleDataError("x2vec needs messages with dates, and there are none.")
    return float(np.floor(np.median(days)))


def choose_target(forum: Forum, cutoff: float, given: str | None) -> int:
    """By default, the community that most people went on to join."""
    history = History(forum.messages, cutoff)
    if len(history.people) < LEAST_POINTS:
        raise TooLittleDataError(
            f"x2vec needs {LEAST_POINTS} named people who wrote before the cut-off, and there are "
            f"{len(history.people)}. Choose a later cut-off, or import more."
        )
    peopled = set(history.messages.community[history.known].tolist())
    if given is None:
        largest = history.communities[largest_communities(history)].tolist()
        candidates = [each for each in largest if each in peopled]
        return int(max(candidates, key=lambda at: outcomes(forum.messages, history, at)[1].sum()))
    # The exact spelling goes first, where two differ only in case.
    names = sorted(forum.communities, key=lambda name: name != given)
    name = next((each for each in names if each.casefold() == given.strip().casefold()), None)
    if name is None:
        choices = ", ".join(sorted(forum.communities)[:20])
        raise InvalidInputError(f"There is no community of that name. There are: {choices}.")
    if forum.communities.index(name) not in peopled:
        raise TooLittleDataError(
            f"x2vec needs someone who wrote in {name} before the cut-off, "
            f"{moment(cutoff):%Y-%m-%d}, and there is nobody. Choose a later cut-off."
        )
    return forum.communities.index(name)


def _places(ids: Ints) -> Iterator[dict[int, int]]:
    for start in range(0, len(ids), _READ_AT_ONCE):
        part = ids[start : start + _READ_AT_ONCE].tolist()
        yield {id_: place for place, id_ in enumerate(part, start)}


def _forecast_sections(found: X2vecResult) -> list[Section]:
    if not found.everyone:
        joined = found.positive.sum()
        text = (
            f"This needs {LEAST_OF_EACH} people who joined the target after the cut-off and "
            f"{LEAST_OF_EACH} who did not. There are {joined:,} and "
            f"{len(found.positive) - joined:,}. Try another cut-off or target."
        )
        return [Section(name="auc", title="Who joins the target", text=text, part="Forecast")]
    sections = results.comparison_sections(found.everyone, "Forecast")
    if found.scored_only:
        sections += results.comparison_sections(found.scored_only, "Scored people", "scored-")
    return sections


def _people_sections(context: AnalysisContext, forum: Forum, found: X2vecResult) -> list[Section]:
    if not context.individuals:
        return [results.individuals_off()]
    if not found.everyone:
        return []
    pseudonyms, ids = load_pseudonyms(context.store), found.portrait.history.people
    return [
        results.people_section(
            found.everyone, lambda at: pseudonyms.person(*forum.members[int(ids[at])])
        )
    ]


def _headlines(found: X2vecResult, target: str) -> tuple[Headline, ...]:
    cutoff = moment(found.portrait.history.cutoff)
    headlines = [
        Headline("Target", target, f"cut-off {cutoff:%Y-%m-%d}"),
        Headline("Joined it later", f"{found.positive.sum():,}", f"of {len(found.positive):,}"),
    ]
    if found.eligible.size:
        rate = share(found.positive.tolist())
        headlines.append(
            Headline("Base rate", shown(rate[0], "share"), shown_interval(rate, "share"))
        )
    fullest = found.scored_only or found.everyone
    if fullest and fullest.measures.keys() >= {OURS, COMBINED}:
        gain = results.interval(fullest.measures[OURS].auc - fullest.measures[COMBINED].auc)
        label = "AUC of ours, over graph and text"
        headlines.append(Headline(label, shown(gain[0], "signed"), shown_interval(gain, "signed")))
    return tuple(headlines)


def _notes(found: X2vecResult, forum: Forum, most_people: int) -> tuple[str, ...]:
    history, fullest = found.portrait.history, found.scored_only or found.everyone
    undated = int(np.isnan(forum.messages.day).sum())
    notes = {
        f"These are {most_people:,} people, sampled by forest fire from the target's members "
        "outwards. The base rate is the sample's.": len(history.people) == most_people,
        f"Left out for want of a date: {undated:,} of the messages.": undated,
        f"With fewer than {_FEW_JOINERS} joiners, the ranking is mostly chance, and the "
        "intervals are too narrow.": fullest and fullest.positive.sum() < _FEW_JOINERS,
        "The text predictors need more words before the cut-off, some of them in the target.": (
            "DBOW" not in found.portrait.blocks
        ),
        f"Our own predictor needs {LEAST_OF_EACH} joiners and {LEAST_OF_EACH} others whose "
        "messages are all scored. Run it again once scoring is done.": (
            fullest and OURS not in fullest.measures
        ),
    }
    return tuple(note for note, applies in notes.items() if applies)
