"""Running an analysis as a job, and keeping what it finds."""

from pkgutil import resolve_name
from typing import Any

from sqlalchemy.orm import Session

from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.jobs.views import Task
from core.research.analysis import Study
from core.research.catalogue import find_analysis
from core.research.findings import Findings, Holds, Section
from core.research.settings import INDIVIDUALS_OFF, ResearchSettings
from core.store import Store
from db.research.tables import FindingsRow

FORGOTTEN = "Removed, since messages have been erased or have expired. Run the analysis again."
NO_WORDS = "This lists members' words, which your role may not read."


def run_task(store: Store, task: Task) -> dict[str, Any]:
    analysis = find_analysis(task.parameters["analysis"])
    parameters = analysis.parameters.read(task.parameters["parameters"])
    with store.write() as session:
        session.add(FindingsRow(job_id=task.job_id))
        study = Study(store, task.progress, ResearchSettings.load(session).individuals)
    findings: Findings = resolve_name(analysis.function)(study, parameters)
    task.progress("Saving", 1.0)

    public = tuple(s.withheld(FORGOTTEN) if s.holds else s for s in findings.sections)
    totals = findings.model_copy(update={"sections": public}).model_dump(mode="json")
    private = [section.model_dump(mode="json") for section in findings.sections if section.holds]
    with store.write() as session:
        row = session.get_one(FindingsRow, task.job_id)
        row.totals, row.earliest = totals, findings.earliest
        row.private = [] if row.forgotten else private
    return {}


def kept_findings(session: Session, actor: Actor, job_id: int) -> Findings:
    """As much of them as the actor may see now."""
    row = session.get_one(FindingsRow, job_id)
    refusals: dict[Holds | None, str] = {}
    if not actor.can(Permission.READ_TEXT):
        refusals[Holds.WORDS] = NO_WORDS
    if not ResearchSettings.load(session).individuals:
        refusals[Holds.PEOPLE] = INDIVIDUALS_OFF
    private = {
        section.name: section.withheld(why) if (why := refusals.get(section.holds)) else section
        for section in map(Section.model_validate, row.private)
    }
    findings = Findings.model_validate(row.totals)
    sections = tuple(private.get(section.name, section) for section in findings.sections)
    return findings.model_copy(update={"sections": sections})
