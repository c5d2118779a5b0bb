"""How long a live message takes to its alert, while `serve` is scoring an archive.

    python -m benchmarks.live_latency DATA_FOLDER [--backlog N] [--messages N]

The archive is the start of student_threads.jsonl.gz. Each live message is timed from before it is
stored until a webhook on loopback hears of its case. A watch phrase makes it a crisis, so that the
timing does not depend on the model's label; the model reads it all the same.
"""

import argparse
import gzip
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from core.accounts.actors import COMMAND_LINE
from core.alerts.channels import add_channel
from core.alerts.delivery import PAUSE
from core.scoring.watch import WatchPhrases
from core.sources.importing import import_files
from core.store import Store
from core.threads.browsing import describe_store
from tests.support.commands import first_link, free_port, started
from tests.support.forum import add, post
from tests.support.receiver import running_receiver

WORDS = "I have made up my mind, and tonight I am going through the blue door."


def measure(store: Store, count: int) -> list[float]:
    seconds = []
    with (
        running_receiver() as receiver,
        started(store.url, "serve", "--port", free_port()) as serve,
    ):
        add_channel(store, COMMAND_LINE, "Benchmark", receiver.url)
        first_link(serve)
        for number in range(count + 1):
            receiver.arrival.clear()
            start = time.perf_counter()
            add(store, post(f"live{number}", None, WORDS, thread=f"live{number}"))
            if not receiver.arrival.wait(300):
                sys.exit("No alert came.")
            seconds.append(time.perf_counter() - start)
            time.sleep(PAUSE.total_seconds() + number * 0.037 % 0.25)  # a channel's own rate limit
    if not describe_store(store, COMMAND_LINE).pending:
        sys.exit("The archive ran out. Give a larger --backlog.")
    return seconds[1:]  # the first waits for the models to load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--backlog", type=int, default=100_000)
    parser.add_argument("--messages", type=int, default=40)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Store.open(f"sqlite:///{folder}/db") as store:
        archive = Path(folder, "archive.jsonl")
        with gzip.open(arguments.data / "student_threads.jsonl.gz") as lines:
            archive.write_bytes(b"".join(islice(lines, arguments.backlog)))
        import_files(store, COMMAND_LINE, [archive])
        with store.write() as session:
            WatchPhrases(crisis=("the blue door",)).save(session)
        seconds = measure(store, arguments.messages)
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    print(
        f"{len(seconds)} live messages, {arguments.backlog:,} in the backlog: "
        f"median {statistics.median(seconds):.2f} s, p95 {p95:.2f} s, worst {max(seconds):.2f} s"
    )


if __name__ == "__main__":
    main()
