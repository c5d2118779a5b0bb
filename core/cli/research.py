"""`lightkeeper research`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from core.cli.progress import progress_bar

research = typer.Typer(
    help="Run an analysis, and write its tables and report.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folder = Annotated[
    Path, typer.Option("--output", "-o", help="The folder for the CSV files and report.html.")
]
Seed = Annotated[int, typer.Option(help="The same seed and data give the same results.")]


def run_and_save(name: str, parameters: Mapping[str, Any], folder: Path) -> None:
    from core.accounts.actors import COMMAND_LINE
    from core.research.files import REPORT, prepare_folder, save_files
    from core.research.runs import download_files, get_findings, run_now
    from core.store import Store

    def advance(step: str, fraction: float) -> None:
        bar.update(task, description=step, completed=fraction)

    with Store.open() as store, progress_bar() as bar:
        prepare_folder(folder)
        task = bar.add_task("Starting", total=1)
        run_id = run_now(store, COMMAND_LINE, name, parameters, advance)
        findings = get_findings(store, COMMAND_LINE, name, run_id)
        files = download_files(store, COMMAND_LINE, name, run_id)
    save_files(files, folder)
    for label, value, note in findings.headlines:
        typer.echo(f"{label}: {value}" + (f" ({note})" if note else ""))
    for note in findings.notes:
        typer.echo(note)
    typer.echo(f"Wrote {folder / REPORT} and {len(files) - 1} CSV files.", err=True)
