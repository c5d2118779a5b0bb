"""A message of up to 430,000 characters: its own time, and that of the messages behind it.

Each kind of text is imported as Markdown and scored, in a store of its own; the time for each
character should not grow with the length. Then three of the longest are sent to a running `serve`
in one request, and new crises are timed to their alerts, the first right behind them and all while
they are being read.
"""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.harness.alarm import served_alarm
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.site import waiting
from benchmarks.harness.timing import seconds_of
from classifiers.records import Text
from core.accounts.access import COMMAND_LINE
from core.scoring.scorer import score_pending
from core.sources.importing import import_files
from core.sources.options import Markup, ReadOptions

KINDS = {
    "prose": "We walked to the *old* market on Sunday, but it was not very busy. ",
    "one unbroken word": "abcdefghij",
    "punctuation": "!   ",
    "emoji": "🙂",
    "stacked accents": "\u0301\u0316",
}


def measure(bench: Bench) -> Iterator[Figure]:
    lengths = (4_000, 16_000) if bench.quick else (43_000, 130_000, 430_000)
    for kind in KINDS:
        seconds = [seconds_to_score(bench, text_of(kind, length)) for length in lengths]
        in_proportion = seconds[0] * lengths[-1] / lengths[0]
        shorter = zip(lengths[:-1], seconds, strict=False)
        yield Figure(
            f"Import and score one message: {kind}",
            "library",
            f"{lengths[-1]:,} characters, SQLite",
            seconds[-1],
            "s",
            (f"in proportion to {lengths[0]:,}", in_proportion),
            at_most=1.5 * in_proportion,
            note=", ".join(f"{taken:.2f} s for {length:,}" for length, taken in shorter),
        )
    with bench.empty_store("SQLite") as store, served_alarm(bench, store) as alarm:
        alone = [alarm.seconds_to_alert() for _ in range(3)]
        alarm.post(*(text_of(kind, 430_000) for kind in ("punctuation", "prose", "prose")))
        behind = [alarm.seconds_to_alert() for _ in range(3 if bench.quick else 6)]
        if not waiting(store):
            raise RuntimeError("The long messages were finished too early.")
    yield Figure(
        "A new message, to its alert",
        "HTTP",
        "behind three of 430,000 characters, SQLite",
        max(behind),
        "s at worst",
        ("alone", max(alone)),
        at_most=2,
        note=f"the first {behind[0]:.2f} s",
    )


def text_of(kind: str, length: int) -> str:
    return f"Hello {KINDS[kind] * length}"[:length]


def seconds_to_score(bench: Bench, body: str) -> float:
    file = bench.scratch / "long.jsonl"
    file.write_text(json.dumps({"id": "1", "body": body}))
    bench.models.read(Text("", "Hola a todos, amigos."))  # loads what the first message would
    with bench.empty_store("SQLite") as store:
        options = ReadOptions(markup=Markup.MARKDOWN)
        seconds = seconds_of(partial(import_files, store, COMMAND_LINE, [file], options))
        return seconds + seconds_of(partial(score_pending, store, bench.models))
