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
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would go and what would stay.")
    ] = False,
    doubtful_too: Annotated[
        bool, typer.Option("--doubtful-too", help="Also change what may be about someone else.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask, even with an open red or crisis case.")
    ] = False,
) -> None:
    """Remove a person's words, name and notes for good."""
    from core.accounts.actors import COMMAND_LINE
    from core.forgetting.erasure import erase_author, plan_erasure
    from core.sources.summary import counted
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
        if not yes and not _agrees(must_answer=bool(plan.warning)):
            raise ConflictError("Nothing was erased. --yes answers for a script.")
        erased = erase_author(
            store,
            COMMAND_LINE,
            author,
            plan.source,
            despite_urgent_case=yes or bool(plan.warning),
            doubtful_too=doubtful_too,
        )
    typer.echo(f"Erased {counted(erased, 'message')}, with the person's name and notes.")


def _agrees(*, must_answer: bool) -> bool:
    typer.echo("Erase? This cannot be undone. [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    is_unattended = not answer and not sys.stdin.isatty()
    return answer.strip().lower() in ("y", "yes") or (is_unattended and not must_answer)
