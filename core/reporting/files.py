"""Writing files for people: whole or not at all, and with no text that a spreadsheet would run.

Findings become a CSV for each table, and a report that needs nothing but a browser.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from core.errors import InvalidInputError, NotFoundError
from core.logs import NO_ROOM
from core.reporting.findings import Findings, ResultTable, shown
from db.service.drafts import draft_in

# Spreadsheets skip leading blanks, and some take the full-width signs for the plain ones.
_FORMULA = re.compile(r"[\t\r]|[\s\ufeff]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-([0-9]+([.,][0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
# For Arrow, which finds the texts that are worth asking `inert` about.
MAY_BE_FORMULA = "^[^0-9A-Za-z]"

_SQLITE_MARK = b"SQLite format 3\0"

REPORT = "report.html"
SHARED_ASSETS = files("core.reporting") / "assets"  # the pages load them, and a report holds them

TEMPLATES = Environment(
    loader=PackageLoader("core.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True, slots=True)
class FindingsReport:
    title: str
    lead: Sequence[str]  # what it shows, and what it cannot
    facts: Sequence[tuple[str, str]]  # how it was made
    findings: Findings
    fictional: bool = False


def inert(text: str | None) -> str | None:
    """The text, behind an apostrophe if it would open as a formula."""
    if text and _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def save(pieces: Iterable[bytes], path: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device; a folder fails here
            with path.open("wb") as stream:
                stream.writelines(pieces)
        else:
            _replace(path.resolve(), pieces)
    except OSError as error:
        remedy = " Free some space, then try again." if error.errno in NO_ROOM else ""
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.{remedy}") from None


def file_names(report: FindingsReport) -> list[str]:
    return [REPORT, *(f"{name}.csv" for name in report.findings.tables())]


def make_file(report: FindingsReport, name: str) -> bytes:
    if name not in file_names(report):
        raise NotFoundError("These results have no such file.")
    if name == REPORT:
        return _report_html(report)
    return _table_csv(report.findings.tables()[name.removesuffix(".csv")])


def save_files(contents: Mapping[str, bytes], folder: Path) -> None:
    prepare_folder(folder)
    for name, content in contents.items():
        save([content], folder / name)


def prepare_folder(folder: Path) -> None:
    """Worth calling before long work, so that a wrong path costs no time."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInputError(f"Cannot make the folder {folder}: {error.strerror}.") from None


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    if path.exists():
        with path.open("rb") as old:
            if old.read(len(_SQLITE_MARK)) == _SQLITE_MARK:
                raise InvalidInputError(f"{path} is a database. Name another file to export to.")
    with draft_in(path.parent) as partial:
        with partial.open("wb") as file:
            file.writelines(pieces)
        partial.replace(path)


def _table_csv(table: ResultTable) -> bytes:
    return csv_rows([[column.name for column in table.columns], *table.rows])


def csv_rows(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in rows:
        writer.writerow([inert(cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue().encode()


def _report_html(report: FindingsReport) -> bytes:
    """The same report gives the same bytes."""
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    shared = {path.name: path.read_text("utf-8") for path in SHARED_ASSETS.iterdir()}
    template = TEMPLATES.get_template("report.html")
    return template.render(report=report, plotly=plotly, shared=shared, shown=shown).encode()
