"""A run of each analysis, so that the demo's research pages open on results."""

from core.accounts.actors import SYSTEM
from core.research.catalogue import ANALYSES, find_analysis
from core.research.runs import start_run
from core.store import Store


def queue_analyses(store: Store) -> None:
    for name in ANALYSES:
        start_run(store, SYSTEM, name, find_analysis(name).demo)
