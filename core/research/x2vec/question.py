"""The cut-off and the target: checked where they are given, and chosen where they are not."""

from datetime import UTC, date, datetime, time

import numpy as np

from classifiers.x2vec.features import largest_communities
from classifiers.x2vec.history import History, outcomes
from classifiers.x2vec.maps import LEAST_POINTS
from core.errors import InvalidInputError
from core.research.analysis import TooLittleDataError
from core.research.x2vec.forum import DAY_SECONDS, Forum, moment


def choose_cutoff(forum: Forum, given: date | None) -> float:
    """The start of a UTC day: by default, of the middle message's."""
    if given:
        return datetime.combine(given, time.min, UTC).timestamp() / DAY_SECONDS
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
