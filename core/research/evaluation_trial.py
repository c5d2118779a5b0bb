"""Trying each sensitivity on a labelled file: for `evaluate`, and for an upload on the Model page.

An upload is read in memory and in a scratch folder. Nothing of it reaches the store.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import nan

from classifiers.data.examples import Example, contents, convert
from classifiers.evaluation.bootstrap import Figure
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.heads.thresholds import Sensitivity
from classifiers.models import Models
from classifiers.records import Reading, Record, Text
from core.accounts.access import Actor, Permission, require
from core.cases.languages import AcceptedLanguages
from core.cases.watch_phrases import WatchPhrases
from core.errors import InvalidInputError
from core.jobs import Progress
from core.research.evaluation_file import NO_TRIAGE_LABELS, read_labelled
from core.scoring.judging import score_of
from core.scoring.learning.sensitivity import MissedWords
from core.scoring.learning.trial import (
    MOST_FOR_WORKLOAD,
    Estimate,
    Share,
    Trial,
    TrialMessage,
    run_trial,
)
from core.scoring.models import current_models
from core.sources.options import ReadOptions
from core.sources.uploads import Upload, saved_uploads
from core.store import Store

# An upload is read by the dashboard's own process, on one core.
MOST_UPLOADED_BYTES = 10 << 20
MOST_UPLOADED_LABELS = 5000
_AT_ONCE = 2000
_REPORT_EVERY = 20  # messages

ReadRecords = Callable[[Sequence[Record[Text]]], Sequence[Record[Reading]]]


@dataclass(frozen=True, slots=True)
class FileTrial:
    name: str
    trial: Trial
    words: Mapping[int, MissedWords]  # of its misses
    problems: Sequence[str]
    refused_rows: int


def try_upload(
    store: Store,
    actor: Actor,
    upload: Upload,
    options: ReadOptions,
    progress: Progress = lambda *_: None,
) -> FileTrial:
    """With this store's own heads, languages and watch phrases."""
    require(store, actor, Permission.TRAIN)
    if len(upload.content) > MOST_UPLOADED_BYTES:
        raise _too_large(f"{MOST_UPLOADED_BYTES >> 20} MB")
    progress("Reading the file", 0.0)
    with saved_uploads(store, [upload]) as (path,):
        examples, report = read_labelled(path, options, store.environment, name=path.name)
    labels = sum(bool(example.triage) for example in examples)
    if not labels:
        cause = report.problems[0] if report.problems else NO_TRIAGE_LABELS
        raise InvalidInputError(f"Nothing can be tried: {cause.removesuffix('.')}.")
    if labels > MOST_UPLOADED_LABELS:
        raise _too_large(f"{MOST_UPLOADED_LABELS:,} labels")
    with store.read() as session:
        languages, watch = AcceptedLanguages.load(session).accepted, WatchPhrases.load(session)
    models = current_models(store)
    readings: dict[Text, Reading] = {}

    def read(records: Sequence[Record[Text]]) -> list[Record[Reading]]:
        for text in contents(records):
            if text not in readings:
                if len(readings) % _REPORT_EVERY == 0:
                    progress("Scoring", len(readings) / len(examples))
                readings[text] = models.read(text)
        return [convert(record, readings.__getitem__) for record in records]

    trial = try_examples(examples, examples, models, read, languages, watch)
    texts = {miss.id: examples[miss.id].record.own for miss in trial.misses}
    words = {at: MissedWords(text.title, text.body) for at, text in texts.items()}
    return FileTrial(upload.name, trial, words, report.problems, report.problem_count)


def try_examples(
    examples: Sequence[Example],
    traffic: Sequence[Example],
    models: Models,
    read: ReadRecords,
    languages: Collection[str] = (),
    watch: WatchPhrases = WatchPhrases(),  # noqa: B008 (it is frozen)
) -> Trial:
    """On those `examples` that have a label. A miss's id is its place among them."""
    labelled = {at: example for at, example in enumerate(examples) if example.triage}
    latest = sorted(traffic, key=_time_of)[-MOST_FOR_WORKLOAD:]
    wanted = list(dict.fromkeys([*labelled.values(), *latest]))
    tried: dict[Example, TrialMessage] = {}
    for start in range(0, len(wanted), _AT_ONCE):
        some = wanted[start : start + _AT_ONCE]
        records = read([example.record for example in some])
        judged = {each: models.at(each).judge(records, languages) for each in Sensitivity}
        for at, example in enumerate(some):
            standard, text = judged[Sensitivity.STANDARD][at], example.record.own
            tried[example] = TrialMessage(
                0,
                example.triage,
                {each: score_of(text, judged[each][at], watch)["triage"] for each in judged},
                standard.probabilities,
                standard.reply == "harmful",
                (example.thread, example.author),
                example.written_at,
            )
    return run_trial(
        [tried[example]._replace(id=at) for at, example in labelled.items()],
        [tried[example] for example in latest],
    )


def trial_tables(
    trial: Trial, examples: Sequence[Example], with_words: bool
) -> Iterator[MetricTable]:
    results, names = trial.results.values(), [each.capitalize() for each in trial.results]
    unit = trial.workload_unit
    rows: list[list[Cell]] = [
        *_share_rows("Crises found", [each.crises_found for each in results]),
        ["Crises left green", *(each.crises_left_green for each in results)],
        [
            "Crises lost against Standard",
            *(trial.crises_lost(Sensitivity.STANDARD, each) for each in trial.results),
        ],
        *_share_rows("Reds found", [each.reds_found for each in results]),
        *_share_rows("False alarms", [each.false_alarms for each in results]),
        [f"Cases {unit}", *(_rate(each.cases) for each in results)],
        [f"Red or crisis cases {unit}", *(_rate(each.urgent_cases) for each in results)],
    ]
    span = f", over about {trial.workload_days:,.1f} days" if trial.workload_days else ""
    yield MetricTable(
        "Sensitivity",
        ["Measure", *names],
        rows,
        "Found means called red or crisis. A false alarm is a green or amber message that is "
        f"called so. A case is one person in one thread, counted in {trial.workload_messages:,} "
        f"messages{span}: a sample has fewer cases than its forum. Standard is the default, and "
        "an admin can choose another on the Model page. These 95% intervals are not resampled: "
        "they take each message or case as independent.",
    )
    if trial.misses:
        yield MetricTable(
            "Misses",
            ["Id", "Thread", "Label", *names, *["Words"] * with_words],
            [_miss_row(miss, examples[miss.id], with_words) for miss in trial.misses],
            "Red and crisis messages that some sensitivity does not find, with the label that "
            "each gives." + ("" if with_words else " Add --show-words to read them here."),
        )
    yield MetricTable(
        "Sensitivity, for specialists",
        ["Measure", *names],
        [
            ["Log loss", *[Figure(trial.log_loss, nan, nan)] * len(names)],
            ["Macro-F1", *(Figure(each.macro_f1, nan, nan) for each in results)],
            ["Urgent F1", *(Figure(each.urgent_f1, nan, nan) for each in results)],
        ],
    )


def _too_large(limit: str) -> InvalidInputError:
    return InvalidInputError(
        f"This page tries files of up to {limit}. Upload a part, or run “lightkeeper evaluate” "
        "on the server, which has no such limit."
    )


def _time_of(example: Example) -> float:
    return example.written_at.timestamp() if example.written_at else 0.0


def _share_rows(name: str, shares: Sequence[Share]) -> list[list[Cell]]:
    figures = [Figure(s.some / s.of, *s.interval, ".1%") if s.of else None for s in shares]
    return [[name, *map(str, shares)], [f"{name}, as a share", *figures]]


def _rate(estimate: Estimate) -> Figure:
    return Figure(*estimate, ",.1f")


def _miss_row(miss: TrialMessage, example: Example, with_words: bool) -> list[Cell]:
    words = [" ".join(str(example.record.own).split())] * with_words
    return [example.id, example.thread, miss.label, *miss.given.values(), *words]
