"""Runs the benchmarks, and prints their figures as Markdown tables.

Each is a module with `measure(bench)`, which yields figures, and with its method in its docstring.
"""

import argparse
import importlib
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import HEADER

BENCHMARKS = [
    "importing",
    "uploading",
    "scoring",
    "interfaces",
    "quantisation",
    "live_latency",
    "forecast",
    "long_message",
    "long_thread",
    "cluster",
    "queries",
    "screens",
    "moderators",
    "memory",
    "startup",
    "exports",
    "export_options",
    "downloads",
    "analyses",
    "training",
    "backups",
    "upgrades",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("names", nargs="*", help=f"only some of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that they run")
    parser.add_argument(
        "--sizes",
        type=lambda typed: [int(size) for size in typed.split(",")],
        default=[],
        help="how many messages `interfaces` scores (default: 1,1000,100000)",
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(tempfile.gettempdir()) / "lightkeeper-bench",
        help="where the large stores are built and kept (default: %(default)s)",
    )
    options = parser.parse_intermixed_args()
    if not (options.data / "support_threads.jsonl.gz").is_file():
        parser.error(f"{options.data} is not the data folder: see docs/model-card.md")
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {min(unknown)}")
    missed = 0
    folders = options.data.resolve(), options.work.resolve()
    with Bench(*folders, quick=options.quick, message_counts=options.sizes) as bench:
        for name in options.names or BENCHMARKS:
            module, start = importlib.import_module(f"benchmarks.{name}"), time.monotonic()
            print(f"\n## {name}\n\n{module.__doc__.strip()}\n\n{HEADER}", flush=True)
            for figure in module.measure(bench):
                print(figure.row(), flush=True)
                missed += figure.missed
            print(f"({name} took {time.monotonic() - start:.0f} s)", file=sys.stderr)
    print(f"\nTargets missed: {missed}")


if __name__ == "__main__":
    main()
