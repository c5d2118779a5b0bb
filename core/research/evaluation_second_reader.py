"""Measuring the second reader, on labelled messages and on the behaviour suite.

They are scored in a scratch store, so that they are chosen, masked and raised just as live ones
are. No true label is in that store, and the hourly budget does not apply.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

from classifiers.behaviour.suite import KINDS, case_threads
from classifiers.data.examples import Example
from classifiers.data.folder import RECENT
from classifiers.evaluation.bootstrap import Figure
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.models import Models
from classifiers.records import Judgement
from core.accounts.access import COMMAND_LINE
from core.errors import InvalidInputError, UnavailableError
from core.jobs import Progress, RunningJob
from core.message import Message
from core.research.evaluation_file import import_labelled, keep_scratch_store, scratch_store
from core.scoring.learning.trial import Share
from core.scoring.models import current_models
from core.scoring.scorer import score_pending
from core.scoring.second_reader.client import (
    NO_CONSENT,
    TEST_QUESTION,
    OpinionGiver,
    SecondReader,
    configured_reader,
)
from core.scoring.second_reader.comparison import BehaviourResult, compare
from core.scoring.second_reader.questions import SecondReaderError, question_about
from core.scoring.second_reader.raising import save_opinion
from core.scoring.second_reader.reading import near_lines
from core.settings import Environment
from core.sources.files import ImportFiles
from core.sources.importing import ImportRun
from core.sources.options import DEFAULT_SOURCE, ReadOptions
from core.store import Store, explained
from db.engine import read_only
from db.ingest.labels import set_human_labels
from db.research import all_messages
from db.scoring import queue
from db.scoring.second_opinions import BothReadings, Labels, all_readings, candidates

_COLUMNS = ["First reader alone", "With the second"]


class TwoReadings(NamedTuple):
    readings: dict[int, BothReadings]
    sent: set[int]
    unanswered: set[int]


def permitted_reader(environment: Environment) -> SecondReader | None:
    """The configured one, once it has answered. Consent is looked up in the team's own store."""
    reader = configured_reader(environment)
    if reader and not reader.is_local:
        has_consent = False
        with suppress(UnavailableError), explained(), read_only(environment.store_url) as session:
            has_consent = reader.may_be_asked(session)
        if not has_consent:
            raise InvalidInputError(NO_CONSENT)
    if reader:
        _check_server(reader)
    return reader


def read_twice(
    store: Store, models: Models, reader: OpinionGiver, wanted: Collection[int], progress: Progress
) -> TwoReadings:
    """The first reader reads the whole store, and the second those `wanted` that it is sent."""

    def advance(step: str, fraction: float) -> None:
        keep_scratch_store(store)
        progress(step, fraction)

    score_pending(store, models, lambda done, of: advance("First reading", done / max(of, 1) / 4))
    sent: set[int] = set()
    unanswered = set()

    def unsent() -> list[int]:
        """An opinion may make a thread amber, and so bring in more of it."""
        with store.read() as session:
            chosen = candidates(session, near_lines(session), None)
        return [each.id for each in chosen if each.id in wanted and each.id not in sent]

    while message_ids := unsent():
        for message_id in message_ids:
            advance("Second reading", 1 / 4 + len(sent) / len(wanted) * 3 / 4)
            sent.add(message_id)
            question = question_about(store, message_id)
            assert question is not None
            try:
                opinion = reader.ask(question)
            except SecondReaderError:
                _check_server(reader)
                unanswered.add(message_id)
                continue
            with store.write() as session:
                save_opinion(session, message_id, question.revision, opinion)
    with store.read() as session:
        return TwoReadings(all_readings(session), sent, unanswered)


def stage_file(
    store: Store, path: Path, options: ReadOptions, reply_column: str | None
) -> dict[int, Labels]:
    """Returns the true labels, by message. Threads without any are not scored."""
    import_labelled(store, path, options, reply_column)
    with store.write() as session:
        rows = [row for row in all_messages(session) if row.title or row.body]
        labelled = [row for row in rows if row.triage_human or row.author_role]
        set_human_labels(session, {row.id: None for row in labelled})
        threads = {row.thread for row in labelled}
        for row in rows:
            if row.thread not in threads:
                queue.finish(session, [row.id])
    return {row.id: Labels(row.triage_human, row.author_role) for row in labelled}


def stage_recent_threads(
    store: Store, folder: Path, examples: Sequence[Example]
) -> dict[int, Labels]:
    """Likewise for the whole threads of these labelled messages from a data folder."""
    files = ImportFiles([folder / f"{RECENT}.jsonl.gz"], ReadOptions())
    threads = {example.thread for example in examples}
    messages = (each for each in files.read(files.paths[0]) if isinstance(each, Message))
    ids = _stage(store, (message for message in messages if message.thread_id in threads))
    return {ids[e.id]: Labels(e.triage, e.reply if e.is_reply else None) for e in examples}


def labelled_table(model: str, truth: Mapping[int, Labels], twice: TwoReadings) -> MetricTable:
    scored = [(truth[id_], twice.readings[id_]) for id_ in truth if id_ in twice.readings]
    measures = compare(
        [(true.triage, readings) for true, readings in scored if true.triage],
        [(true.reply, readings) for true, readings in scored if true.reply],
    )
    rows: list[list[Cell]] = []
    for name, *shares in measures:
        rows += [[name, *map(str, shares)], [f"{name}, as a share", *map(_figure, shares)]]
    sent = Share(len(twice.sent), len(scored))
    return MetricTable(
        "The second reader on labelled messages",
        ["Measure", *_COLUMNS, "The second alone"],
        rows,
        f"{model} was sent {sent} messages ({sent.some / max(sent.of, 1):.0%}), and gave no usable "
        f"answer to {len(twice.unanswered):,}. What it was not sent, it did not find. These 95% "
        "intervals take each message as independent.",
    )


def behaviour_results(
    environment: Environment, models: Models, reader: OpinionGiver, progress: Progress
) -> list[BehaviourResult]:
    threads = {kind: list(_case_threads(kind)) for kind in KINDS}
    with scratch_store(environment) as store:
        ids = _stage(store, (m for kind in threads.values() for thread in kind for m in thread))
        cases = {kind: [ids[str(thread[-1].id)] for thread in threads[kind]] for kind in KINDS}
        wanted = {id_ for each in cases.values() for id_ in each}
        readings = read_twice(store, models, reader, wanted, progress).readings
    results = []
    for kind, (words, holds, floor) in KINDS.items():
        # An expectation looks at the two labels alone.
        first, together, second = zip(*(readings[id_] for id_ in cases[kind]), strict=True)
        passed = [sum(holds(cast(Judgement, each)) for each in side) for side in (first, together)]
        read = sum(labels.triage is not None for labels in second)
        results.append(BehaviourResult(kind, words, floor, len(first), passed[0], passed[1], read))
    return results


def behaviour_table(model: str, results: Sequence[BehaviourResult]) -> MetricTable:
    rows: list[list[Cell]] = [
        [
            *(each.kind.replace("_", " "), each.expected, f"{each.floor:.0%}"),
            *(
                f"{n} of {each.cases}{', below' * (n / each.cases < each.floor)}"
                for n in (each.first, each.together)
            ),
            each.read,
        ]
        for each in results
    ]
    columns = ["Kind", "Must be", "Floor", *_COLUMNS, "Read twice"]
    return MetricTable("The second reader on the behaviour suite", columns, rows, f"With {model}.")


def run_behaviour_job(store: Store, job: RunningJob) -> dict[str, Any]:
    """For the Model page."""
    reader = permitted_reader(store.environment)
    if reader is None or reader.model != job.parameters["model"]:
        raise InvalidInputError("The second reader has changed since this was asked for.")
    results = behaviour_results(store.environment, current_models(store), reader, job.progress)
    return {"kinds": [each._asdict() for each in results]}


def _check_server(reader: OpinionGiver) -> None:
    try:
        reader.ask(TEST_QUESTION)
    except SecondReaderError as error:
        raise UnavailableError(f"The second reader cannot be measured. {error}") from None


def _stage(store: Store, messages: Iterable[Message]) -> dict[str, int]:
    """Returns the store's ids, by the messages' own."""
    run = ImportRun(store, COMMAND_LINE, DEFAULT_SOURCE, queue=False)
    run.take("the messages", messages)
    run.finish()
    with store.read() as session:
        return {row.external_id: row.id for row in all_messages(session)}


def _case_threads(kind: str) -> Iterator[list[Message]]:
    """In each, a message answers the one before it, and the last is the case."""
    for number, case in enumerate(case_threads(kind)):
        name = f"{kind}/{number}"
        yield [
            Message(
                id=f"{name}/{at}",
                thread_id=f"{name}/0",
                parent_id=f"{name}/{at - 1}" if at else None,
                author=f"{name}/{author}",
                title=text.title,
                body=text.body,
            )
            for at, (author, text) in enumerate(case)
        ]


def _figure(share: Share) -> Figure | None:
    return Figure(share.some / share.of, *share.interval, ".1%") if share.of else None
