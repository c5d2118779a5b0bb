"""The programs that the export benchmarks time: `library|plain FILE TABLE True|False`."""

import csv
import sys
from pathlib import Path

from core.accounts.access import COMMAND_LINE
from core.reporting.export.columns import TABLES
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.reporting.files import save
from core.store import Store
from db.threads.filters import Filters, Selection


def library(store: Store, file: Path, table: str, identified: bool) -> None:
    save(export_table(store, COMMAND_LINE, ExportRequest(table, identified=identified)), file)


def plain(store: Store, file: Path, table: str, with_text: bool) -> None:
    with store.read() as session, file.open("w", encoding="utf-8", newline="") as text:
        query = TABLES[table].plan(session, Selection(Filters()), with_text).rows
        rows = session.connection().execute(query.execution_options(yield_per=500))
        csv.writer(text).writerows(rows)


if __name__ == "__main__":
    name, path, table_name, more = sys.argv[1:]
    with Store.open() as opened:
        {"library": library, "plain": plain}[name](opened, Path(path), table_name, more == "True")
