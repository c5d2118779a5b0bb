"""The models in use: the shipped ones, with the heads trained on site where some are active."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from classifiers.errors import ModelError
from classifiers.models import Models
from core.errors import UnavailableError
from core.settings import Environment
from core.store import Store
from db.scoring.scores import active_heads_id, heads_blob


@dataclass(frozen=True, slots=True)
class ActiveModels:
    models: Models
    heads_id: int | None  # None for the shipped heads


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
    """`known`, an earlier answer, saves loading the same heads again."""
    with store.read() as session:
        heads_id = active_heads_id(session, shipped.fingerprint)
        if known and known.heads_id == heads_id:
            return known
        blob = None if heads_id is None else heads_blob(session, heads_id)
    return ActiveModels(shipped if blob is None else shipped.with_heads(blob), heads_id)


@cache
def _load(cache_dir: Path, base_dir: Path | None) -> Models:
    try:
        return Models.load(cache_dir, base_dir)
    except ModelError as error:
        raise UnavailableError(str(error)) from None
