"""Asking for an analysis, and reading or downloading what it found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.demo.marker import is_demo
from core.errors import NotFoundError
from core.jobs import ledger
from core.jobs.running import run_job
from core.jobs.views import Job, JobState, Progress
from core.research.analysis import Parameters
from core.research.catalogue import find_analysis, job_kind
from core.research.files import Report, file_names, make_file
from core.research.findings import Findings
from core.research.keeping import kept_findings
from core.store import Store


@dataclass(frozen=True, slots=True)
class Run:
    job: Job
    parameters: Parameters


def start_run(store: Store, actor: Actor, name: str, parameters: Mapping[str, Any]) -> int:
    """For `serve` to run in the background."""
    require(store, actor, Permission.RESEARCH)
    asked = _asked(name, parameters)
    with store.write() as session:
        return ledger.queue_job(session, actor, job_kind(name), asked)


def run_now(
    store: Store,
    actor: Actor,
    name: str,
    parameters: Mapping[str, Any],
    watcher: Progress | None = None,
) -> int:
    require(store, actor, Permission.RESEARCH)
    asked = _asked(name, parameters)
    with store.write() as session:
        run_id = ledger.begin_job(session, actor, job_kind(name), asked)
    run_job(store, run_id, watcher)
    return run_id


def cancel_run(store: Store, actor: Actor, name: str, run_id: int) -> None:
    require(store, actor, Permission.RESEARCH)
    with store.write() as session:
        ledger.cancel_job(session, actor, job_kind(name), run_id)


def list_runs(store: Store, actor: Actor, name: str, limit: int = 30) -> list[Run]:
    """Newest first."""
    require(store, actor, Permission.RESEARCH)
    with store.read() as session:
        return [_run(job) for job in ledger.recent_jobs(session, job_kind(name), limit)]


def get_run(store: Store, actor: Actor, name: str, run_id: int) -> Run:
    require(store, actor, Permission.RESEARCH)
    with store.read() as session:
        return _run(ledger.get_job(session, job_kind(name), run_id))


def get_findings(store: Store, actor: Actor, name: str, run_id: int) -> Findings:
    if get_run(store, actor, name, run_id).job.state != JobState.DONE:
        raise NotFoundError("That run has no results.")
    with store.read() as session:
        return kept_findings(session, actor, run_id)


def download_files(
    store: Store, actor: Actor, name: str, run_id: int, only: str | None = None
) -> dict[str, bytes]:
    """The report and each table's CSV, or `only` the file of that name."""
    findings = get_findings(store, actor, name, run_id)
    analysis, run = find_analysis(name), get_run(store, actor, name, run_id)
    facts = [*run.parameters.described(), ("Run", f"{run_id}, on {run.job.ended_at:%Y-%m-%d}")]
    lead = (analysis.shows, analysis.cannot)
    report = Report(analysis.title, lead, facts, findings, fictional=is_demo(store))
    files = {file: make_file(report, file) for file in ([only] if only else file_names(report))}
    with store.write() as session:
        record(session, actor, "export.research", analysis=name, job=run_id, files=list(files))
    return files


def _asked(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    checked = find_analysis(name).parameters.read(parameters)
    return {"analysis": name, "parameters": checked.model_dump(mode="json")}


def _run(job: Job) -> Run:
    analysis = find_analysis(job.parameters["analysis"])
    return Run(job, analysis.parameters.read(job.parameters["parameters"]))
