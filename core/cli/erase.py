"""`lightkeeper erase`."""

import sys
from typing import Annotated

import typer

from core.errors import ConflictError


def erase(
    author: Annotated[str, typer.Option(help="The person's name on the forum.")],
    source: Annotated[
        str | None, typer.Option(help="Their forum, if several have someone of that name.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Erase even with an open red or crisis case.")
    ] = False,
) -> None:
    """Remove a person's words, name and notes for good."""
    from core.accounts.actors import COMMAND_LINE
    from core.forgetting.erasure import UrgentCaseOpenError, erase_author
    from core.sources.summary import counted
    from core.store import Store

    with Store.open() as store:
        try:
            erased = erase_author(store, COMMAND_LINE, author, source, despite_urgent_case=yes)
        except UrgentCaseOpenError as warning:
            typer.echo(str(warning), err=True)
            typer.echo("Erase anyway? [y/N] ", nl=False, err=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise ConflictError("Nothing was erased. --yes answers for a script.") from None
            erased = erase_author(store, COMMAND_LINE, author, source, despite_urgent_case=True)
    typer.echo(f"Erased {counted(erased, 'message')}, with the person's name and notes.")
