"""What runs on a Dask worker, and the sealed parcels that travel to it and back.

Dask logs the arguments of a task that fails and the bytes of one that it cannot unpack, and it
spills results to disk. So texts and readings travel encrypted, under a key that is made for one run
and is part of no task.
"""

import asyncio
import pickle
import secrets
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import Fernet
from threadpoolctl import threadpool_limits

from classifiers.models import Models, shipped_fingerprint
from core.errors import LightkeeperError
from core.scoring.judging import read_text
from core.scoring.models import shipped_models
from core.settings import Environment


@dataclass(frozen=True, slots=True)
class Seal:
    run: str = field(default_factory=lambda: secrets.token_hex(8))
    key: bytes = field(default_factory=Fernet.generate_key, repr=False)

    def close(self, contents: object) -> bytes:
        return Fernet(self.key).encrypt(pickle.dumps(contents))

    def open(self, parcel: bytes) -> Any:
        return pickle.loads(Fernet(self.key).decrypt(parcel))


# The runs that this worker has joined. A task names its run, since it must not carry the key.
_runs: dict[str, tuple[Seal, Models]] = {}


async def join_run(seal: Seal, fingerprint: str) -> str | None:
    """Make this worker ready to read, or say why it cannot."""
    if (own := shipped_fingerprint()) != fingerprint:
        return (
            f"Its models have the fingerprint {own}, not {fingerprint}. "
            "Install the same release of Lightkeeper on it."
        )
    try:
        # On a thread, so that the worker's heartbeat goes on meanwhile.
        models = await asyncio.to_thread(shipped_models, Environment())
    except LightkeeperError as error:
        return str(error)
    threadpool_limits(1, "blas")  # its idle threads spin, on the cores that the encoder needs
    _runs[seal.run] = seal, models
    return None


def read_parcel(run: str, parcel: bytes) -> bytes:
    """For each text, its reading or its failure."""
    seal, models = _runs[run]
    return seal.close([read_text(models.read, text) for text in seal.open(parcel)])
