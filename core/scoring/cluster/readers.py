"""Readers that send the archive to a cluster's workers."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from distributed import KilledWorker

from classifiers.records import Reading, Text
from core.errors import UnavailableError
from core.logs import summarise
from core.scoring.cluster.connection import Cluster
from core.scoring.cluster.parcels import read_parcel
from core.scoring.readers import Readers
from core.scoring.tasks import Task

PARCEL = 24  # messages: about a quarter of a second, against a few milliseconds for Dask


class _Sent(NamedTuple):
    future: Any
    tasks: list[Task]
    workers: set[str]


class ClusterReaders(Readers):
    """Live messages are still read here, so that a new crisis never waits for the cluster."""

    def __init__(self, read: Callable[[Text], Reading], threads: int, cluster: Cluster) -> None:
        super().__init__(read, threads)
        self._cluster = cluster
        self._unsent: list[Task] = []
        self._sent: list[_Sent] = []

    @property
    def appetite(self) -> int:
        return 3 * PARCEL * sum(self._cluster.workers.values())

    def submit(self, task: Task) -> None:
        if task.is_live:
            super().submit(task)
        else:
            self._unsent.append(task)

    def collect(self) -> list[Task]:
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
                    "What was scored is stored, and the rest is still waiting."
                ) from None
        return done

    def _send(self, workers: set[str]) -> None:
        seal = self._cluster.seal
        for tasks in _parcels(self._unsent):
            future = self._cluster.client.submit(
                read_parcel,
                seal.run,
                seal.close([task.text for task in tasks]),
                key=f"lightkeeper-{secrets.token_hex(16)}",
                workers=sorted(workers),
                priority=-tasks[0].is_long,
            )
            self._sent.append(_Sent(future, tasks, workers))
        self._unsent = []

    def _receive(self, workers: set[str]) -> list[Task]:
        """Dask moves a dead worker's parcels to the others that it was allowed, while any live."""
        done: list[Task] = []
        still_out = []
        for sent in self._sent:
            if not sent.future.done() and sent.workers & workers:
                still_out.append(sent)
                continue
            if sent.future.done():
                self._unpack(sent)
            done += sent.tasks
        self._sent = still_out
        return done

    def _unpack(self, sent: _Sent) -> None:
        try:
            parcel = sent.future.result(timeout=3)  # the worker that holds it may just have died
        except (KilledWorker, TimeoutError):
            return
        for task, outcome in zip(sent.tasks, self._cluster.seal.open(parcel), strict=True):
            if isinstance(outcome, Reading):
                task.reading = outcome
            else:
                task.fail("read", outcome)


def _parcels(tasks: list[Task]) -> Iterator[list[Task]]:
    short = [task for task in tasks if not task.is_long]
    yield from (short[start : start + PARCEL] for start in range(0, len(short), PARCEL))
    yield from ([task] for task in tasks if task.is_long)
