"""The first reader alone and with the second, counted against labels for the Model page."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from classifiers.labels import URGENT_LABELS
from core import clock, jobs
from core.accounts.access import Actor, Permission, require
from core.errors import InvalidInputError
from core.jobs import Job, JobState
from core.scoring.learning.trial import Share
from core.scoring.second_reader.client import NO_CONSENT, configured_reader
from core.scoring.second_reader.reading import SecondReaderState, waiting_messages
from core.store import Store
from db.scoring.second_opinions import BothReadings, labelled_readings

JOB_KIND = "second_reader.behaviour"

Labelled = Sequence[tuple[str, BothReadings]]  # each with its true label


class Measure(NamedTuple):
    name: str
    first: Share
    together: Share
    second: Share  # what it was not sent, it did not find


class BehaviourResult(NamedTuple):
    """Of one kind of written case."""

    kind: str
    expected: str
    floor: float
    cases: int
    first: int  # how many passed
    together: int
    read: int  # by the second reader


@dataclass(frozen=True, slots=True)
class SecondReaderReport:
    model: str
    problem: str | None
    spent: int  # requests in the last hour
    budget: int
    waiting: int
    measures: Sequence[Measure]  # on the moderators' labels
    behaviour: Sequence[BehaviourResult]  # from the latest finished run with this model
    behaviour_job: Job | None  # that run
    latest_job: Job | None


def compare(triage: Labelled, replies: Labelled) -> list[Measure]:
    return [
        *_measures(triage, "triage", URGENT_LABELS, "Urgent messages", "Urgent"),
        *_measures(replies, "reply", ["harmful"], "Harmful replies", "Harmful"),
    ]


def get_report(store: Store, actor: Actor, days: int = 90) -> SecondReaderReport | None:
    """None where there is no second reader."""
    require(store, actor, Permission.VIEW_MODEL)
    if (reader := configured_reader(store.environment)) is None:
        return None
    since = clock.now() - timedelta(days=days)
    with store.snapshot() as session:
        state = SecondReaderState.load(session)
        runs = jobs.recent_jobs(session, JOB_KIND)
        runs = [run for run in runs if run.parameters["model"] == reader.model]
        done = next((run for run in runs if run.state == JobState.DONE), None)
        result = (done and jobs.job_result(session, JOB_KIND, done.id)) or {"kinds": []}
        return SecondReaderReport(
            model=reader.model,
            problem=state.problem if reader.may_be_asked(session) else NO_CONSENT,
            spent=state.spent(clock.now()),
            budget=store.environment.reader_per_hour,
            waiting=len(waiting_messages(session)),
            measures=compare(
                labelled_readings(session, "triage", reader.model, since),
                labelled_readings(session, "reply", reader.model, since),
            ),
            behaviour=[BehaviourResult(**kind) for kind in result["kinds"]],
            behaviour_job=done,
            latest_job=runs[0] if runs else None,
        )


def ask_for_behaviour_run(store: Store, actor: Actor) -> int:
    require(store, actor, Permission.TRAIN)
    if (reader := configured_reader(store.environment)) is None:
        raise InvalidInputError("There is no second reader to measure.")
    with store.write() as session:
        if not reader.may_be_asked(session):
            raise InvalidInputError(NO_CONSENT)
        return jobs.queue_job(session, actor, JOB_KIND, {"model": reader.model})


def get_behaviour_run(store: Store, actor: Actor, job_id: int) -> Job:
    require(store, actor, Permission.TRAIN)
    with store.read() as session:
        return jobs.get_job(session, JOB_KIND, job_id)


def cancel_behaviour_run(store: Store, actor: Actor, job_id: int) -> None:
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        jobs.cancel_job(session, actor, JOB_KIND, job_id)


def _measures(
    labelled: Labelled, task: str, positive: Collection[str], things: str, flag: str
) -> Iterator[Measure]:
    found, right = [], []
    for reading in BothReadings._fields:
        flagged = [
            label in positive
            for label, readings in labelled
            if getattr(getattr(readings, reading), task) in positive
        ]
        found.append(Share(sum(flagged), sum(label in positive for label, _ in labelled)))
        right.append(Share(sum(flagged), len(flagged)))
    if labelled:
        yield Measure(f"{things} found", *found)
        yield Measure(f"{flag} flags that are right", *right)
