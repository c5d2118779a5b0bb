"""`lightkeeper recover`."""

from typing import Annotated

import typer


def recover(
    username: Annotated[str, typer.Argument(help="The admin's username.")],
    make_admin: Annotated[
        bool, typer.Option("--make-admin", help="Create the account, or promote it, if need be.")
    ] = False,
) -> None:
    """Print a link that lets a locked-out admin choose a new password."""
    from core.accounts.actors import COMMAND_LINE
    from core.accounts.people import recover_admin
    from core.settings.environment import Environment
    from core.store import Store

    public_url = Environment().public_url
    with Store.open() as store:
        base_url = public_url or "http://127.0.0.1:8501"
        link = recover_admin(store, COMMAND_LINE, username, base_url, make_admin)
    typer.echo(f"Open this link within a day. It works once.\n{link}")
    if public_url is None:
        typer.echo("If the dashboard has another address or port, put that in the link.")
