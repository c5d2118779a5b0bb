"""Erasing again, in a restored store, those who were erased after its backup was made."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from core.accounts.actors import COMMAND_LINE
from core.errors import InvalidInputError, LightkeeperError
from core.forgetting.admission import erasure_digest
from core.forgetting.erasure import carry_out
from core.forgetting.plan import make_plan
from core.forgetting.register import latest, registered_erasures
from core.store import explained
from db.existing import address_of, looking
from db.forgetting import queries
from db.forgetting.tables import ErasureRow
from db.settings import read_setting


@dataclass(frozen=True, slots=True, repr=False)
class Erasures:
    secret: bytes
    times: dict[str, datetime]  # by digest


def read_erasures(path: Path) -> Erasures:
    """From a SQLite store or a backup. Little is read, so a damaged one will often do."""
    if not path.is_file():
        raise InvalidInputError(f"There is no file {path} to take erasures from.")
    with looking(address_of(path.absolute())) as session:
        if not queries.has_erasure_table(session):
            raise InvalidInputError(f"{path} is neither a Lightkeeper store nor a backup.")
        return _erasures(session)


def repeat_erasures(session: Session, backup: Path, given: Erasures | None) -> int:
    """Returns how many people were erased. Each keeps the time of their request, so that what
    they have written since still comes in."""
    own = _erasures(session)
    if given and own.secret != given.secret:
        raise InvalidInputError("Those erasures are another store's, so nothing was restored.")
    registered = registered_erasures(own.secret, backup.parent)
    later = latest(
        [registered, *_in_other_backups(backup, own.secret), given.times if given else {}]
    )
    missed = {key: at for key, at in later.items() if key not in own.times or own.times[key] < at}
    for digest, at in missed.items():
        session.merge(ErasureRow(digest=digest, erased_at=at))
    people = [
        person_id
        for source, name, person_id in (queries.named_people(session) if missed else ())
        if erasure_digest(own.secret, source, name) in missed
    ]
    for person_id in people:
        carry_out(make_plan(session, person_id), COMMAND_LINE, lambda: nullcontext(session))
    return len(people)


def _in_other_backups(backup: Path, secret: bytes) -> Iterator[dict[str, datetime]]:
    for path in set(backup.parent.glob("*.backup")) - {backup}:
        with suppress(LightkeeperError, DBAPIError), explained():  # it may be damaged, or no backup
            if (other := read_erasures(path)).secret == secret:
                yield other.times


def _erasures(session: Session) -> Erasures:
    secret = (read_setting(session, "secret") or {}).get("hex", "")
    return Erasures(bytes.fromhex(secret), queries.all_erasures(session))
