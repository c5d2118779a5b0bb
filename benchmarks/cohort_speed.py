"""How long a comparison of cohorts takes on 100,000 messages.

    python benchmarks/cohort_speed.py DATA_FOLDER

It imports the first 100,000 messages of student_threads.jsonl.gz that have words and an author,
dealing the authors into three communities so that every message is compared. It then times the
whole command, from its start to the written report.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
import zlib
from itertools import islice
from pathlib import Path

MESSAGES = 100_000
COMMAND = [sys.executable, "-P", "-m", "core.cli"]


def write_sample(whole: Path, sample: Path) -> None:
    with gzip.open(whole) as lines, sample.open("w") as copy:
        rows = (row for row in map(json.loads, lines) if row.get("author") and row.get("body"))
        for row in islice(rows, MESSAGES):
            row["community"] = "abc"[zlib.crc32(row["author"].encode()) % 3]
            print(json.dumps(row), file=copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    whole = parser.parse_args().data / "student_threads.jsonl.gz"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LIGHTKEEPER_DB"] = f"sqlite:///{folder}/store.db"
        sample = Path(folder, "sample.jsonl")
        write_sample(whole, sample)
        subprocess.run([*COMMAND, "import", sample], check=True, stdout=subprocess.DEVNULL)
        cohorts = [f"--cohort=community={name}" for name in "abc"]
        start = time.perf_counter()
        process = subprocess.Popen([*COMMAND, "research", "cohorts", *cohorts, "-o", folder])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit("The comparison failed.")
    print(
        f"{seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"peak memory {usage.ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    main()
