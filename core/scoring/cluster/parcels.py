"""What travels to a Dask worker and back, and the functions that run there.

Dask logs the arguments of a task that fails and the bytes of one that it cannot unpack, and it
spills results to disk. So texts and readings travel encrypted, under a key that is made for one run
and is part of no task.
"""

import asyncio
import pickle
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import Fernet
from threadpoolctl import threadpool_limits

from classifiers.models import shipped_fingerprint
from classifiers.records import Reading, Text
from core.errors import LightkeeperError
from core.logs import describe
from core.scoring.active import shipped_models


@dataclass(frozen=True, slots=True)
class Seal:
    run: str = field(default_factory=lambda: secrets.token_hex(8))
    key: bytes = field(default_factory=Fernet.generate_key, repr=False)

    def close(self, contents: object) -> bytes:
        return Fernet(self.key).encrypt(pickle.dumps(contents))

    def open(self, parcel: bytes) -> Any:
        return pickle.loads(Fernet(self.key).decrypt(parcel))


_seals: dict[str, Seal] = {}  # in a worker, by run


async def join_run(seal: Seal, fingerprint: str) -> str | None:
    """Make this worker ready to read, or say why it cannot."""
    if (own := shipped_fingerprint()) != fingerprint:
        return (
            f"Its models have the fingerprint {own}, not {fingerprint}. "
            "Install the same release of Lightkeeper on it."
        )
    try:
        await asyncio.to_thread(shipped_models)  # the worker's heartbeat must go on meanwhile
    except LightkeeperError as error:
        return str(error)
    threadpool_limits(1, "blas")
    _seals[seal.run] = seal
    return None


def read_parcel(run: str, parcel: bytes) -> bytes:
    """For each text, its reading, or else the place where the model failed."""
    seal = _seals[run]
    texts: Sequence[Text] = seal.open(parcel)
    models = shipped_models()
    outcomes: list[Reading | str] = []
    for text in texts:
        try:
            outcomes.append(models.read(text))
        except Exception as error:  # its message may quote the text, and Dask would log that
            outcomes.append(describe(error))
    return seal.close(outcomes)
