"""An operator's commands: `backup`, `restore`, `doctor`, `erase` and `recover`."""

import os
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from core.cli.progress import showing_steps
from core.errors import ConflictError, InvalidInputError

_COLOURS = {"ok": "green", "skipped": None, "warning": "yellow", "FAILED": "red"}


def backup(
    place: Annotated[
        str, typer.Argument(metavar="PATH", help="A new file, or a folder for a dated one.")
    ],
    keep: Annotated[
        int | None, typer.Option(min=1, help="Leave only this many of its backups in the folder.")
    ] = None,
) -> None:
    """Write the whole store to one file, even while it is served."""
    from core.phrasing import counted
    from core.service.backup import back_up
    from core.settings import Environment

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
    from core.phrasing import counted
    from core.service.backup import restore_backup
    from core.settings import Environment
    from core.store import Store
    from core.threads.search_index import index_for_a_while, scrub_index

    environment = Environment()
    with showing_steps() as progress:
        restored = restore_backup(
            file,
            environment.store_url,
            environment.home,
            erasures_from=erasures_from,
            rehearsal=rehearsal,
            progress=progress,
        )
    typer.echo(
        f"Restored {counted(restored.messages, 'message')}, as of "
        f"{restored.made_at:%Y-%m-%d %H:%M} UTC."
    )
    typer.echo(
        "Passwords, roles and tokens are as they were then: an account that was disabled since, or "
        "a token that was revoked, works again. Repeat those changes."
    )
    typer.echo(
        f"Erased again: {counted(restored.erased_again, 'member')}. That is everyone whom this "
        "machine, or the backup's folder, knows to have been erased since."
    )
    if restored.is_stale:
        typer.echo("Everyone signs in afresh, and unused invitations have ended.")
    if restored.dropped_alerts:
        typer.echo(
            f"Left unsent, as out of date: {counted(restored.dropped_alerts, 'alert')}. "
            "Urgent cases that are still open will alert again once they are overdue."
        )
    if restored.urgent_cases:
        typer.echo(f"Open in red or crisis: {counted(restored.urgent_cases, 'case')}. Look now.")
    if rehearsal:
        typer.echo("This store has no alert channels.")
    with showing_steps() as progress, Store.open(environment=environment) as store:
        progress("Indexing for search, which `lightkeeper serve` can also finish", None)
        if restored.erased_again:
            scrub_index(store)
        index_for_a_while(store, pause=0)


def doctor(
    quick: Annotated[
        bool, typer.Option("--quick", help="Skip reading the whole store for damage.")
    ] = False,
) -> None:
    """Check this installation, and say what to mend."""
    from core.phrasing import counted
    from core.service.doctor import examine

    def show(mark: str, name: str, *lines: str) -> None:
        marks[mark] += 1
        head = f"{typer.style(f'{mark:<8}', fg=_COLOURS[mark])}{name:<15}"
        typer.echo((head + f"\n{'':<23}".join(lines)).rstrip())

    marks: Counter[str] = Counter()
    with showing_steps() as progress:
        results = list(examine(quick=quick, progress=progress))
    for name, problems in results:
        if not problems:
            show("skipped" if problems is None else "ok", name)
        for sentence, remedy, is_failure in problems or []:
            show("FAILED" if is_failure else "warning", name, sentence, remedy)
    typer.echo(f"\n{counted(marks['FAILED'], 'failure')}, {counted(marks['warning'], 'warning')}.")
    if marks["FAILED"]:
        raise typer.Exit(1)


def erase(
    author: Annotated[str, typer.Option(help="The person's name on the forum.")],
    source: Annotated[
        str | None, typer.Option(help="Their forum, if several have someone of that name.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would go and what would stay.")
    ] = False,
    doubtful_too: Annotated[
        bool, typer.Option("--doubtful-too", help="Also change what may be about someone else.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask, even with an urgent case or a hold.")
    ] = False,
    override_extension: Annotated[
        bool,
        typer.Option("--override-extension", help="With --yes: even if an admin extended a hold."),
    ] = False,
) -> None:
    """Remove a person's words, name and notes for good."""
    from core.accounts.access import COMMAND_LINE
    from core.ingest.forgetting.erasure import erase_author, plan_erasure
    from core.phrasing import counted
    from core.store import Store

    with Store.open() as store:
        plan = plan_erasure(store, COMMAND_LINE, author, source, doubtful_too=doubtful_too)
        # Places and not passages, since what a command prints may end in a log.
        for heading, lines in (
            ("What will go", plan.goes),
            ("Only their part goes from", [change.place for change in plan.changes]),
            ("What will stay", plan.stays),
            ("Left for you to read, or for --doubtful-too", [each.place for each in plan.doubts]),
        ):
            if lines:
                typer.echo("\n  ".join([f"{heading}:", *lines]))
        if plan.warning:
            typer.echo(plan.warning, err=True)
        if dry_run:
            return
        if yes and not override_extension and any(hold.extended_until for hold in plan.holds):
            raise ConflictError(
                "Nothing was erased, since an admin has extended a hold. Ask them, then add "
                "--override-extension."
            )
        if not yes and not _agrees(must_answer=bool(plan.warning)):
            raise ConflictError("Nothing was erased. --yes answers for a script.")
        erased = erase_author(
            store,
            COMMAND_LINE,
            author,
            plan.source,
            despite_urgent_case=yes or bool(plan.urgent_cases),
            despite_holds=plan.holds,
            doubtful_too=doubtful_too,
        )
    typer.echo(f"Erased {counted(erased, 'message')}, with the person's name and notes.")


def recover(
    username: Annotated[str, typer.Argument(help="The admin's username.")],
    make_admin: Annotated[
        bool, typer.Option("--make-admin", help="Create the account, or promote it, if need be.")
    ] = False,
) -> None:
    """Print a link that lets a locked-out admin choose a new password."""
    from core.accounts.access import COMMAND_LINE
    from core.accounts.people import recover_admin
    from core.store import Store

    with Store.open() as store:
        base_url = store.environment.dashboard_url
        link = recover_admin(store, COMMAND_LINE, username, base_url, make_admin)
    typer.echo(f"Open this link within a day. It works once.\n{link}")
    if store.environment.public_url is None:
        typer.echo("If the dashboard has another address or port, put that in the link.")


def _agrees(*, must_answer: bool) -> bool:
    typer.echo("Erase? This cannot be undone. [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    is_unattended = not answer and not sys.stdin.isatty()
    return answer.strip().lower() in ("y", "yes") or (is_unattended and not must_answer)
