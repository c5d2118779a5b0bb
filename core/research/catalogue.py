"""The list of analyses."""

from pkgutil import resolve_name

from core.errors import NotFoundError
from core.research.analysis import Analysis

ANALYSES: dict[str, str] = {
    "tone": "core.research.tone.definition:ANALYSIS",
    "helps": "core.research.helps.definition:ANALYSIS",
    "cohorts": "core.research.cohorts.definition:ANALYSIS",
    "x2vec": "core.research.x2vec.definition:ANALYSIS",
}


def find_analysis(name: str) -> Analysis:
    if name not in ANALYSES:
        raise NotFoundError(f"There is no such analysis. Choose from {', '.join(ANALYSES)}.")
    analysis: Analysis = resolve_name(ANALYSES[name])
    return analysis


def job_kind(name: str) -> str:
    return f"research.{name}"
