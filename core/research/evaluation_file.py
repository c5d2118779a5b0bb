"""Reading a team's own labelled file.

It is imported into a store that lasts only for the reading, so that its threads are laid out just
as the scorer would find them.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from classifiers.data.examples import Example
from classifiers.data.folder import thread_examples
from classifiers.labels import REPLY_LABELS
from core.accounts.access import COMMAND_LINE
from core.ingest.forgetting.copies import scratch_folder
from core.message import Message
from core.settings import Environment
from core.sources.files import ImportFiles
from core.sources.importing import ImportReport, ImportRun
from core.sources.options import DEFAULT_SOURCE, ReadOptions
from core.sources.outcomes import ReadOutcome, ReadProblem
from core.store import Store
from db.engine import sqlite_file, sqlite_url
from db.research import LabelledMessage, all_messages

NO_TRIAGE_LABELS = (
    "no message with words has a triage label. Put crisis, red, amber or green in a column "
    "named label, or name the column with --map label=COLUMN"
)


def read_labelled(
    path: Path,
    options: ReadOptions,
    environment: Environment,
    reply_column: str | None = None,
    name: str | None = None,
) -> tuple[list[Example], ImportReport]:
    """The file's messages, and what became of its rows. Problems call it by `name`, if given."""
    with scratch_store(environment) as store:
        report = import_labelled(store, path, options, reply_column, name)
        with store.read() as session:
            threads = groupby(all_messages(session), lambda row: row.thread)
            return [each for _, rows in threads for each in _examples([*rows])], report


@contextmanager
def scratch_store(environment: Environment) -> Iterator[Store]:
    with (
        scratch_folder(environment) as folder,
        Store.open(sqlite_url(folder / "evaluation.db"), environment) as store,
    ):
        yield store


def keep_scratch_store(store: Store) -> None:
    """Call during long work, or the sweep takes its folder for an abandoned one."""
    if file := sqlite_file(store.url):
        os.utime(file.parent)


def import_labelled(
    store: Store,
    path: Path,
    options: ReadOptions,
    reply_column: str | None,
    name: str | None = None,
) -> ImportReport:
    # A message has no field for a reply's label, so that travels in the role, which no model reads.
    role = {"author_role": reply_column} if reply_column else {}
    files = ImportFiles([path], replace(options, labels=True, columns={**options.columns, **role}))
    run = ImportRun(store, COMMAND_LINE, DEFAULT_SOURCE, queue=False)
    for file in files.paths:
        run.take(name or str(file), _with_reply_labels(files.read(file), reply_column))
    return run.finish()


def _with_reply_labels(
    outcomes: Iterable[ReadOutcome], column: str | None
) -> Iterator[ReadOutcome]:
    for outcome in outcomes:
        if isinstance(outcome, Message):
            label = (outcome.author_role or "").lower() if column else ""
            if label and label not in REPLY_LABELS:
                outcome = ReadProblem(
                    outcome.line, f"{column} is not one of {', '.join(REPLY_LABELS)}"
                )
            else:
                outcome = replace(outcome, author_role=label or None)
        elif isinstance(outcome, ReadProblem) and column:
            outcome = replace(outcome, cause=outcome.cause.replace("author_role", "reply labels"))
        yield outcome


def _examples(thread: list[LabelledMessage]) -> Iterator[Example]:
    first = thread[0]
    rows = [
        {
            "id": str(row.id),
            "thread_id": str(first.id) if first.opens else "",
            "parent_id": str(row.parent_id),
            "author": f"person {row.person_id}",
            "community": row.community or "",
            "title": row.title,
            "body": row.body,
        }
        for row in thread
    ]
    labels = {str(row.id): {"triage": row.triage_human, "reply": row.author_role} for row in thread}
    for example in thread_examples(rows, first.community or "no community", labels):
        row = thread[example.record.position]
        yield replace(example, id=row.external_id, thread=first.thread, written_at=row.created_at)
