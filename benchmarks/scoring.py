"""`score`, beside one DistilBERT classifier in a transformers pipeline on the same messages.

Each input is the start of a file of the data folder. `score` gives all outputs for the whole text,
and its writes count. The command's time includes its start; the library's has the models loaded.
The pipeline (fp32, batches of 8 sorted by length, cut at 512 tokens) is timed without its loading,
on 160 of the messages, taken at even steps from the shortest to the longest.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from transformers import pipeline

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.inputs import DISTILBERT, first_of
from benchmarks.harness.large_store import messages_in
from benchmarks.harness.timing import run_lightkeeper, seconds_of
from core.accounts.access import COMMAND_LINE
from core.message import has_text
from core.scoring.scorer import score_pending
from core.sources.importing import import_files

EVERY_WAY = [(way, db) for way in ("command", "library") for db in ("SQLite", "PostgreSQL")]
INPUTS = [
    ("other_threads", 500, EVERY_WAY),
    ("student_threads", 4_000, EVERY_WAY),
    ("support_posts", 1_500, EVERY_WAY[:1]),
    ("support_threads", 4_443, EVERY_WAY[:1]),
]


def measure(bench: Bench) -> Iterator[Figure]:
    models = bench.models
    times = 10 if "vnni" in Path("/proc/cpuinfo").read_text() else 6
    classify = pipeline("text-classification", DISTILBERT, device="cpu", dtype="float32")
    for name, count, ways in [("other_threads", 60, EVERY_WAY)] if bench.quick else INPUTS:
        file = first_of(bench, name, count)
        texts = [f"{m.title}\n{m.body}".strip() for m in messages_in(file) if has_text(m)]
        theirs = pipeline_rate(classify, texts, 8 if bench.quick else 160)
        for way, database in ways:
            with bench.empty_store(database) as store:
                import_files(store, COMMAND_LINE, [file])
                if way == "command":
                    run = run_lightkeeper(store.url, "score")
                    seconds, peak = run.seconds, f"; {run.peak}"
                else:
                    seconds, peak = seconds_of(partial(score_pending, store, models)), ""
            rate = len(texts) / seconds
            yield Figure(
                "`score`",
                way,
                f"{len(texts):,} of {name}, {database}",
                rate,
                "messages a second",
                ("DistilBERT", theirs),
                at_least=times * theirs,
                note=f"{rate / theirs:.1f} times{peak}",
            )


def pipeline_rate(classify: Any, texts: list[str], count: int) -> float:
    ordered = sorted(texts, key=lambda text: len(classify.tokenizer.encode(text, truncation=True)))
    sample = [ordered[int((n + 0.5) * len(ordered) / count)] for n in range(count)]
    options = {"batch_size": 8, "truncation": True, "max_length": 512}
    classify(sample[:8], **options)
    start = time.perf_counter()
    classify(sample, **options)
    return count / (time.perf_counter() - start)
