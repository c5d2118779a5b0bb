"""The four analyses on a data frame.

They read a store, so each is lent one of its own, in a private folder that goes when it ends.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from core.accounts.access import COMMAND_LINE
from core.accounts.pseudonyms import load_pseudonyms
from core.library.frames import Columns, as_frame, progress_bar, read_frame, shipped_scoring, warn
from core.message import Message, key_of
from core.reporting.findings import Findings, Headline, Section
from core.research.runs import find_analysis, get_findings, run_now
from core.scoring.scorer import score_pending
from core.settings import Environment
from core.sources.importing import ImportRun
from core.sources.options import DEFAULT_SOURCE
from core.store import Store
from db.engine import sqlite_url
from db.service.drafts import draft_in


@dataclass(frozen=True, repr=False)
class Results:
    """Tables, figures and their captions go by the names of the `research` command's files."""

    headlines: tuple[Headline, ...]
    notes: tuple[str, ...]  # what the analysis cannot show comes first
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Figure]
    captions: dict[str, str]  # also for a part that had too little data, and so has no table

    def __repr__(self) -> str:
        lines = [f"{each.label}: {each.value}" for each in self.headlines]
        contents = [f"tables: {', '.join(self.tables)}", f"figures: {', '.join(self.figures)}"]
        return "\n".join([*lines, *self.notes, *contents])


class Study:
    """A forum's messages, scored once. Each method takes the parameters of its command."""

    def __init__(self, data: object, columns: Columns, progress: bool) -> None:
        outcomes = read_frame(*as_frame(data, columns))
        messages = [each for each in outcomes if isinstance(each, Message)]
        self._progress = progress
        self._database = b""  # held in memory between analyses, so that no file waits about
        with self._lent_file() as file:
            with self._store_in(file) as store:
                self._fill(store, messages)
                self._own_ids = _thread_ids_by_pseudonym(store, messages)
            self._database = file.read_bytes()

    def tone(self, **parameters: Any) -> Results:
        """How authors' tone moves within their threads."""
        return self._analyse("tone", parameters)

    def helps(self, **parameters: Any) -> Results:
        """What sets helpful replies apart, and what follows them."""
        return self._analyse("helps", parameters)

    def cohorts(self, cohorts: Sequence[Mapping[str, Any]], **parameters: Any) -> Results:
        """Compare the language of groups of people. The control is last; {} is everyone else."""
        return self._analyse("cohorts", {"cohorts": cohorts, **parameters})

    def x2vec(self, **parameters: Any) -> Results:
        """Map the communities, and forecast who first writes in one."""
        return self._analyse("x2vec", parameters)

    def _fill(self, store: Store, messages: Sequence[Message]) -> None:
        run = ImportRun(store, COMMAND_LINE, DEFAULT_SOURCE, queue=False)
        run.take("The table", messages)
        report = run.finish()
        warn(report.problems)
        if repeats := report.stored.unchanged + report.stored.edited:
            warn([f"Rows that repeat or edit another row's message, by its id: {repeats:,}."])
        with (
            shipped_scoring() as (rules, _),
            progress_bar("Scoring", len(messages), self._progress) as bar,
        ):
            score_pending(store, rules.models, lambda done, _: bar.update(done - bar.n))

    def _analyse(self, name: str, parameters: Mapping[str, Any]) -> Results:
        def advance(step: str, fraction: float) -> None:
            bar.set_description(step, refresh=False)
            bar.update(round(100 * fraction) - bar.n)

        with (
            self._lent_file() as file,
            self._store_in(file) as store,
            progress_bar("Starting", 100, self._progress) as bar,
        ):
            run_id = run_now(store, COMMAND_LINE, name, parameters, advance)
            findings = get_findings(store, COMMAND_LINE, name, run_id)
        return self._results(findings, find_analysis(name).cannot)

    def _results(self, findings: Findings, cannot: str) -> Results:
        sections = findings.sections
        tables = {
            name: pd.DataFrame(
                [[self._own_ids.get(cell, cell) for cell in row] for row in table.rows],
                columns=[column.name for column in table.columns],
            )
            for name, table in findings.tables().items()
        }
        return Results(
            findings.headlines,
            (cannot, *findings.notes),
            tables,
            {each.name: figure for each in sections if (figure := _figure(each)) is not None},
            {each.name: f"{each.title}. {each.text}".strip() for each in sections},
        )

    @contextmanager
    def _lent_file(self) -> Iterator[Path]:
        with draft_in(Path(tempfile.gettempdir())) as file:
            file.write_bytes(self._database)
            yield file

    def _store_in(self, file: Path) -> Store:
        return Store.open(sqlite_url(file), Environment().changed(home=file.parent))


def _thread_ids_by_pseudonym(store: Store, messages: Sequence[Message]) -> dict[object, str]:
    """The lent store's key is gone with it, so its pseudonyms would lead nowhere."""
    pseudonym = load_pseudonyms(store).thread
    ids = {message.thread_id or key_of(message)[1] for message in messages}
    return {pseudonym(DEFAULT_SOURCE, id_): id_ for id_ in ids}


def _figure(section: Section) -> Figure | None:
    if section.chart is None:
        return None
    traces, layout = section.chart.figure()
    figure = Figure(traces, layout)
    return figure.update_layout(height=section.chart.height + 120, template="plotly_white")
