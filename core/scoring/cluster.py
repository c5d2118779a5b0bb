"""Spreading the encoder's work on an archive over a Dask cluster. See also `cluster_worker`."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from classifiers.models import shipped_fingerprint
from classifiers.records import Reading, Text
from core.errors import InvalidInputError, UnavailableError
from core.logs import summarise
from core.scoring.encoder_pool import EncoderPool
from core.scoring.work_item import WorkItem

try:
    from distributed import Client, KilledWorker

    from core.scoring.cluster_worker import Seal, join_run, read_parcel
except ModuleNotFoundError as missing:
    raise UnavailableError(
        f"Scoring on a cluster needs {missing.name}, which is not installed. "
        "In your clone of Lightkeeper, run: pip install '.[cluster]'"
    ) from None


log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
LOOK_SECONDS = 0.25
PATIENCE_SECONDS = 20  # with a silent scheduler, or with no worker: a restart takes less
PARCEL = 24  # messages: about a quarter of a second, against a few milliseconds for Dask

_IN_THE_CLEAR = (
    "It is reached over the network without TLS. Use tls:// addresses, or give --trusted-network "
    "if nobody else can reach that network."
)
_NOTHING_LOST = "What was scored is stored, and the rest is still waiting."


class _Sent(NamedTuple):
    future: Any
    items: list[WorkItem]
    workers: set[str]


def is_protected(address: str) -> bool:
    """Whether it has TLS, or is on this machine."""
    with suppress(ValueError):
        url = urlsplit(address if "://" in address else f"tcp://{address}")
        if url.scheme in ("tls", "wss", "inproc") or url.hostname == "localhost":
            return True
        return ip_address(url.hostname or "").is_loopback
    return False


class Cluster:
    """The connection to a scheduler, and the list of its workers that are fit to read."""

    def __init__(self, address: str, *, trusted_network: bool = False) -> None:
        if not (trusted_network or is_protected(address)):
            raise InvalidInputError(f"The scheduler at {address} is refused. {_IN_THE_CLEAR}")
        self.seal = Seal()
        self.client = _connect(address)
        self._address = address
        self._fingerprint = shipped_fingerprint()
        self._trusted_network = trusted_network
        self._present: dict[str, int] = {}  # each worker's threads
        self._refusals: dict[str, str | None] = {}  # None for a worker that is fit
        self._heard_at = self._had_workers_at = time.monotonic()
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
        if now - self._had_workers_at > PATIENCE_SECONDS:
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
        vetted: set[str] = set()
        while not self._closing.is_set():
            with suppress(Exception):  # whatever the cause, `check` reports the silence
                self._present = self.client.nthreads()
                self._heard_at = time.monotonic()
            for worker in self._present.keys() - vetted:
                vetted.add(worker)
                threading.Thread(target=self._vet, args=(worker,), daemon=True).start()
            # One that has not answered yet may be building its models.
            if not all(map(self._refusals.get, self._present)):
                self._had_workers_at = time.monotonic()
            self._closing.wait(LOOK_SECONDS)

    def _vet(self, worker: str) -> None:
        refusal = self._refusals[worker] = self._refusal_of(worker)
        if refusal and not self._closing.is_set():
            log.warning("The worker at %s is refused. %s", worker, refusal)

    def _refusal_of(self, worker: str) -> str | None:
        if not (self._trusted_network or is_protected(worker)):
            return _IN_THE_CLEAR
        try:
            answers = self.client.run(join_run, self.seal, self._fingerprint, workers=[worker])
        except Exception as error:  # the worker's own, of any kind
            return (
                f"It could not start Lightkeeper ({type(error).__name__}). "
                "Install the same release on it, with the `cluster` extra."
            )
        refusal: str | None = answers[worker]
        return refusal


class ClusterPool(EncoderPool):
    """Live messages are still read here, so that a new crisis never waits for the cluster."""

    def __init__(self, read: Callable[[Text], Reading], threads: int, cluster: Cluster) -> None:
        super().__init__(read, threads)
        self._cluster = cluster
        self._unsent: list[WorkItem] = []
        self._sent: list[_Sent] = []

    @property
    def capacity(self) -> int:
        return 3 * PARCEL * sum(self._cluster.workers.values())

    def submit(self, item: WorkItem) -> None:
        if item.is_live:
            super().submit(item)
        else:
            self._unsent.append(item)

    def collect(self) -> list[WorkItem]:
        done = super().collect()
        if self._unsent or self._sent:
            self._cluster.check()
            workers = set(self._cluster.workers)
            try:
                done += self._receive(workers)
                if workers:
                    self._send(workers)
            except Exception as error:  # Dask's own, or any that a scheduler or worker raised
                self._cluster.check()
                raise UnavailableError(
                    f"The cluster could not run a task ({summarise(error)}). Check that the "
                    "scheduler is running and has the same release of Lightkeeper installed. "
                    f"{_NOTHING_LOST}"
                ) from None
        return done

    def _send(self, workers: set[str]) -> None:
        seal = self._cluster.seal
        for items in _parcels(self._unsent):
            future = self._cluster.client.submit(
                read_parcel,
                seal.run,
                seal.close([item.text for item in items]),
                key=f"lightkeeper-{secrets.token_hex(16)}",
                workers=sorted(workers),
                priority=-items[0].is_long,
            )
            self._sent.append(_Sent(future, items, workers))
        self._unsent = []

    def _receive(self, workers: set[str]) -> list[WorkItem]:
        """Dask moves a dead worker's parcels to the others that it was allowed, while any live."""
        done: list[WorkItem] = []
        still_out = []
        for sent in self._sent:
            if not sent.future.done() and sent.workers & workers:
                still_out.append(sent)
                continue
            if sent.future.done():
                self._unpack(sent)
            done += sent.items
        self._sent = still_out
        return done

    def _unpack(self, sent: _Sent) -> None:
        try:
            parcel = sent.future.result(timeout=3)  # the worker that holds it may just have died
        except (KilledWorker, TimeoutError):
            return
        for item, outcome in zip(sent.items, self._cluster.seal.open(parcel), strict=True):
            item.set_reading(outcome)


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


def _parcels(items: list[WorkItem]) -> Iterator[list[WorkItem]]:
    short = [item for item in items if not item.is_long]
    yield from (short[start : start + PARCEL] for start in range(0, len(short), PARCEL))
    yield from ([item] for item in items if item.is_long)
