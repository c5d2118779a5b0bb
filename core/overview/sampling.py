"""Which green messages a person is asked to check."""

import hashlib
from collections.abc import Collection
from datetime import datetime

from sqlalchemy.orm import Session

from db.overview.spot_checks import add_to_sample


def sample_for_spot_checks(
    session: Session, message_ids: Collection[int], percent: float, now: datetime
) -> None:
    """The draw looks at the id alone, so that the sample is a fair one."""
    if drawn := [id_ for id_ in message_ids if _lot(id_) < percent / 100]:
        add_to_sample(session, drawn, now)


def _lot(message_id: int) -> float:
    return int.from_bytes(hashlib.sha256(str(message_id).encode()).digest()[:4]) / 2**32
