"""How fast `lightkeeper score` is, beside one DistilBERT classifier in a transformers pipeline.

    python benchmarks/scoring.py DATA_FOLDER [--messages N] [--baseline-messages N]

Both get the messages of support_threads.jsonl.gz. `score` is timed as a whole command, with its
start and its writes, after a first use has built the models. The pipeline (fp32, batches sorted by
length, cut at 512 tokens) is timed without its loading, on an evenly spaced sample.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

BASELINE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def run(folder: Path, *arguments: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    environment = {**os.environ, "LIGHTKEEPER_DB": f"sqlite:///{folder}/store.db"}
    command = [sys.executable, "-P", "-m", "core.cli", *arguments]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`lightkeeper {arguments[0]}` failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def time_score(lines: list[bytes], count: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "messages.jsonl").write_bytes(b"".join(lines))
        run(folder, "score")
        run(folder, "import", str(folder / "messages.jsonl"))
        seconds, megabytes = run(folder, "score")
    print(
        f"score:      {count:,} messages in {seconds:.1f} s, {count / seconds:.1f} a second, "
        f"peak memory {megabytes:.0f} MB"
    )
    return count / seconds


def time_baseline(texts: list[str]) -> float:
    from transformers import pipeline

    classify = pipeline("text-classification", BASELINE, device="cpu", dtype="float32")
    texts.sort(key=lambda text: len(classify.tokenizer.encode(text, truncation=True)))
    options = {"batch_size": 8, "truncation": True, "max_length": 512}
    classify(texts[:8], **options)
    start = time.perf_counter()
    classify(texts, **options)
    seconds = time.perf_counter() - start
    rate = len(texts) / seconds
    print(f"DistilBERT: {len(texts):,} messages in {seconds:.1f} s, {rate:.1f} a second")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, help="only the first so many")
    parser.add_argument("--baseline-messages", type=int, default=1000, help="0 skips the pipeline")
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "support_threads.jsonl.gz") as file:
        lines = list(islice(file, arguments.messages))
    rows = map(json.loads, lines)
    texts = [f"{row.get('title') or ''}\n{row.get('body') or ''}".strip() for row in rows]
    texts = [text for text in texts if text]
    ours = time_score(lines, len(texts))
    if arguments.baseline_messages:
        theirs = time_baseline(texts[:: max(1, len(texts) // arguments.baseline_messages)])
        print(f"score is {ours / theirs:.1f} times as fast")


if __name__ == "__main__":
    main()
