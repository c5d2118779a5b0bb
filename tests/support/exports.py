"""The export, as rows to compare."""

import csv
import io

from core.accounts.access import COMMAND_LINE
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from db.threads.filters import Filters


def exported(store, identified=True, actor=COMMAND_LINE, **filters):
    return rows_of(store, ExportRequest(filters=Filters(**filters), identified=identified), actor)


def rows_of(store, request, actor=COMMAND_LINE):
    text = b"".join(export_table(store, actor, request)).decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))


def column(store, name):
    """One column, by message id, in the export's order."""
    return {row["id"]: row[name] for row in exported(store)}
