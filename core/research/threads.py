"""Scored threads, one at a time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from itertools import groupby
from operator import itemgetter

from sqlalchemy.orm import Session

from core.cases.settings import QueueSettings
from core.errors import InvalidInputError
from core.research.analysis import Study
from core.research.scope import Scope
from db.forum import browsing
from db.forum.lookup import AnyRow
from db.research import reading

NO_COMMUNITY = "(no community)"
_THREADS_AT_ONCE = 100


@dataclass(slots=True, repr=False)  # frozen ones take three times as long to make
class Turn:
    id: int
    parent_id: int | None
    opens: bool
    person: int
    named: bool  # false for a deleted account, whose messages cannot be told to be one person's
    at: datetime | None
    has_text: bool
    triage: str | None
    tone: float | None  # None unless it is scored and could be read
    reply: str | None  # a moderator's label where there is one, else the model's
    forecast: tuple[float, float, float] | None  # low, median and high
    bot: bool = False


@dataclass(frozen=True, slots=True)
class Thread:
    id: int
    community: str
    turns: Sequence[Turn]

    @property
    def post(self) -> Turn | None:
        """The opening post, if its words and its author are known."""
        first = self.turns[0]
        return first if first.opens and first.has_text and first.named and not first.bot else None


def read_threads(study: Study, scope: Scope, share_of_job: float) -> Iterator[Thread]:
    with study.store.read() as session:
        check_communities(session, scope.communities)
        ids = reading.thread_ids(session, scope.filters())
        settings, labels = QueueSettings.load(session), reading.human_reply_labels(session)
    for start in range(0, len(ids), _THREADS_AT_ONCE):
        study.progress("Reading threads", share_of_job * start / len(ids))
        with study.store.read() as session:
            rows = reading.thread_messages(session, ids[start : start + _THREADS_AT_ONCE])
        for (id_, community), group in groupby(rows, itemgetter(1, 2)):
            turns = [_turn(row, labels, settings) for row in group]
            yield Thread(id_, community or NO_COMMUNITY, turns)


def check_communities(session: Session, names: Collection[str]) -> None:
    """A misspelt one among several would otherwise drop out unnoticed."""
    known = list(browsing.communities(session))
    if unknown := [name for name in names if name not in known]:
        folded = {name.casefold(): name for name in known}
        close = get_close_matches(unknown[0].casefold(), folded, n=1)
        hint = f" Did you mean {folded[close[0]]!r}?" if close else ""
        raise InvalidInputError(f"There is no community {unknown[0]!r}.{hint}")


def _turn(row: AnyRow, reply_labels: Mapping[int, str], settings: QueueSettings) -> Turn:
    # By position: by name, this took longer than the query.
    id_, _, _, parent_id, opens, person, name, at, has_text, triage, *scores = row
    reply, tone, low, median, high = scores
    return Turn(
        id=id_,
        parent_id=parent_id,
        opens=opens,
        person=person,
        named=name is not None,
        at=at,
        has_text=has_text,
        triage=triage,
        tone=tone,
        reply=reply_labels.get(id_) or reply,
        forecast=None if None in (low, median, high) else (low, median, high),
        bot=settings.is_bot(name),
    )
