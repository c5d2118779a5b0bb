"""`lightkeeper backup` and `lightkeeper restore`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from core.cli.progress import showing_steps
from core.errors import InvalidInputError


def backup(
    place: Annotated[
        str, typer.Argument(metavar="PATH", help="A new file, or a folder for a dated one.")
    ],
    keep: Annotated[
        int | None, typer.Option(min=1, help="Leave only this many of its backups in the folder.")
    ] = None,
) -> None:
    """Write the whole store to one file, even while it is served."""
    from core.backup.making import back_up
    from core.settings.environment import Environment
    from core.sources.summary import counted

    path = Path(place).expanduser()
    if place.endswith(os.sep) and not path.is_dir():  # it may be a disk that is not mounted
        raise InvalidInputError(f"There is no folder {path}. Create it first.")
    with showing_steps() as progress:
        made = back_up(Environment().store_url, path, keep, progress)
    typer.echo(
        f"Backed up to {made.path} ({made.size / 1e6:,.1f} MB). It holds members' words and the "
        "store's secrets, unencrypted."
    )
    if made.removed:
        typer.echo(f"Removed {counted(made.removed, 'older backup')}.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `lightkeeper backup` wrote.")],
    erasures_from: Annotated[
        Path | None,
        typer.Option(help="A store's file or a later backup, kept elsewhere, with more erasures."),
    ] = None,
    rehearsal: Annotated[
        bool, typer.Option("--rehearsal", help="Leave out the alert channels, to page nobody.")
    ] = False,
) -> None:
    """Make a new store from a backup, on either database."""
    from core.backup.restoring import restore_backup
    from core.search.indexing import index_for_a_while, scrub_index
    from core.settings.environment import Environment
    from core.sources.summary import counted
    from core.store import Store

    url = Environment().store_url
    with showing_steps() as progress:
        restored = restore_backup(
            file, url, erasures_from=erasures_from, rehearsal=rehearsal, progress=progress
        )
    typer.echo(
        f"Restored {counted(restored.messages, 'message')}, as of "
        f"{restored.made_at:%Y-%m-%d %H:%M} UTC. Passwords, roles and tokens are as they were then."
    )
    typer.echo(
        f"Erased again: {counted(restored.erased_again, 'member')}. That is everyone whom this "
        "machine, or the backup's folder, knows to have been erased since."
    )
    if restored.is_stale:
        typer.echo("Everyone signs in afresh, and unused invitations have ended.")
    if restored.dropped_alerts:
        typer.echo(f"Left unsent, as out of date: {counted(restored.dropped_alerts, 'alert')}.")
    if restored.urgent_cases:
        typer.echo(f"Open in red or crisis: {counted(restored.urgent_cases, 'case')}. Look now.")
    if rehearsal:
        typer.echo("This store has no alert channels.")
    with showing_steps() as progress, Store.open(url) as store:
        progress("Indexing for search, which `lightkeeper serve` can also finish", None)
        if restored.erased_again:
            scrub_index(store)
        index_for_a_while(store, pause=0)
