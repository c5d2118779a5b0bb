"""The export, as rows to compare."""

import csv
import io

from core.accounts.actors import COMMAND_LINE
from core.export.messages import export_messages
from core.threads.filters import Filters


def exported(store, identified=True, actor=COMMAND_LINE, **filters):
    text = b"".join(export_messages(store, actor, Filters(**filters), identified)).decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))


def column(store, name):
    """One column, by message id, in the export's order."""
    return {row["id"]: row[name] for row in exported(store)}
