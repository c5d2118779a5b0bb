"""Listing the versions of the model, and going back to one."""

from functools import cache

from sqlalchemy.orm import Session

from classifiers.models import shipped_heads
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.errors import InvalidInputError, NotFoundError
from core.learning.relearning import relearning
from core.learning.views import SHIPPED, Version, Versions, stored_report
from core.store import Store
from db.learning import versions
from db.scoring.scores import active_heads_id


def list_versions(store: Store, actor: Actor) -> Versions:
    require(store, actor, Permission.VIEW_MODEL)
    with store.snapshot() as session:
        return _versions(session)


def use_version(store: Store, actor: Actor, number: int | None = None) -> Version:
    """Score with this version from now on; by default, the one that the version in use replaced."""
    require(store, actor, Permission.TRAIN)
    _shipped()  # reads a file, so not under the write lock
    with store.write() as session:
        known = _versions(session)
        chosen = _previous(known) if number is None else _numbered(known, number)
        if not chosen.in_use:
            versions.activate(session, chosen.number)
            record(session, actor, "model.switch", version=chosen.number, was=known.in_use.number)
    return chosen


def _previous(known: Versions) -> Version:
    """Not simply the next lower number, which may be a version that was itself rolled back."""
    if known.in_use.number == SHIPPED:
        raise InvalidInputError("The shipped model is in use, and there is nothing before it.")
    return _numbered(known, known.in_use.replaced)


def _numbered(known: Versions, number: int) -> Version:
    version = next((each for each in known.all if each.number == number), None)
    if version is None:
        raise NotFoundError(f"There is no version {number}.")
    if not version.usable:
        raise InvalidInputError(
            f"{version.name} was trained for an earlier release's encoder. Train a new one."
        )
    return version


def _versions(session: Session) -> Versions:
    fingerprint, shipped_version = _shipped()
    active = active_heads_id(session, fingerprint)
    trained = [
        Version(
            row.id,
            in_use=row.id == active,
            usable=row.fingerprint == fingerprint,
            model_version=row.report["model_version"],
            created_at=row.created_at,
            report=stored_report(row.report),
            replaced=row.report["replaced"],
        )
        for row in versions.all_versions(session)
    ]
    shipped = Version(SHIPPED, in_use=active is None, usable=True, model_version=shipped_version)
    retired_id = versions.retired_heads_id(session, fingerprint)
    retired = next((each for each in trained if each.number == retired_id), None)
    progress = relearning(session, fingerprint) if retired else None
    return Versions((*trained, shipped), versions.is_rescoring(session), retired, progress)


@cache
def _shipped() -> tuple[str, str]:
    heads = shipped_heads()
    return heads.fingerprint, heads.version
