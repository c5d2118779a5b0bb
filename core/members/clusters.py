"""Several people at risk over one subject within days, as after a death at a school.

The stored vectors put any two goodbyes closer together than two posts about one death. So a shared
word proposes a group, and the vectors then keep only those of its messages that read alike.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise, takewhile

from sqlalchemy.orm import Session

from core.cases.settings import QueueSettings
from core.members.signs import (
    CLUSTER_PEOPLE,
    CLUSTER_PERIOD,
    LISTED_FOR,
    LOOK_BACK,
    Sign,
    SignKind,
)
from core.members.subjects import frequency_in_english, names_among, words_of
from core.phrasing import counted
from core.threads.search import directions
from db.members import clusters as queries
from db.members.clusters import Worded

UNUSUAL = 200  # times as often as in ordinary English, among that week's urgent messages
LIKENESS = 0.3  # the cosine between a message and the mean of the group's others
_MOST_READ = 10_000  # urgent messages
_MOST_CLUSTERS = 20  # each costs a search for others who mention it
_MOST_MENTIONS = 50
_WORDS_SHOWN = 3


@dataclass(slots=True, repr=False)
class _Cluster:
    words: list[str]
    names: list[str]  # those of the words that are
    messages: list[Worded]  # urgent ones, oldest first


def cluster_signs(session: Session, now: datetime) -> Iterator[Sign]:
    earliest = now - LISTED_FOR - CLUSTER_PERIOD
    urgent = queries.urgent_since(session, earliest - LOOK_BACK / 2, _MOST_READ)
    groups = []
    for group in _sharing_a_subject(urgent, earliest):
        group.messages = _alike(session, group.messages)
        if _is_several(group.messages) and now - group.messages[-1].at <= LISTED_FOR:
            groups.append(group)
    for cluster in _joined(groups)[:_MOST_CLUSTERS]:
        yield from _signs(cluster, _mentions(session, cluster))


def _sharing_a_subject(urgent: Sequence[Worded], earliest: datetime) -> Iterator[_Cluster]:
    words = [words_of(message) for message in urgent]
    names = names_among(words)
    uses: defaultdict[str, list[Worded]] = defaultdict(list)
    for message, its in zip(urgent, words, strict=True):
        # In another language, every word would be unusual.
        for word in its.all & names if message.is_foreign else its.all:
            uses[word].append(message)
    times = [message.at for message in urgent]
    words_before = [0, *accumulate(its.length for its in words)]

    def is_unusual(word: str, week: Sequence[Worded]) -> bool:
        first = bisect_left(times, week[-1].at - CLUSTER_PERIOD)
        written = words_before[bisect_right(times, week[-1].at)] - words_before[first]
        return len(_people(week)) >= UNUSUAL * frequency_in_english(word) * written

    for word, messages in uses.items():
        for start, week in _sudden_weeks(messages, earliest):
            if word in names or is_unusual(word, week):
                yield _Cluster([word], [word] * (word in names), _unbroken(messages[start:]))
                break


def _sudden_weeks(
    messages: Sequence[Worded], earliest: datetime
) -> Iterator[tuple[int, Sequence[Worded]]]:
    """Those in which more people used a word than ever before, each with where it starts."""
    before: set[int] = set()
    for start, first in enumerate(messages):
        if len(messages) - start < max(CLUSTER_PEOPLE, len(before) + 1):
            return
        if first.at >= earliest:
            end = bisect_right(messages, first.at + CLUSTER_PERIOD, key=lambda each: each.at)
            week = messages[start:end]
            if len(week) > len(before) and _is_several(week) and len(_people(week)) > len(before):
                yield start, week
        before.add(first.person_id)


def _unbroken(messages: Sequence[Worded]) -> list[Worded]:
    """Until a week passes without one."""
    pairs = takewhile(lambda pair: pair[1].at - pair[0].at <= CLUSTER_PERIOD, pairwise(messages))
    return [messages[0], *(later for _, later in pairs)]


def _alike(session: Session, messages: Sequence[Worded]) -> list[Worded]:
    """Two encoders' vectors cannot be compared, and a message that cannot be compared stays."""
    by_encoder: defaultdict[str, dict[int, bytes]] = defaultdict(dict)
    for id_, (fingerprint, mean) in queries.vectors(session, [m.id for m in messages]).items():
        by_encoder[fingerprint][id_] = mean
    unlike = set()
    for means in by_encoder.values():
        own = directions(list(means.values()))
        others = own.sum(axis=0) - own
        for id_, one, rest in zip(means, own, others, strict=True):
            if one @ rest < LIKENESS * (rest @ rest) ** 0.5:
                unlike.add(id_)
    return [message for message in messages if message.id not in unlike]


def _joined(groups: Sequence[_Cluster]) -> list[_Cluster]:
    """A name and a place that the same people use are one subject. The largest come first."""
    clusters: list[_Cluster] = []
    for group in sorted(groups, key=lambda each: (-len(_people(each.messages)), each.words)):
        for cluster in clusters:
            if 2 * len(_ids(group.messages) & _ids(cluster.messages)) >= len(group.messages):
                cluster.words += group.words
                cluster.names += group.names
                both = {message.id: message for message in (*cluster.messages, *group.messages)}
                cluster.messages = sorted(both.values(), key=lambda message: message.at)
                break
        else:
            clusters.append(group)
    return clusters


def _mentions(session: Session, cluster: _Cluster) -> list[Worded]:
    """By other members. Alone, "see you soon" reads as green."""
    words = (cluster.names or cluster.words)[:_WORDS_SHOWN]
    period = (cluster.messages[0].at - CLUSTER_PERIOD, cluster.messages[-1].at + CLUSTER_PERIOD)
    if not cluster.names:
        # On a student forum, "dorm" is unusual only in English, and says nothing of who uses it.
        earlier = _using(session, words, period[0] - LOOK_BACK / 2, period[0])
        if len(_people(earlier)) >= CLUSTER_PEOPLE:
            return []
    at_risk = _people(cluster.messages)
    return [each for each in _using(session, words, *period) if each.person_id not in at_risk]


def _using(
    session: Session, words: Sequence[str], since: datetime, until: datetime
) -> list[Worded]:
    settings = QueueSettings.load(session)
    return [
        message
        for message in queries.may_mention(session, words, since, until, _MOST_MENTIONS)
        if not (settings.is_bot(message.name) or settings.is_staff(message.name, message.role))
        and words_of(message).all.intersection(words)
    ]


def _signs(cluster: _Cluster, mentions: Sequence[Worded]) -> Iterator[Sign]:
    urgent = cluster.messages
    words = [*map(str.title, cluster.names), *(w for w in cluster.words if w not in cluster.names)]
    subject = " or ".join(f"“{word}”" for word in words[:_WORDS_SHOWN])
    why = (
        f"{len(_people(urgent))} people at red or above wrote of {subject} in "
        f"{len({message.thread_id for message in urgent})} threads within "
        f"{counted((urgent[-1].at - urgent[0].at).days + 1, 'day')}"
    )
    why += f", as did {counted(len(_people(mentions)), 'other')}." if mentions else "."
    latest = {message.person_id: message for message in (*urgent, *mentions)}
    for message in latest.values():
        yield Sign(SignKind.CLUSTER, message.person_id, message.id, message.at, why, urgent[0].id)


def _is_several(messages: Sequence[Worded]) -> bool:
    threads = {message.thread_id for message in messages}
    return len(_people(messages)) >= CLUSTER_PEOPLE and len(threads) > 1


def _people(messages: Sequence[Worded]) -> set[int]:
    return {message.person_id for message in messages}


def _ids(messages: Sequence[Worded]) -> set[int]:
    return {message.id for message in messages}
