"""`lightkeeper report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    month: Annotated[str, typer.Option(metavar="YYYY-MM", help="Such as 2026-03.")],
    timezone: Annotated[str, typer.Option(help="Whose midnight begins the month.")] = "UTC",
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The folder for report.html and the CSV files.",
            show_default="report-YYYY-MM",
        ),
    ] = None,
) -> None:
    """Write a month's figures, with small counts hidden."""
    from core.accounts.actors import COMMAND_LINE
    from core.reports.monthly import monthly_report, report_files
    from core.research.files import REPORT, save_files
    from core.store import Store

    with Store.open() as store:
        made = monthly_report(store, COMMAND_LINE, month, timezone)
        files = report_files(store, COMMAND_LINE, month, timezone)
    folder = output or Path(f"report-{month.strip()}")
    save_files(files, folder)
    typer.echo(made.title)
    for name, value, *_ in (*made.facts, *made.findings.headlines):
        typer.echo(f"{name}: {value}")
    for note in made.findings.notes:
        typer.echo(note)
    typer.echo(f"Wrote {folder / REPORT} and {len(files) - 1} CSV files.", err=True)
