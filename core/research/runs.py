"""Running an analysis as a job, keeping its findings, and reading or downloading them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from core import jobs
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.demo_marker import is_demo
from core.errors import NotFoundError
from core.jobs import Job, Progress, RunningJob, run_job
from core.reporting.files import FindingsReport, file_names, make_file
from core.reporting.findings import Findings, Holds, Section
from core.research.analysis import (
    INDIVIDUALS_OFF,
    Analysis,
    AnalysisContext,
    Parameters,
    ResearchSettings,
)
from core.research.parameters import (
    COHORTS,
    HELPS,
    TONE,
    X2VEC,
    CohortParameters,
    HelpsParameters,
    ToneParameters,
    X2vecParameters,
)
from core.store import Store
from db.tables.reporting import FindingsRow
from db.tables.service import JobState

ANALYSES = {"tone": TONE, "helps": HELPS, "cohorts": COHORTS, "x2vec": X2VEC}

FORGOTTEN = "Removed, since messages have been erased or have expired. Run the analysis again."
_NO_WORDS = "This lists members' words, which your role may not read."


@dataclass(frozen=True, slots=True)
class AnalysisRun:
    job: Job
    parameters: Parameters


def start_run(store: Store, actor: Actor, name: str, parameters: Mapping[str, Any]) -> int:
    """For `serve` to run in the background."""
    require(store, actor, Permission.RESEARCH)
    asked = _job_parameters(name, parameters)
    with store.write() as session:
        return jobs.queue_job(session, actor, job_kind(name), asked)


def run_now(
    store: Store,
    actor: Actor,
    name: str,
    parameters: Mapping[str, Any],
    watcher: Progress | None = None,
) -> int:
    require(store, actor, Permission.RESEARCH)
    asked = _job_parameters(name, parameters)
    with store.write() as session:
        run_id = jobs.begin_job(session, actor, job_kind(name), asked)
    run_job(store, run_id, run_task, watcher)
    return run_id


def find_analysis(name: str) -> Analysis:
    if name not in ANALYSES:
        raise NotFoundError(f"There is no such analysis. Choose from {', '.join(ANALYSES)}.")
    return ANALYSES[name]


def job_kind(name: str) -> str:
    return f"research.{name}"


def run_task(store: Store, task: RunningJob) -> dict[str, Any]:
    analysis = find_analysis(task.parameters["analysis"])
    parameters = analysis.parameters.read(task.parameters["parameters"])
    with store.write() as session:
        session.add(FindingsRow(job_id=task.job_id))
        context = AnalysisContext(store, task.progress, ResearchSettings.load(session).individuals)
    findings = _analyse(context, parameters)
    task.progress("Saving", 1.0)

    public = tuple(s.withheld(FORGOTTEN) if s.holds else s for s in findings.sections)
    totals = findings.model_copy(update={"sections": public}).model_dump(mode="json")
    private = [section.model_dump(mode="json") for section in findings.sections if section.holds]
    with store.write() as session:
        row = session.get_one(FindingsRow, task.job_id)
        row.totals, row.earliest = totals, findings.earliest
        row.private = [] if row.forgotten else private
    return {}


def cancel_run(store: Store, actor: Actor, name: str, run_id: int) -> None:
    require(store, actor, Permission.RESEARCH)
    with store.write() as session:
        jobs.cancel_job(session, actor, job_kind(name), run_id)


def list_runs(store: Store, actor: Actor, name: str, limit: int = 30) -> list[AnalysisRun]:
    """Newest first."""
    require(store, actor, Permission.RESEARCH)
    with store.read() as session:
        return [_as_run(job) for job in jobs.recent_jobs(session, job_kind(name), limit)]


def get_run(store: Store, actor: Actor, name: str, run_id: int) -> AnalysisRun:
    require(store, actor, Permission.RESEARCH)
    with store.read() as session:
        return _as_run(jobs.get_job(session, job_kind(name), run_id))


def get_findings(store: Store, actor: Actor, name: str, run_id: int) -> Findings:
    if get_run(store, actor, name, run_id).job.state != JobState.DONE:
        raise NotFoundError("That run has no results.")
    with store.read() as session:
        return _kept_findings(session, actor, run_id)


def download_files(
    store: Store, actor: Actor, name: str, run_id: int, only: str | None = None
) -> dict[str, bytes]:
    """The report and each table's CSV, or `only` the file of that name."""
    findings = get_findings(store, actor, name, run_id)
    analysis, run = find_analysis(name), get_run(store, actor, name, run_id)
    facts = [*run.parameters.described(), ("Run", f"{run_id}, on {run.job.ended_at:%Y-%m-%d}")]
    lead = (analysis.shows, analysis.cannot)
    report = FindingsReport(analysis.title, lead, facts, findings, fictional=is_demo(store))
    files = {file: make_file(report, file) for file in ([only] if only else file_names(report))}
    with store.write() as session:
        record(session, actor, "export.research", analysis=name, job=run_id, files=list(files))
    return files


def _kept_findings(session: Session, actor: Actor, job_id: int) -> Findings:
    """As much of them as the actor may see now."""
    row = session.get_one(FindingsRow, job_id)
    refusals: dict[Holds | None, str] = {}
    if not actor.can(Permission.READ_TEXT):
        refusals[Holds.WORDS] = _NO_WORDS
    if not ResearchSettings.load(session).individuals:
        refusals[Holds.PEOPLE] = INDIVIDUALS_OFF
    private = {
        section.name: section.withheld(why) if (why := refusals.get(section.holds)) else section
        for section in map(Section.model_validate, row.private)
    }
    findings = Findings.model_validate(row.totals)
    sections = tuple(private.get(section.name, section) for section in findings.sections)
    return findings.model_copy(update={"sections": sections})


def _job_parameters(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    checked = find_analysis(name).parameters.read(parameters)
    return {"analysis": name, "parameters": checked.model_dump(mode="json")}


def _as_run(job: Job) -> AnalysisRun:
    analysis = find_analysis(job.parameters["analysis"])
    return AnalysisRun(job, analysis.parameters.read(job.parameters["parameters"]))


def _analyse(context: AnalysisContext, parameters: Parameters) -> Findings:
    """Each analysis is imported only to run it, since pages must not wait for its libraries."""
    match parameters:
        case ToneParameters():
            from core.research.tone.study import analyse_tone

            return analyse_tone(context, parameters)
        case HelpsParameters():
            from core.research.helps.study import analyse_replies

            return analyse_replies(context, parameters)
        case CohortParameters():
            from core.research.cohorts.study import compare_cohorts

            return compare_cohorts(context, parameters)
        case X2vecParameters():
            from core.research.x2vec.study import analyse_communities

            return analyse_communities(context, parameters)
    raise TypeError(f"No analysis takes {type(parameters).__name__}.")
