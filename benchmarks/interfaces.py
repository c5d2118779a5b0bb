"""Python, the command and HTTP, beside the store's `score` and a DistilBERT pipeline.

The input is the start of student_threads. Each program is timed whole, with its start, once the
models are built; the store's import is not counted. The pipeline reads at most 200 of the messages,
and its time for the rest is worked out from those. HTTP is sent whole threads, in requests of up to
100 messages, to a server that is already running.
"""

import json
import sys
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import psutil
from huggingface_hub import snapshot_download

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure, Interface
from benchmarks.harness.inputs import DISTILBERT, first_of
from benchmarks.harness.timing import (
    Run,
    milliseconds_of,
    p95,
    resident_bytes,
    run_lightkeeper,
    run_program,
    seconds_of,
)
from core.accounts.access import COMMAND_LINE
from core.phrasing import counted
from core.sources.importing import import_files
from core.sources.live.tokens import TokenKind, create_token
from tests.support.browser import running_site

Message = dict[str, Any]

# With a long word, for which the spelling list must be loaded, as it must for most real messages.
SHORT_MESSAGE = "I have not slept for a week, and everything feels like too much."
PIPELINE_SAMPLE, REQUEST_MESSAGES = 200, 100
LIBRARY = """import lightkeeper, pandas, sys
lightkeeper.score(pandas.read_json(sys.argv[1], lines=True, dtype=False), progress=False)"""
PIPELINE = f"""import json, pathlib, sys, time, transformers
classify = transformers.pipeline("text-classification", "{DISTILBERT}", device="cpu")
texts, start = sorted(json.loads(pathlib.Path(sys.argv[1]).read_text()), key=len), time.time()
classify(texts, batch_size=8, truncation=True)
pathlib.Path(sys.argv[1]).write_text(str(time.time() - start))"""


def measure(bench: Bench) -> Iterator[Figure]:
    bench.models  # noqa: B018 (builds them)
    snapshot_download(DISTILBERT, allow_patterns=["*.safetensors", "*.txt", "*config.json"])
    for work, code, most in (
        ("`import lightkeeper`", "import lightkeeper", 0.3),
        ("The first score", f"import lightkeeper; lightkeeper.score([{SHORT_MESSAGE!r}])", 2),
    ):
        run = run_program([sys.executable, "-c", code])
        yield Figure(work, "library", "a new process", run.seconds, "s", None, most, note=_of(run))
    files = [first_of(bench, "student_threads", size) for size in bench.message_counts]
    for file in files:
        yield from _programs(bench, file)
    yield from _requests(bench, files)


def _programs(bench: Bench, file: Path) -> Iterator[Figure]:
    messages = _messages(file)
    size = counted(len(messages), "message")
    theirs, their_peak = _pipeline(bench.scratch, messages)
    yield Figure("DistilBERT pipeline", "library", size, theirs, "s", note=their_peak)
    with bench.empty_store("SQLite") as store:
        import_files(store, COMMAND_LINE, [file])
        stored = run_lightkeeper(store.url, "score")
        runs: dict[tuple[str, Interface], Run] = {
            ("The store's `score`", "command"): stored,
            ("`lightkeeper.score`", "library"): run_program([sys.executable, "-c", LIBRARY, file]),
            ("`score FILE`", "command"): run_lightkeeper(
                store.url, "score", file, "-o", bench.scratch / "scored.csv"
            ),
        }
    for (work, way), run in runs.items():
        most = None if run is stored else stored.seconds
        yield Figure(work, way, size, run.seconds, "s", ("DistilBERT", theirs), most, note=_of(run))


def _pipeline(folder: Path, messages: list[Message]) -> tuple[float, str]:
    sample = messages[:: max(1, len(messages) // PIPELINE_SAMPLE)][:PIPELINE_SAMPLE]
    file = folder / "texts.json"
    file.write_text(json.dumps([f"{m.get('title') or ''}\n{m['body']}".strip() for m in sample]))
    run = run_program([sys.executable, "-c", PIPELINE, file])
    return run.seconds + float(file.read_text()) * (len(messages) / len(sample) - 1), run.peak


def _requests(bench: Bench, files: list[Path]) -> Iterator[Figure]:
    def send(body: Message) -> None:
        client.post("/api/score", json=body).raise_for_status()

    def send_all(messages: list[Message]) -> None:
        for batch in _batches(messages):
            send({"messages": batch})

    with bench.empty_store("SQLite") as store, running_site(store, bench.scratch) as site:
        [server] = [each for each in psutil.Process().children() if "dashboard" in each.cmdline()]
        token = create_token(store, COMMAND_LINE, "forum", TokenKind.SCORE)
        with site.client(headers={"Authorization": f"Bearer {token}"}, timeout=120) as client:
            send({"body": SHORT_MESSAGE})
            before = sum(server.cpu_times()[:2])
            times = milliseconds_of([partial(send, {"body": SHORT_MESSAGE})] * 200)
            note = f"{(sum(server.cpu_times()[:2]) - before) * 1000 / 200:.1f} ms of CPU each"
            work = "`POST /api/score`"
            yield Figure(work, "HTTP", "a short one, p95", p95(times), "ms", at_most=50, note=note)
            for messages in map(_messages, files):
                seconds = seconds_of(partial(send_all, messages))
                note = f"the server then has {resident_bytes(server.pid) / 1e6:,.0f} MB"
                yield Figure(
                    work, "HTTP", counted(len(messages), "message"), seconds, "s", note=note
                )


def _messages(file: Path) -> list[Message]:
    with file.open() as lines:
        return sorted(map(json.loads, lines), key=itemgetter("thread_id"))


def _batches(messages: list[Message]) -> Iterator[list[Message]]:
    """Only a thread that is too long for one request is split."""
    batch: list[Message] = []
    for _, thread in groupby(messages, itemgetter("thread_id")):
        while part := list(islice(thread, REQUEST_MESSAGES)):
            if len(batch) + len(part) > REQUEST_MESSAGES:
                yield batch
                batch = []
            batch += part
    yield batch


def _of(run: Run) -> str:
    return f"{run.cpu_seconds:,.2f} s of CPU, {run.peak}"
