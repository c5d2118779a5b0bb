"""The models in use: the shipped ones, with the team's sensitivity and any heads of its own."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy.orm import Session

from classifiers.errors import ModelError
from classifiers.heads.thresholds import Sensitivity
from classifiers.models import Models
from core.errors import UnavailableError
from core.settings import Environment
from core.store import Store
from core.stored_settings import StoredSettings
from db.scoring.scores import active_heads_id, heads_blob


class ChosenSensitivity(StoredSettings):
    key = "sensitivity"

    chosen: Sensitivity = Sensitivity.STANDARD


@dataclass(frozen=True, slots=True)
class ActiveModels:
    models: Models
    heads_id: int | None  # None for the shipped heads

    def are_in_use(self, session: Session) -> bool:
        return (
            self.heads_id == active_heads_id(session, self.models.fingerprint)
            and self.models.sensitivity == ChosenSensitivity.load(session).chosen
        )


_loading = threading.Lock()


def shipped_models(environment: Environment) -> Models:
    """Loaded once in a process. The first use on a machine builds them, which takes a while."""
    with _loading:
        return _load(environment.model_cache.resolve(), environment.base_model)


def current_models(store: Store) -> Models:
    return with_active_heads(store, shipped_models(store.environment)).models


def with_active_heads(
    store: Store, shipped: Models, known: ActiveModels | None = None
) -> ActiveModels:
    """At the team's sensitivity. `known`, an earlier answer, is given back while it holds."""
    with store.read() as session:
        if known and known.are_in_use(session):
            return known
        heads_id = active_heads_id(session, shipped.fingerprint)
        models = shipped.at(ChosenSensitivity.load(session).chosen)
        blob = None if heads_id is None else heads_blob(session, heads_id)
    return ActiveModels(models if blob is None else models.with_heads(blob), heads_id)


@cache
def _load(cache_dir: Path, base_dir: Path | None) -> Models:
    try:
        return Models.load(cache_dir, base_dir)
    except ModelError as error:
        raise UnavailableError(str(error)) from None
