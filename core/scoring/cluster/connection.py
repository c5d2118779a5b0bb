"""The connection to a scheduler, and the roster of its workers that are fit to read."""

import logging
import threading
import time
from contextlib import suppress
from typing import Any, Self

from classifiers.models import shipped_fingerprint
from core.errors import InvalidInputError, UnavailableError
from core.scoring.cluster.addresses import IN_THE_CLEAR, is_protected

try:
    from distributed import Client

    from core.scoring.cluster.parcels import Seal, join_run
except ModuleNotFoundError as missing:
    raise UnavailableError(
        f"Scoring on a cluster needs {missing.name}, which is not installed. "
        "In your clone of Lightkeeper, run: pip install '.[cluster]'"
    ) from None

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
LOOK_SECONDS = 0.25
PATIENCE_SECONDS = 20  # with a silent scheduler, or with no worker: a restart takes less
_NOTHING_LOST = "What was scored is stored, and the rest is still waiting."


class Cluster:
    def __init__(self, address: str, *, trusted_network: bool = False) -> None:
        if not (trusted_network or is_protected(address)):
            raise InvalidInputError(f"The scheduler at {address} is refused. {IN_THE_CLEAR}")
        self.seal = Seal()
        self.client = _connect(address)
        self._address = address
        self._fingerprint = shipped_fingerprint()
        self._trusted_network = trusted_network
        self._present: dict[str, int] = {}  # each worker's threads
        self._refusals: dict[str, str | None] = {}  # None for a worker that is fit
        self._heard_at = self._staffed_at = time.monotonic()
        self._closing = threading.Event()
        # Dask's calls wait as long as the other side does, and leases must be renewed meanwhile.
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def workers(self) -> dict[str, int]:
        """Those that are fit to read, with their threads."""
        present = self._present.items()
        return {worker: n for worker, n in present if self._refusals.get(worker, "") is None}

    def check(self) -> None:
        """Raise if work that is sent would never come back."""
        now = time.monotonic()
        if self.client.status != "running" or now - self._heard_at > PATIENCE_SECONDS:
            raise UnavailableError(
                f"The Dask scheduler at {self._address} no longer answers. {_NOTHING_LOST}"
            )
        if now - self._staffed_at > PATIENCE_SECONDS:
            refusal = next(filter(None, map(self._refusals.get, self._present)), None)
            cause = (
                f"has no worker that can be used. One was refused: {refusal}"
                if refusal
                else f"has no workers. Start some with `dask worker {self._address}`."
            )
            raise UnavailableError(f"The Dask scheduler at {self._address} {cause} {_NOTHING_LOST}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        # Closing cancels its tries to reconnect, which it would report with a traceback.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        with suppress(OSError):
            self.client.close(timeout=2)

    def _watch(self) -> None:
        greeted: set[str] = set()
        while not self._closing.is_set():
            with suppress(Exception):  # whatever the cause, `check` reports the silence
                self._present = self.client.nthreads()
                self._heard_at = time.monotonic()
            for worker in self._present.keys() - greeted:
                greeted.add(worker)
                threading.Thread(target=self._greet, args=(worker,), daemon=True).start()
            # One that has not answered yet may be building its models.
            if not all(map(self._refusals.get, self._present)):
                self._staffed_at = time.monotonic()
            self._closing.wait(LOOK_SECONDS)

    def _greet(self, worker: str) -> None:
        refusal = self._refusals[worker] = self._objection_to(worker)
        if refusal and not self._closing.is_set():
            log.warning("The worker at %s is refused. %s", worker, refusal)

    def _objection_to(self, worker: str) -> str | None:
        if not (self._trusted_network or is_protected(worker)):
            return IN_THE_CLEAR
        try:
            answers = self.client.run(join_run, self.seal, self._fingerprint, workers=[worker])
        except Exception as error:  # the worker's own, of any kind
            return (
                f"It could not start Lightkeeper ({type(error).__name__}). "
                "Install the same release on it, with the `cluster` extra."
            )
        objection: str | None = answers[worker]
        return objection


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise UnavailableError(
            f"No Dask scheduler answers at {address}. Check that `dask scheduler` is running "
            "there and, with TLS, that each side trusts the other's certificate."
        ) from None
    except (ValueError, TypeError, RuntimeError) as error:
        raise InvalidInputError(
            f"Dask cannot use the address {address!r}: {str(error).rstrip('.')}. It takes "
            "tcp://HOST:PORT, or tls://HOST:PORT with certificates in its configuration."
        ) from None
