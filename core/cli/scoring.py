"""`lightkeeper score`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from core.cli.progress import progress_bar

if TYPE_CHECKING:
    from core.store import Store


def score(
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Try again where a model failed.")
    ] = False,
) -> None:
    """Score all that is pending, then exit."""
    from core.logs import configure_logging
    from core.scoring.rescoring import queue_failed
    from core.store import Store

    configure_logging()
    with Store.open() as store:
        if retry_failed:
            queue_failed(store)
        if not score_with_progress(store):
            raise typer.Exit(1)


def score_with_progress(store: "Store") -> bool:
    """Returns whether every message could be scored."""
    from core.scoring.active import shipped_models
    from core.scoring.pending import score_pending

    with progress_bar() as bar:
        loading = bar.add_task("Loading the models (the first use builds them)", total=None)
        models = shipped_models()
        bar.remove_task(loading)
        scoring = bar.add_task("Scoring", total=None)
        started = time.monotonic()
        tally = score_pending(
            store, models, lambda done, total: bar.update(scoring, completed=done, total=total)
        )
    seconds = time.monotonic() - started
    if tally.scored:
        noun = "message" if tally.scored == 1 else "messages"
        typer.echo(f"Scored {tally.scored:,} {noun} in {seconds:,.1f} s.")
    elif not tally.failed:
        typer.echo("Nothing was waiting to be scored.")
    if tally.failed:
        typer.echo(
            f"A model failed on {tally.failed:,} of the messages. They are marked unread, for a "
            "person to read; `lightkeeper score --retry-failed` tries them again.",
            err=True,
        )
    return not tally.failed
