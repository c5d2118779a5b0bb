"""The forum as an analysis reads it: its named members, and its scored threads one at a time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from itertools import groupby
from operator import attrgetter

from sqlalchemy.orm import Session

from core.cases.settings import QueueSettings
from core.errors import InvalidInputError
from core.research.analysis import AnalysisContext, Scope
from core.store import Store
from db import research
from db.accounts import named_members
from db.ingest.erasure import hidden_names
from db.tables.forum import HiddenName
from db.threads.reading import communities

_READ_AT_ONCE = 10_000

NO_COMMUNITY = "(no community)"
_THREADS_AT_ONCE = 100


@dataclass(slots=True, repr=False)  # frozen ones take three times as long to make
class StudiedMessage:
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
class ScoredThread:
    id: int
    community: str
    turns: Sequence[StudiedMessage]

    @property
    def post(self) -> StudiedMessage | None:
        """The opening post, if its words and its author are known."""
        first = self.turns[0]
        return first if first.opens and first.has_text and first.named and not first.bot else None


def load_members(store: Store) -> dict[int, tuple[str, str]]:
    """Each one's source and name, by id. Bots are not among them."""
    members: dict[int, tuple[str, str]] = {}
    after = 0
    while True:
        with store.read() as session:
            rows = named_members(session, after, _READ_AT_ONCE)
            bots = {name.casefold() for name in QueueSettings.load(session).bot_names}
        if not rows:
            return members
        members |= {
            id_: (source, name) for id_, source, name in rows if name.casefold() not in bots
        }
        after = rows[-1][0]


def erased_names(store: Store) -> list[HiddenName]:
    with store.read() as session:
        return hidden_names(session)


def read_threads(
    context: AnalysisContext, scope: Scope, share_of_job: float
) -> Iterator[ScoredThread]:
    with context.store.read() as session:
        check_communities(session, scope.communities)
        ids = research.thread_ids(session, scope.filters())
        settings, labels = QueueSettings.load(session), research.human_reply_labels(session)
    for start in range(0, len(ids), _THREADS_AT_ONCE):
        context.progress("Reading threads", share_of_job * start / len(ids))
        with context.store.read() as session:
            rows = research.thread_messages(session, ids[start : start + _THREADS_AT_ONCE])
        for (id_, community), group in groupby(rows, attrgetter("thread_id", "community")):
            turns = [_message(row, labels, settings) for row in group]
            yield ScoredThread(id_, community or NO_COMMUNITY, turns)


def check_communities(session: Session, names: Collection[str]) -> None:
    """A misspelt one among several would otherwise drop out unnoticed."""
    known = list(communities(session))
    if unknown := [name for name in names if name not in known]:
        folded = {name.casefold(): name for name in known}
        close = get_close_matches(unknown[0].casefold(), folded, n=1)
        hint = f" Did you mean {folded[close[0]]!r}?" if close else ""
        raise InvalidInputError(f"There is no community {unknown[0]!r}.{hint}")


def _message(
    row: research.MessageScores, reply_labels: Mapping[int, str], settings: QueueSettings
) -> StudiedMessage:
    low, median, high = row.forecast_low, row.forecast, row.forecast_high
    return StudiedMessage(
        id=row.id,
        parent_id=row.parent_id,
        opens=row.opens,
        person=row.person_id,
        named=row.author is not None,
        at=row.created_at,
        has_text=row.has_text,
        triage=row.triage,
        tone=row.tone,
        reply=reply_labels.get(row.id) or row.reply,
        forecast=None if low is None or median is None or high is None else (low, median, high),
        bot=settings.is_bot(row.author),
    )
