"""Parts of the data folder's files, to import and score."""

import gzip
from itertools import islice
from pathlib import Path

from benchmarks.harness.bench import Bench

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"  # to score beside


def first_of(bench: Bench, name: str, count: int) -> Path:
    """A file with the first `count` messages of the data folder's `name`."""
    file = bench.scratch / f"{name}_{count}.jsonl"
    with gzip.open(bench.data / f"{name}.jsonl.gz") as lines:
        file.write_bytes(b"".join(islice(lines, count)))
    return file
