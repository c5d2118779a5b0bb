"""What learning on site gains, and how long it takes.

    python benchmarks/learning.py DATA_FOLDER gain|team|time|tune

gain  On the forum that was left out of training. Each seed holds back 40% of the labels, by thread,
      and draws the labels to learn from among the rest.
team  How often a fit is adopted for simulated teams that draw one line elsewhere, on the dev split.
time  `lightkeeper train` as a whole command, on 50,000 messages: the support threads, repeated
      under new ids with their labels, and with each text's reading reused.
tune  The pull, the anchors and the GRU's rate, on the dev split alone.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import count, islice, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sqlalchemy import select
from threadpoolctl import threadpool_limits

from benchmarks.harness.timing import run_lightkeeper
from classifiers.behaviour.suite import read_cases
from classifiers.data.examples import Example
from classifiers.data.folder import LEFT_OUT_FORUM, for_fitting, load_examples
from classifiers.data.reading import read_records
from classifiers.evaluation import metrics
from classifiers.heads.heads import Heads
from classifiers.labels import URGENT_LABELS
from classifiers.learning import gate
from classifiers.learning.gate import broken_floors
from classifiers.learning.learn import STEPS, FloorCheck, learn_forecast, learn_output, step_toward
from classifiers.learning.lessons import (
    Lesson,
    LessonSplit,
    OutputLessons,
    answers_of,
    hold_back,
    records_of,
)
from classifiers.learning.outputs import REPLY, TRIAGE, Output, given_labels, log_losses
from classifiers.learning.refit import read_written, refit_forecast, refit_output, with_layer
from classifiers.models import Models
from classifiers.records import Record
from classifiers.training.preparation import tone_of
from core import clock
from core.accounts.access import COMMAND_LINE
from core.ingest.intake import begin_import
from core.ingest.storing import BATCH_SIZE, ingest
from core.message import Message
from core.scoring.learning.runs import get_training
from core.scoring.models import shipped_models
from core.scoring.scorer import score_pending
from core.settings import Environment
from core.sources.files import read_file
from core.store import Store
from db.cases.labels import save_labels
from db.tables.cases import Origin
from db.tables.forum import MessageRow

SEEDS = range(5)
MAIN_LABELS = {"triage": URGENT_LABELS, "reply": metrics.HELPFUL}


def lessons_of(models: Models, examples: list[Example], output: Output) -> list[Lesson]:
    chosen = [each for each in examples if getattr(each, output.name)]
    records = read_records(models.reader, [each.record for each in chosen], history=False)
    legible = metrics.among(given_labels(models.heads, output, records), output.labels)
    rows = zip(records, chosen, legible, strict=True)
    return [Lesson(record, getattr(e, output.name), e.thread) for record, e, ok in rows if ok]


def follow_ups_of(models: Models, examples: list[Example]) -> list[Lesson]:
    chosen = [each for each in examples if each.follow_up]
    records = read_records(models.reader, [each.record for each in chosen])
    rows = zip(records, chosen, strict=True)
    return [Lesson(record, tone_of(e.follow_up), e.thread) for record, e in rows]


def unlabelled_of(models: Models, examples: list[Example], size: int) -> list[Record]:
    chosen = list(islice((each.record for each in examples if not each.triage), size))
    records = read_records(models.reader, chosen, history=False)
    return random.Random(0).sample(records, len(records))


def shuffled(items: list, seed: int) -> list:
    """Whole threads, in a random order."""
    threads = defaultdict(list)
    for item in items:
        threads[item.thread].append(item)
    order = random.Random(seed).sample(list(threads), len(threads))
    return [item for thread in order for item in threads[thread]]


def cut(lessons: list[Lesson], seed: int) -> LessonSplit:
    lessons = shuffled(lessons, seed)
    held = {lesson.thread for lesson in lessons[: round(0.4 * len(lessons))]}
    return LessonSplit(
        *([each for each in lessons if (each.thread in held) == x] for x in (False, True))
    )


def as_moderated(heads: Heads, lessons: list[Lesson]) -> list[Lesson]:
    """What was flagged, and the green messages only where green was wrong."""
    given = given_labels(heads, TRIAGE, records_of(lessons))
    return [each for each, g in zip(lessons, given, strict=True) if {g, each.answer} != {"green"}]


def figures(
    shipped: Heads, heads: Heads, output: Output, held: list[Lesson], unlabelled: list[Record]
) -> list[float]:
    truth, given = answers_of(held), given_labels(heads, output, records_of(held))
    before, after = (given_labels(each, output, unlabelled) for each in (shipped, heads))
    calm, raised = {
        "triage": (["green"], ["amber", *URGENT_LABELS]),
        "reply": (REPLY.labels[:3], ["harmful"]),
    }[output.name]
    return [
        log_losses(heads, output, held).mean(),
        output.macro_f1(truth, given),
        metrics.f1(truth, given, MAIN_LABELS[output.name]),
        metrics.f1(truth, given, raised),
        metrics.share_labelled(before, after, calm, raised),
    ]


def print_row(name: str, rows: list[list[float]], *more: str) -> None:
    cells = [f"{m:.3f} ± {s:.3f}" for m, s in zip(np.mean(rows, 0), np.std(rows, 0), strict=True)]
    print("|", " | ".join([name, *cells, *more]), "|", flush=True)


def floor_check(models: Models) -> FloorCheck:
    return partial(broken_floors, models.heads, cases=read_cases(models.reader))


def print_heading(output: Output) -> None:
    names = {"triage": ("urgent", "flagged"), "reply": ("helpful", "harmful")}[output.name]
    print(f"\n| {output.name} | Log loss | Macro-F1 | F1, {' | F1, '.join(names)} | Raised |")


def gain(models: Models, data: Path, messages: int) -> None:
    examples = [
        e for e in load_examples(data, ["student_threads"]) if e.community == LEFT_OUT_FORUM
    ]
    sample, shipped = shuffled(examples, 0)[:messages], models.heads
    unlabelled = unlabelled_of(models, sample, messages // 2)
    anchors, watched = unlabelled[::2], unlabelled[1::2]
    floors, written = floor_check(models), read_written(models.reader)
    for output in (TRIAGE, REPLY):
        lessons = lessons_of(models, examples, output)
        splits = [cut(lessons, seed) for seed in SEEDS]
        print_heading(output)
        base = [figures(shipped, shipped, output, split.held, watched) for split in splits]
        print_row(f"shipped ({len(lessons):,} labels in all)", base, "passes", "adopted")
        trials = [(size, False, {}) for size in (200, 1000)]
        if output is TRIAGE:
            trials += [(200, True, {}), (200, True, {"anchoring": 0})]
        for size, biased, options in trials:
            rows, passes, adopted = [], 0, 0
            for pool, held in splits:
                learned = (as_moderated(shipped, pool) if biased else pool)[:size]
                layer = refit_output(shipped, output, learned, anchors, written, **options)
                new = with_layer(shipped, layer)
                rows.append(figures(shipped, new, output, held, watched))
                # "passes": the gate on this seed's held-back part, however few are urgent in it.
                # "adopted": the product, given these labels alone, holding back some of its own.
                split = LessonSplit(learned, held)
                _, verdict = step_toward(
                    layer, shipped, shipped, output, split, watched, floors, STEPS
                )
                passes += verdict.adopted
                teaching = OutputLessons(learned, unlabelled)
                _, verdict = learn_output(
                    shipped, shipped, output, teaching, floors, lambda: written
                )
                adopted += verdict.adopted
            name = f"{len(learned):,} labels{', as moderated' * biased} {options or ''}"
            print_row(name, rows, *(f"{n} of {len(SEEDS)}" for n in (passes, adopted)))

    follow_ups = follow_ups_of(models, sample)
    verdicts = [learn_forecast(shipped, shipped, shuffled(follow_ups, seed))[1] for seed in SEEDS]
    print("\n| forecast | Error, shipped | Error, new | Inside 80%, shipped | Inside 80%, new |")
    rows = [[x for m in verdict.measures for x in (m.current, m.new)] for verdict in verdicts]
    adopted = sum(verdict.adopted for verdict in verdicts)
    print_row(f"{len(follow_ups):,} follow-ups", rows, f"adopted {adopted} of {len(SEEDS)}")


def line_moved(heads: Heads, lessons: list[Lesson], output: Output) -> list[Lesson]:
    """A team that calls the mildest third of ambers green, or of specific replies generic.

    The shipped chances say which are mildest, so this line is an easy one to learn.
    """
    old, new = {"triage": ("amber", "green"), "reply": ("specific", "generic")}[output.name]
    moved = [replace(each, answer=new) if each.answer == old else each for each in lessons]
    rows = np.flatnonzero(metrics.among(answers_of(lessons), [old]))
    mildest = set(rows[log_losses(heads, output, moved)[rows].argsort()[: len(rows) // 3]])
    return [moved[row] if row in mildest else each for row, each in enumerate(lessons)]


def team(models: Models, data: Path, messages: int) -> None:
    dev = [e for e in for_fitting(load_examples(data), "dev") if e.source.endswith("_threads")]
    unlabelled = unlabelled_of(models, shuffled(dev, 0)[:messages], messages // 2)
    anchors, watched, shipped = unlabelled[::2], unlabelled[1::2], models.heads
    floors, written = floor_check(models), read_written(models.reader)
    for output in (TRIAGE, REPLY):
        lessons = line_moved(shipped, lessons_of(models, dev, output), output)
        orders = (shuffled(lessons, seed) for seed in SEEDS)
        splits = [hold_back(each, output.needed, output.telling.__contains__) for each in orders]
        telling = min(sum(each.answer in output.telling for each in held) for _, held in splits)
        print_heading(output)
        base = [figures(shipped, shipped, output, held, watched) for _, held in splits]
        print_row(f"shipped ({len(lessons):,} labels; {telling}+ held back that count)", base)
        for fiction, steps in product(((), written), (STEPS[:1], STEPS)):
            rows, adopted = [], 0
            for split in splits:
                layer = refit_output(shipped, output, split.learned, anchors, fiction)
                heads, verdict = step_toward(
                    layer, shipped, shipped, output, split, watched, floors, steps
                )
                rows.append(figures(shipped, heads, output, split.held, watched))
                adopted += verdict.adopted
            name = f"in use afterwards: {len(fiction):,} written anchors, steps {steps}"
            print_row(name, rows, f"adopted {adopted} of {len(SEEDS)}")


def tune(models: Models, data: Path, messages: int) -> None:
    """The shipped heads were calibrated on dev, so there is little to gain there. It shows which
    settings do harm: take the weakest pull that costs triage no more than 0.005 of log loss."""
    dev, shipped = for_fitting(load_examples(data), "dev"), models.heads
    sample = shuffled([each for each in dev if each.source.endswith("_threads")], 0)[:messages]
    unlabelled = unlabelled_of(models, sample, messages // 2)
    anchors, watched = unlabelled[::2], unlabelled[1::2]
    written = read_written(models.reader)
    for output in (TRIAGE, REPLY):
        splits = [cut(lessons_of(models, dev, output), seed) for seed in SEEDS]
        print_heading(output)
        print_row("shipped", [figures(shipped, shipped, output, h, watched) for _, h in splits])
        sizes = [(200, False), (1000, False), (200, True)] if output is TRIAGE else [(200, False)]
        for (size, biased), anchoring, pull in product(sizes, (0, 1, 3), (0.3, 1, 3, 10, 30)):
            rows = []
            for pool, held in splits:
                learned = (as_moderated(shipped, pool) if biased else pool)[:size]
                layer = refit_output(shipped, output, learned, anchors, written, pull, anchoring)
                rows.append(figures(shipped, with_layer(shipped, layer), output, held, watched))
            print_row(f"{size}{' moderated' * biased}, anchors {anchoring}, pull {pull}", rows)

    follow_ups = follow_ups_of(models, sample)
    splits = [hold_back(shuffled(follow_ups, seed)) for seed in SEEDS]
    print("\n| forecast | Error, shipped | Error, new | Inside 80%, shipped | Inside 80%, new |")
    for rate in (1e-4, 5e-4, 2e-3):
        fitted = ((refit_forecast(shipped, shipped, each.learned, rate), each) for each in splits)
        measures = (gate.judge_forecast(shipped, new, split).measures for new, split in fitted)
        print_row(f"rate {rate}", [[x for m in ms for x in (m.current, m.new)] for ms in measures])


def repeated(originals: list[Message]) -> Iterator[Message]:
    for copy, message in ((copy, message) for copy in count() for message in originals):
        names = ("id", "thread_id", "parent_id")
        ids = {name: f"{copy}-{old}" for name in names if (old := getattr(message, name))}
        yield replace(message, **ids)


def time_training(models: Models, data: Path, messages: int) -> None:
    originals = [m for m in read_file(data / "support_threads.jsonl.gz") if isinstance(m, Message)]
    examples = {each.id: each for each in load_examples(data, ["support_threads"])}
    copies = islice(repeated(originals), messages)
    with tempfile.TemporaryDirectory() as name, Store.open(f"sqlite:///{name}/store.db") as store:
        intake = begin_import(store, "forum")
        while batch := list(islice(copies, BATCH_SIZE)):
            with store.write() as session:
                ingest(session, intake, batch)
        score_pending(store, models)
        with store.read() as session:
            ids = session.execute(select(MessageRow.id, MessageRow.external_id)).all()
        for task in ("triage", "reply"):
            known = ((id_, examples.get(external.partition("-")[2])) for id_, external in ids)
            labels = [(id_, label) for id_, e in known if (label := getattr(e, task, None))]
            print(f"{len(labels):,} {task} labels")
            for start in range(0, len(labels), BATCH_SIZE):
                with store.write() as session:
                    batch = dict(labels[start : start + BATCH_SIZE])
                    save_labels(session, task, batch, Origin.IMPORTED, None, clock.now())
        run = run_lightkeeper(store.url, "train")
        report = get_training(store, COMMAND_LINE).runs[0].report
    print(f"train: {len(ids):,} messages in {run.seconds:.0f} s, {run.peak}")
    for verdict in report.verdicts:
        print(f"{verdict.part}: {' '.join(verdict.objections) or 'adopted'}")


def main() -> None:
    measures = {
        "gain": (gain, 12_000),
        "team": (team, 6000),
        "tune": (tune, 6000),
        "time": (time_training, 50_000),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--messages", type=int, help="in the store, or for anchors and the GRU")
    options = parser.parse_args()
    measure, messages = measures[options.measure]
    models = shipped_models(Environment())
    reading_once = replace(models, reader=SimpleNamespace(read=cache(models.reader.read)))
    with threadpool_limits(1, "blas"):
        measure(reading_once, options.data, options.messages or messages)


if __name__ == "__main__":
    main()
