"""What an admin may change about research.

What an analysis is, and what it is given.

Which part of the forum is studied.

The people who have a name, and so can be told apart.

Scored threads, one at a time.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from difflib import get_close_matches
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from sqlalchemy.orm import Session

from core.cases.settings import QueueSettings
from core.errors import InvalidInputError
from core.jobs import Progress
from core.store import Store
from core.stored_settings import StoredSettings
from db import research
from db.accounts import named_members
from db.ingest.erasure import hidden_names
from db.ingest.lookup import AnyRow
from db.tables.forum import HiddenName
from db.threads import browsing
from db.threads.filters import Filters

INDIVIDUALS_OFF = "Results about individuals are off. An admin can allow them in Settings."


class ResearchSettings(StoredSettings):
    key = "research"

    individuals: bool = Field(
        default=False,
        title="Allow results about individuals",
        description="Turning this off also hides those that were worked out earlier.",
    )


class Parameters(BaseModel):
    """Kept with the result for good, so they never hold a member's name or words."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    seed: int = Field(default=0, ge=0, lt=2**31, title="Seed")

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "value_error":
                raise InvalidInputError(str(problem["ctx"]["error"])) from None
            name = ".".join(map(str, problem["loc"]))
            raise InvalidInputError(f"{name}: {problem['msg']}.") from None

    def described(self) -> list[tuple[str, str]]:
        """Each field that has a title and a value, in words, with the seed last."""
        fields = sorted(type(self).model_fields.items(), key=lambda item: item[0] == "seed")
        values = [(info.title, getattr(self, name)) for name, info in fields]
        return [(title, text) for title, value in values if title and (text := _in_words(value))]


def _in_words(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    return "; ".join(map(str, value)) if isinstance(value, tuple) else str(value)


@dataclass(frozen=True, slots=True)
class Analysis:
    title: str
    shows: str
    cannot: str
    parameters: type[Parameters]
    function: str  # "module:name" of `(context, parameters) -> Findings`, imported only to run it
    demo: Mapping[str, Any] = field(default_factory=dict)  # parameters that suit the demo forum


@dataclass(frozen=True, slots=True)
class AnalysisContext:
    store: Store
    progress: Progress = lambda _step, _fraction: None
    individuals: bool = False  # whether results about single people may be worked out


class TooLittleDataError(InvalidInputError):
    """Says how much there is, and how much is needed."""


ShortName = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]


class Scope(BaseModel):
    communities: tuple[ShortName, ...] = Field(default=(), title="Communities")
    since: date | None = Field(default=None, title="From")
    until: date | None = Field(default=None, title="To")

    @model_validator(mode="after")
    def _days_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"The first day, {self.since}, comes after the last, {self.until}.")
        return self

    def filters(self) -> Filters:
        return Filters(communities=self.communities, since=self.since, until=self.until)


def start_of(scopes: Iterable[Scope]) -> datetime | None:
    """No message in any of them is older. None if one has no first day."""
    days = [scope.since for scope in scopes]
    return None if None in days else datetime.combine(min(filter(None, days)), time.min, UTC)


_READ_AT_ONCE = 10_000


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


NO_COMMUNITY = "(no community)"
_THREADS_AT_ONCE = 100


@dataclass(slots=True, repr=False)  # frozen ones take three times as long to make
class ScoredMessage:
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
    turns: Sequence[ScoredMessage]

    @property
    def post(self) -> ScoredMessage | None:
        """The opening post, if its words and its author are known."""
        first = self.turns[0]
        return first if first.opens and first.has_text and first.named and not first.bot else None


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
        for (id_, community), group in groupby(rows, itemgetter(1, 2)):
            turns = [_turn(row, labels, settings) for row in group]
            yield ScoredThread(id_, community or NO_COMMUNITY, turns)


def check_communities(session: Session, names: Collection[str]) -> None:
    """A misspelt one among several would otherwise drop out unnoticed."""
    known = list(browsing.communities(session))
    if unknown := [name for name in names if name not in known]:
        folded = {name.casefold(): name for name in known}
        close = get_close_matches(unknown[0].casefold(), folded, n=1)
        hint = f" Did you mean {folded[close[0]]!r}?" if close else ""
        raise InvalidInputError(f"There is no community {unknown[0]!r}.{hint}")


def _turn(row: AnyRow, reply_labels: Mapping[int, str], settings: QueueSettings) -> ScoredMessage:
    # By position: by name, this took longer than the query.
    id_, _, _, parent_id, opens, person, name, at, has_text, triage, *scores = row
    reply, tone, low, median, high = scores
    return ScoredMessage(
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
