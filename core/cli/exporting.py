"""`lightkeeper export`, `report` and `record`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.cli.progress import progress_bar

if TYPE_CHECKING:
    from core.reporting.export.request import ExportRequest

export = typer.Typer(
    help="Write what the store holds to a file.", no_args_is_help=True, rich_markup_mode=None
)

_TABLES = {
    "messages": "One row a message, scored or not.",
    "threads": "One row a thread.",
    "cases": "One row a case.",
    "decisions": "One row for each label that a person gave.",
    "daily": "Counts for each day and community.",
    "tags": "One row for each tag on a message.",
    "codings": "One row for each blind label in a sample.",
}


def _day_option(text: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="DAY", help=text)


def export_command(
    context: typer.Context,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .csv or .parquet file, or - for standard output."),
    ],
    format_: Annotated[
        str | None, typer.Option("--format", help="csv or parquet.", show_default="by the name")
    ] = None,
    study: Annotated[str, typer.Option(help="Pseudonyms match only within one study.")] = "default",
    text: Annotated[
        bool, typer.Option("--text", help="Add the text, with names and contacts masked.")
    ] = False,
    identified: Annotated[
        bool, typer.Option("--identified", help="Real ids, names and times, and the text.")
    ] = False,
    excel: Annotated[
        bool, typer.Option("--excel", help="Mark the CSV as UTF-8, which Excel needs for accents.")
    ] = False,
    label: Annotated[
        list[str] | None, typer.Option(help="Only this triage label. Repeatable.")
    ] = None,
    community: Annotated[
        list[str] | None, typer.Option(help="Only this community. Repeatable.")
    ] = None,
    since: Annotated[datetime | None, _day_option("Only this UTC day and later.")] = None,
    until: Annotated[datetime | None, _day_option("Only this UTC day and earlier.")] = None,
    shift: Annotated[
        str, typer.Option(help="Only threads whose author's tone: fell, steady, rose or silent.")
    ] = "",
    replies: Annotated[
        str, typer.Option(help="Only threads with such replies: high, middle, low, harmful, none.")
    ] = "",
    outcome: Annotated[str, typer.Option(help="Only threads with a case that ended so.")] = "",
    tag: Annotated[str, typer.Option(help="Only what has this tag.")] = "",
    search: Annotated[str, typer.Option(help="Only what matches this search.")] = "",
) -> None:
    from core.reporting.export.request import ExportRequest
    from db.threads.filters import Filters

    labels = tuple(name.strip().lower() for names in label or () for name in names.split(","))
    filters = Filters(
        labels=labels,
        unlabelled="unread" in labels,  # which is what the file calls them
        communities=tuple(community or ()),
        since=since.date() if since else None,
        until=until.date() if until else None,
        shift=shift.lower(),
        replies=replies.lower(),
        outcome=outcome,
        tag=tag.lower(),
        search=search,
    )
    format_ = format_ or ("parquet" if output.suffix.lower() in (".parquet", ".pq") else "csv")
    table = str(context.info_name)
    _write(ExportRequest(table, filters, format_.lower(), study, text, identified, excel), output)


for _table, _help in _TABLES.items():
    export.command(_table, help=_help)(export_command)


def _write(request: "ExportRequest", output: Path) -> None:
    from core.accounts.access import COMMAND_LINE
    from core.reporting.export.dictionary import data_dictionary
    from core.reporting.export.exporting import export_table
    from core.reporting.files import save
    from core.store import Store
    from core.threads.name_finding import count_unread_for_names, find_all_names
    from core.threads.search_index import index_all

    written = 0

    def advance(rows: int, share: float) -> None:
        nonlocal written
        written = rows
        bar.update(task, description="Exporting", completed=share, total=1)

    with Store.open() as store, progress_bar() as bar:
        task = bar.add_task("Preparing", total=None)
        if request.is_masked and (unread := count_unread_for_names(store, COMMAND_LINE)):
            bar.update(task, description="Finding names", total=unread)
            find_all_names(store, lambda read: bar.advance(task, read))
        if request.filters.search:  # first, so that the audit knows whose words match
            index_all(store)
        pieces = export_table(store, COMMAND_LINE, request, advance)
        if str(output) == "-":
            sys.stdout.buffer.writelines(pieces)
        else:
            save(pieces, output)
            if output.is_file() and output.absolute().parts[1] not in ("dev", "proc"):
                beside = output.with_name(f"{output.name}.dictionary.md")
                save([data_dictionary(store, COMMAND_LINE, request)], beside)
    typer.echo(f"Exported {written:,} {'row' if written == 1 else 'rows'}.", err=True)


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
    from core.accounts.access import COMMAND_LINE
    from core.reporting.files import REPORT, save_files
    from core.reporting.monthly import monthly_report, report_files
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


def record(
    author: Annotated[str, typer.Option(help="The member's name on the forum.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    source: Annotated[
        str | None, typer.Option(help="Their forum, if several have someone of that name.")
    ] = None,
    timezone: Annotated[str, typer.Option(help="In which the times are given.")] = "UTC",
    since: Annotated[datetime | None, _day_option("Only this day and later.")] = None,
    until: Annotated[datetime | None, _day_option("Only this day and earlier.")] = None,
) -> None:
    """Write one member's incident record, to be read or printed in a browser."""
    from core.accounts.access import COMMAND_LINE
    from core.accounts.member_names import members_named, on_forum
    from core.errors import InvalidInputError
    from core.reporting.files import save
    from core.reporting.incident_record import make_record
    from core.store import Store
    from core.typed_input import zone_named

    if output.suffix.lower() == ".pdf":
        raise InvalidInputError("The record is HTML. Name an .html file, and print that to PDF.")
    zone, days = zone_named(timezone), [day.date() if day else None for day in (since, until)]
    with Store.open() as store:
        person_id = on_forum(members_named(store, COMMAND_LINE, author), source)
        content = make_record(store, COMMAND_LINE, person_id, zone, *days)
    if str(output) == "-":
        sys.stdout.buffer.write(content)
    else:
        save([content], output)
        typer.echo(f"Wrote {output}. It holds members' names and words.", err=True)
