"""`lightkeeper serve` on a large store, with or without an archive to score."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from benchmarks.harness.bench import Bench
from benchmarks.harness.large_store import messages_in
from benchmarks.harness.timing import LIGHTKEEPER
from core.ingest.storing import BATCH_SIZE
from core.service.address import ListenAddress
from core.store import Store
from db.scoring.queue import count_waiting
from tests.support.browser import Site
from tests.support.commands import free_port
from tests.support.forum import take_in

SETTLING_SECONDS = 15  # the workers load their models and libraries after the first page is up


@contextmanager
def serving(bench: Bench, store: Store) -> Iterator[tuple[Site, int]]:
    """The site, and the id of its supervisor's process."""
    address, log = ListenAddress("127.0.0.1", free_port()), bench.scratch / "serve.log"
    command = [LIGHTKEEPER, "serve", "--port", str(address.port)]
    environment = os.environ | {"LIGHTKEEPER_DB": store.url}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            while not address.answers():
                if process.poll() is not None:
                    raise RuntimeError(f"`serve` ended:\n{log.read_text()}")
                time.sleep(0.1)
            time.sleep(1 if bench.quick else SETTLING_SECONDS)
            url = f"http://{address.host}:{address.port}"
            yield Site(url, store, log, bench.team(store)), process.pid
        finally:
            process.terminate()


@contextmanager
def scoring_an_archive(bench: Bench, store: Store) -> Iterator[None]:
    """Gives the scorer more of student_threads than it can finish meanwhile."""
    messages = messages_in(
        bench.data / "student_threads.jsonl.gz", 10_000 if bench.quick else 30_000
    )
    while batch := list(islice(messages, BATCH_SIZE)):
        take_in(store, *batch, source="archive", live=False)
    yield
    if not waiting(store):
        raise RuntimeError("The archive was finished too early.")


def waiting(store: Store) -> int:
    with store.read() as session:
        return count_waiting(session)
