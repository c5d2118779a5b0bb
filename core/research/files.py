"""Findings as files: a CSV for each table, and a report that needs nothing but a browser."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from core.errors import InvalidInputError, NotFoundError
from core.export.cells import inert
from core.export.files import save
from core.research.findings import Findings, Table, shown

REPORT = "report.html"

_TEMPLATES = Environment(
    loader=PackageLoader("core.research"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    lead: Sequence[str]  # what it shows, and what it cannot
    facts: Sequence[tuple[str, str]]  # how it was made
    findings: Findings
    fictional: bool = False


def file_names(report: Report) -> list[str]:
    return [REPORT, *(f"{name}.csv" for name in report.findings.tables())]


def make_file(report: Report, name: str) -> bytes:
    if name not in file_names(report):
        raise NotFoundError("These results have no such file.")
    if name == REPORT:
        return report_html(report)
    return table_csv(report.findings.tables()[name.removesuffix(".csv")])


def table_csv(table: Table) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in ([column.name for column in table.columns], *table.rows):
        writer.writerow([inert(cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue().encode()


def report_html(report: Report) -> bytes:
    """The same report gives the same bytes."""
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    template = _TEMPLATES.get_template("report.html")
    return template.render(report=report, plotly=plotly, shown=shown).encode()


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
