"""Whether the pipeline is alive: a quiet queue must never mean a dead one."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from core import clock
from core.errors import UnavailableError
from core.store import Store
from db.scoring.work import oldest_live
from db.serving.heartbeats import heartbeats

SILENT_AFTER = timedelta(seconds=30)
LAGGING_AFTER = timedelta(minutes=1)

# The parts that must have a heartbeat, and what it means when one has none.
STOPPED = {
    "scorer": "The scorer has stopped, so new messages are not reaching the queue.",
    "alerts": "Alerts are not being sent.",
    "jobs": "Background jobs have stopped.",
}


@dataclass(frozen=True, slots=True)
class Health:
    troubles: dict[str, str]  # by part, a sentence that holds no secret and no member's words

    @property
    def ok(self) -> bool:
        return not self.troubles

    @property
    def problems(self) -> list[str]:
        return list(self.troubles.values())


def health(store: Store) -> Health:
    """For /healthz, the banner and the supervisor alike."""
    try:
        with store.read() as session:
            return Health(_stopped(session) | _lagging(session))
    except UnavailableError:
        return Health({"store": "The store cannot be reached."})


def silent_parts(session: Session) -> list[str]:
    beats, cutoff = heartbeats(session), clock.now() - SILENT_AFTER
    return [part for part in STOPPED if part not in beats or beats[part].at < cutoff]


def _stopped(session: Session) -> dict[str, str]:
    failing = [part for part, beat in heartbeats(session).items() if beat.problem]
    down = {*silent_parts(session), *failing}
    return {part: sentence for part, sentence in STOPPED.items() if part in down}


def _lagging(session: Session) -> dict[str, str]:
    oldest = oldest_live(session)
    if oldest is None or (lag := clock.now() - oldest) < LAGGING_AFTER:
        return {}
    minutes = lag // timedelta(minutes=1)
    return {"scoring": f"Scoring lags: a new message has waited for {minutes:,} min."}
