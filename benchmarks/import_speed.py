"""How fast `lightkeeper import` fills an empty SQLite store, and whether its memory stays flat.

    python benchmarks/import_speed.py DATA_FOLDER

It runs the command on the first tenth of student_threads.jsonl.gz, then on all of it. Times
include the command's start.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path


def measure(file: Path, count: int, home: Path) -> None:
    environment = {**os.environ, "LIGHTKEEPER_DB": f"sqlite:///{home}/{count}.db"}
    command = [sys.executable, "-P", "-m", "core.cli", "import", str(file)]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit("The import failed.")
    print(
        f"{count:>9,} messages: {seconds:5.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"{count / seconds:,.0f} a second, peak memory {usage.ru_maxrss / 1024:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    whole = parser.parse_args().data / "student_threads.jsonl.gz"
    with gzip.open(whole) as lines:
        count = sum(1 for _ in lines)
    with tempfile.TemporaryDirectory() as folder:
        tenth = Path(folder, "tenth.jsonl.gz")
        with gzip.open(whole) as lines, gzip.open(tenth, "wb", compresslevel=1) as copy:
            copy.writelines(islice(lines, count // 10))
        measure(tenth, count // 10, Path(folder))
        measure(whole, count, Path(folder))


if __name__ == "__main__":
    main()
