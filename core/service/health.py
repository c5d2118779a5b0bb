"""Whether the pipeline is alive: a quiet queue must never mean a dead one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy.orm import Session

from core import clock
from core.cases.alerts.channels import channel_problems
from core.errors import UnavailableError
from core.settings import Environment
from core.sources.live.admin import source_problems
from core.store import Store
from db.engine import free_bytes
from db.scoring.queue import oldest_live
from db.service.health import heartbeats, latest_failures
from db.tables.service import HeartbeatRow

SILENT_AFTER = timedelta(seconds=30)
LAGGING_AFTER = timedelta(minutes=1)
LEAST_ROOM = 100 * 2**20
STORE = "store"
# The models keep failing if they failed on 3 of the latest 10. Fewer may be the messages' fault.
_FAILURE_COUNT, _LATEST_COUNT = 3, 10

# The workers that must have a heartbeat, and what it means when one has none.
STOPPED = {
    "scorer": "The scorer has stopped, so new messages are not reaching the queue.",
    "alerts": "The sender of alerts has stopped.",
    "sources": "Live sources are not being read.",
    "jobs": "Background jobs have stopped.",
}
SECOND_READER = "second reader"  # a worker and its process, where there is one
SECOND_READER_STOPPED = "The second reader's worker has stopped. First labels and alerts carry on."
EXTRA_SCORER = "scorer on"  # and its machine's name: the heartbeat of `score --follow`
ONE_SCORER_LEFT = "One scorer has stopped. Another is scoring new messages."
LAGGING = "Scoring lags: a new message has waited for more than a minute."
MODELS_FAILING = "The models keep failing, so new messages wait as unread, however urgent."
DISK_FULL = "The store's disk is full or nearly so. Free some space."


class Trouble(NamedTuple):
    part: str  # a worker, a process, or such as "disk": one alert is sent for each
    sentence: str  # anyone may read it, so it holds no cause, address or member's words


@dataclass(frozen=True, slots=True)
class Health:
    troubles: tuple[Trouble, ...]

    @property
    def ok(self) -> bool:
        return not self.troubles

    @property
    def problems(self) -> list[str]:
        return [trouble.sentence for trouble in self.troubles]


def health(store: Store) -> Health:
    """For /healthz, the banner and the supervisor alike."""
    try:
        with store.read() as session:
            return Health((*_disk_troubles(store), *_troubles(session, store.environment)))
    except UnavailableError:
        return Health((Trouble(STORE, "The store cannot be reached."),))


def expected_workers(environment: Environment) -> dict[str, str]:
    """`STOPPED`, and the optional worker if it is set up."""
    return STOPPED | ({SECOND_READER: SECOND_READER_STOPPED} if environment.reader_url else {})


def silent_workers(beats: Mapping[str, HeartbeatRow], parts: Iterable[str] = STOPPED) -> set[str]:
    cutoff = clock.now() - SILENT_AFTER
    return {part for part in parts if part not in beats or beats[part].at < cutoff}


def models_keep_failing(session: Session) -> bool:
    """It ends once as many messages in a row have been scored, or the failed ones have."""
    failed = latest_failures(session, _LATEST_COUNT)
    return sum(failed) >= _FAILURE_COUNT and any(failed[:_FAILURE_COUNT])


def _disk_troubles(store: Store) -> Iterator[Trouble]:
    room = free_bytes(store.engine)
    if room is not None and room < LEAST_ROOM:
        yield Trouble("disk", DISK_FULL)


def _has_extra_scorer(beats: Mapping[str, HeartbeatRow]) -> bool:
    return any(
        part.startswith(EXTRA_SCORER) and not beat.problem and beat.at >= clock.now() - SILENT_AFTER
        for part, beat in beats.items()
    )


def _troubles(session: Session, environment: Environment) -> Iterator[Trouble]:
    beats, expected = heartbeats(session), expected_workers(environment)
    failing = {part for part, beat in beats.items() if beat.problem}
    down = silent_workers(beats, expected) | failing
    sentences = expected | ({"scorer": ONE_SCORER_LEFT} if _has_extra_scorer(beats) else {})
    yield from (Trouble(part, sentence) for part, sentence in sentences.items() if part in down)
    if (oldest := oldest_live(session)) and clock.now() - oldest > LAGGING_AFTER:
        yield Trouble("lag", LAGGING)
    if models_keep_failing(session):
        yield Trouble("model", MODELS_FAILING)
    yield from (Trouble("source", sentence) for sentence in source_problems(session))
    yield from (Trouble("channel", sentence) for sentence in channel_problems(session))
    if environment.reader_url:
        from core.scoring.second_reader.reading import second_reader_trouble  # slow to load

        if sentence := second_reader_trouble(session, environment):
            yield Trouble(f"{SECOND_READER}'s server", sentence)
