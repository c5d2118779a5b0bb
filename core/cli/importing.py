"""`lightkeeper import`, `imports` and `take-back`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.cli import reading
from core.cli.progress import progress_bar
from core.cli.reading import echo
from core.errors import ConflictError, InvalidInputError, UnavailableError
from core.sources.options import DEFAULT_SOURCE, ReadOptions

if TYPE_CHECKING:
    from core.sources.importing import ImportReport
    from core.sources.taking_back import PastImport, TakeBackEffects

_DAY = ["%Y-%m-%d"]


def import_(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Files or folders.")
    ] = None,
    source: Annotated[
        str, typer.Option(help="The forum that these come from. Ids and names are its own.")
    ] = DEFAULT_SOURCE,
    queue: Annotated[
        bool, typer.Option("--queue", help="Open cases for old messages too.")
    ] = False,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Do not read them as this source's earlier files were.")
    ] = False,
    column_map: reading.ColumnMap = None,
    no_header: reading.NoHeader = False,
    encoding: reading.Encoding = None,
    date_order: reading.OrderOfDates = None,
    timezone: reading.TimeZone = None,
    markup: reading.TextMarkup = None,
    labels: Annotated[
        bool, typer.Option("--labels", help="Take a label column as people's decisions.")
    ] = False,
    ignore: reading.Ignored = None,
    private: Annotated[
        bool, typer.Option("--private", help="Take private messages and restricted categories.")
    ] = False,
    community: Annotated[
        list[str] | None, typer.Option(help="Keep only this community. Repeatable.")
    ] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=_DAY, metavar="DAY", help="Keep this day and later.")
    ] = None,
    until: Annotated[
        datetime | None,
        typer.Option(formats=_DAY, metavar="DAY", help="Keep this day and earlier."),
    ] = None,
    database: Annotated[
        str | None, typer.Option(metavar="URL", help="Read the forum's own database, not files.")
    ] = None,
    query: Annotated[
        str | None, typer.Option(metavar="SELECT", help="What to read from --database.")
    ] = None,
) -> None:
    """Read files into the store, creating it if need be."""
    from dataclasses import replace
    from zoneinfo import ZoneInfo

    options = reading.read_options(
        column_map, no_header, encoding, date_order, timezone, markup, ignore
    )
    zone = ZoneInfo(options.timezone or "UTC")
    options = replace(
        options,
        labels=labels,
        private=private,
        communities=tuple(name for names in community or () for name in names.split(",")),
        since=since and since.replace(tzinfo=zone),
        before=until and until.replace(tzinfo=zone) + timedelta(days=1),
    )
    if files and not (database or query):
        report = _import_files(files, options, source, queue, afresh)
    elif database and query and not files:
        report = _import_query(database, query, options, source, queue)
    else:
        raise InvalidInputError("Name files or folders to import, or else --database and --query.")
    _print(report)
    if report.problem_count:
        raise typer.Exit(1)


def imports() -> None:
    """List the latest imports, by the numbers that take-back needs."""
    from core.accounts.access import COMMAND_LINE
    from core.sources.summary import describe_import
    from core.sources.taking_back import list_imports
    from core.store import Store

    with Store.open() as store:
        listed = list_imports(store, COMMAND_LINE, limit=100)
    for past in listed:
        when = f"{past.started_at:%Y-%m-%d %H:%M} UTC"
        state = " (taken back)" if past.taken_back_at else ""
        echo(f"{past.id:>4}  {when}  {past.source}: {describe_import(past)}{state}")
    if not listed:
        echo("There is no import to take back.")


def take_back(
    number: Annotated[int, typer.Argument(help="As `lightkeeper imports` lists it.")],
    with_urgent_cases: Annotated[
        bool,
        typer.Option(
            "--with-urgent-cases",
            help="Remove open red and crisis cases too, if nobody has worked on them.",
        ),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove the messages that an import brought. It shows what will go, and asks first."""
    from core.accounts.access import COMMAND_LINE
    from core.sources import summary, taking_back
    from core.store import Store

    with Store.open() as store:
        past, effects = taking_back.preview_take_back(store, COMMAND_LINE, number)
        urgent = effects.urgent_unattended if with_urgent_cases else set()
        if urgent:
            _, effects = taking_back.preview_take_back(
                store, COMMAND_LINE, number, urgent_cases=urgent
            )
        if not yes:
            echo(f"Import {number} into {past.source}: {summary.describe_import(past)}.")
            _print_effects(past, effects, "Will go:", "Will stay:")
            typer.echo("Take it back? [y/N] ", nl=False, err=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise ConflictError("Nothing was taken back. --yes answers for a script.")
        with progress_bar() as bar:
            task = bar.add_task("Taking back", total=None)
            _, effects = taking_back.take_back(
                store,
                COMMAND_LINE,
                number,
                urgent_cases=urgent,
                on_progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
    _print_effects(past, effects, "Removed:", "Kept:")


def _print_effects(
    past: "PastImport", effects: "TakeBackEffects", going: str, staying: str
) -> None:
    from core.sources import summary

    parts = {
        going: summary.describe_going(effects),
        staying: summary.describe_staying(past, effects),
    }
    for heading, lines in parts.items():
        for line in [heading, *(f"  {line}" for line in lines)] if lines else ():
            echo(line)
    if unattended := len(effects.urgent_unattended - effects.urgent_going):
        echo(f"--with-urgent-cases removes {unattended:,} of the urgent cases too.")


def _import_files(
    files: list[Path], options: ReadOptions, source: str, queue: bool, afresh: bool
) -> "ImportReport":
    from core.accounts.access import COMMAND_LINE
    from core.sources.importing import import_files
    from core.store import Store

    with Store.open() as store, progress_bar() as bar, _resumable():
        task = bar.add_task("Importing", total=None)
        return import_files(
            store,
            COMMAND_LINE,
            files,
            options,
            source=source,
            queue=queue,
            afresh=afresh,
            on_progress=lambda done, total: bar.update(task, completed=done, total=total),
        )


def _import_query(
    database: str, query: str, options: ReadOptions, source: str, queue: bool
) -> "ImportReport":
    from core.accounts.access import COMMAND_LINE
    from core.sources.live.database import import_query
    from core.store import Store

    with Store.open() as store, progress_bar() as bar, _resumable():
        bar.add_task("Importing", total=None)
        return import_query(
            store, COMMAND_LINE, database, query, options, source=source, queue=queue
        )


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        raise UnavailableError(
            f"{error} What was stored is kept, and the same command brings in the rest."
        ) from None


def _print(report: "ImportReport") -> None:
    from core.sources import summary

    unlisted = report.problem_count - len(report.problems)
    for line in (*report.problems, *([f"... and {unlisted:,} more."] if unlisted else ())):
        echo(line, error=True)
    for line in (
        *summary.describe_formats(report),
        *summary.describe_result(report),
        *summary.describe_age(report, "import again with --queue"),
    ):
        echo(line)
    for line in (warnings := summary.describe_warnings(report)):
        echo(f"Warning: {line}")
    if warnings and report.import_id:
        echo(
            "To correct it, import it again with those options. "
            f"To remove it: lightkeeper take-back {report.import_id}"
        )
    if report.stored.new or report.stored.edited:
        echo("Next: `lightkeeper score`, or `lightkeeper serve`, which scores as it runs.")
