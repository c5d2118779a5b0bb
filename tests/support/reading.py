"""Reading small files of a test's own making, and looking at what the store then holds."""

import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import select

from core.message import Message
from core.sources.files import read_file
from core.sources.options import ReadOptions
from core.sources.outcomes import DetectedFormat, ReadProblem, Skipped
from db.tables.forum import MessageRow, OtherWordingRow, PersonRow, TextRow


@dataclass
class Reading:
    outcomes: list

    def _of(self, kind):
        return [outcome for outcome in self.outcomes if isinstance(outcome, kind)]

    @property
    def problems(self):
        return [(problem.line, problem.cause) for problem in self._of(ReadProblem)]

    @property
    def skipped(self):
        return [skipped.reason for skipped in self._of(Skipped)]

    @property
    def layout(self):
        return self._of(DetectedFormat)[-1]

    @property
    def kept(self):
        return [replace(message, line=None) for message in self._of(Message)]

    @property
    def messages(self):
        """All of them, in a file with no problem."""
        assert self.problems == []
        return self.kept

    def fields(self, *names):
        return [tuple(getattr(message, name) for name in names) for message in self.messages]


def read(path, content=None, **options):
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Reading(list(read_file(path, ReadOptions(**options))))


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def stored(store):
    """Each message, with its author and words, by its id at the source."""
    query = (
        select(MessageRow.__table__, PersonRow.name.label("author"), TextRow.title, TextRow.body)
        .join_from(MessageRow, PersonRow)
        .outerjoin(TextRow)
    )
    with store.read() as session:
        return {row.external_id: row for row in session.execute(query)}


def bodies(store):
    return {external_id: row.body for external_id, row in stored(store).items()}


def other_wordings(store):
    """The words that await the scorer, though they are no message's present ones."""
    with store.read() as session:
        return session.scalars(select(OtherWordingRow.body)).all()
