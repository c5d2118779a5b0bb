"""`score --scheduler` against PostgreSQL, with one of two workers killed midway.

The scheduler and two single-threaded workers are processes on loopback that speak TLS, and share
this machine's cores with the command and the database: this shows recovery and overhead, not a
gain. One worker gets SIGKILL when half of the start of other_threads is scored. The baseline is
plain `score`, and the run fails unless the two exports are the same, byte for byte.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.inputs import first_of
from benchmarks.harness.site import waiting
from benchmarks.harness.timing import LIGHTKEEPER, run_lightkeeper, run_program
from core.accounts.access import COMMAND_LINE
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.sources.importing import import_files
from tests.support.cluster import DaskCluster


def measure(bench: Bench) -> Iterator[Figure]:
    file = first_of(bench, "other_threads", 600 if bench.quick else 2_500)
    with (
        bench.empty_store("PostgreSQL") as alone,
        bench.empty_store("PostgreSQL") as spread,
        DaskCluster(bench.scratch) as cluster,
        ThreadPoolExecutor() as pool,
    ):
        for store in (alone, spread):
            import_files(store, COMMAND_LINE, [file])
        count = waiting(spread)
        plain = run_lightkeeper(alone.url, "score")
        cluster.start_scheduler()
        doomed, _ = cluster.start_worker(), cluster.start_worker()
        cluster.wait_for_workers()
        command = [LIGHTKEEPER, "score", "--scheduler", cluster.address]
        running = pool.submit(
            run_program, command, LIGHTKEEPER_DB=spread.url, **cluster.environment
        )
        while (left := waiting(spread)) > count / 2 and not running.done():
            time.sleep(0.1)
        doomed.kill()
        run = running.result()
        first, second = (
            b"".join(export_table(store, COMMAND_LINE, ExportRequest(identified=True)))
            for store in (alone, spread)
        )
    if first != second or not left:
        raise RuntimeError("The exports differ." if left else "The worker was killed too late.")
    yield Figure(
        "`score --scheduler`, a worker killed midway",
        "command",
        f"{count:,} messages, PostgreSQL",
        count / run.seconds,
        "messages a second",
        ("`score`", count / plain.seconds),
        note="the same export",
    )
