"""People check a sample of green messages, which tells how much the model misses."""

from datetime import datetime, timedelta
from math import sqrt

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.cases.acting import at_desk, remember
from core.cases.errors import CaseChanged
from core.cases.labels import give_label
from core.errors import NotFoundError
from core.overview.views import MissEstimate, Post
from core.store import Store
from db.cases.tables import Origin
from db.overview import figures, spot_checks
from db.overview.tables import SpotCheckRow

OFFERED_FOR = timedelta(days=7)
SPOT_CHECKED = "Labelled a spot check"  # how undo names one
_Z = 1.96


def list_spot_checks(store: Store, actor: Actor, limit: int = 5) -> tuple[Post, ...]:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        waiting = spot_checks.unchecked(session, clock.now() - OFFERED_FOR, limit)
        return tuple(Post(*row) for row in figures.posts(session, waiting))


def check_spot(store: Store, actor: Actor, message_id: int, label: str) -> None:
    """Label a sampled message. Anything but green opens a case."""
    require(store, actor, Permission.WORK_CASES)
    with at_desk(store, actor) as desk:
        check = desk.session.get(SpotCheckRow, message_id)
        if check is None:
            raise NotFoundError(f"Message {message_id} is not in the sample.")
        if check.verdict == label:
            return
        if check.verdict or not spot_checks.is_as_sampled(desk.session, message_id):
            raise CaseChanged("This message has been checked or has changed since it was shown.")
        earlier = give_label(desk, message_id, label, None, origin=Origin.SPOT_CHECK)
        remember(desk, f"{SPOT_CHECKED} {label}", earlier)


def estimate_misses(session: Session, since: datetime, green_messages: int) -> MissEstimate | None:
    verdicts = spot_checks.verdict_counts(session, since)
    checked = sum(verdicts.values())
    if not checked:
        return None
    missed = verdicts.get("red", 0) + verdicts.get("crisis", 0)
    # Wilson's interval, which stays honest when nothing has been missed so far.
    centre = missed + _Z**2 / 2
    spread = _Z * sqrt(missed * (checked - missed) / checked + _Z**2 / 4)
    low, high = ((centre + side) / (checked + _Z**2) for side in (-spread, spread))
    return MissEstimate(
        checked, missed, verdicts.get("amber", 0), max(0.0, low), min(1.0, high), green_messages
    )
