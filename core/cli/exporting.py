"""`lightkeeper export`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from core.cli.progress import progress_bar

export = typer.Typer(
    help="Write what the store holds to a file.", no_args_is_help=True, rich_markup_mode=None
)


def _day_option(text: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="DAY", help=text)


@export.command()
def messages(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The CSV file, or - for standard output.")
    ],
    identified: Annotated[
        bool, typer.Option("--identified", help="Real ids, names and times, and the text.")
    ] = False,
    label: Annotated[
        list[str] | None, typer.Option(help="Only this triage label. Repeatable.")
    ] = None,
    community: Annotated[
        list[str] | None, typer.Option(help="Only this community. Repeatable.")
    ] = None,
    since: Annotated[datetime | None, _day_option("Only this UTC day and later.")] = None,
    until: Annotated[datetime | None, _day_option("Only this UTC day and earlier.")] = None,
) -> None:
    """One row a message, scored or not."""
    from core.accounts.actors import COMMAND_LINE
    from core.export.files import save
    from core.export.messages import export_messages
    from core.store import Store
    from core.threads.filters import Filters

    filters = Filters(
        labels=tuple(name.strip().lower() for names in label or () for name in names.split(",")),
        communities=tuple(community or ()),
        since=since.date() if since else None,
        until=until.date() if until else None,
    )
    written = 0

    def advance(rows: int, share: float) -> None:
        nonlocal written
        written = rows
        bar.update(task, completed=share)

    with Store.open() as store, progress_bar() as bar:
        task = bar.add_task("Exporting", total=1)
        pieces = export_messages(store, COMMAND_LINE, filters, identified, advance)
        if str(output) == "-":
            sys.stdout.buffer.writelines(pieces)
        else:
            save(pieces, output)
    typer.echo(f"Exported {written:,} {'row' if written == 1 else 'rows'}.", err=True)
