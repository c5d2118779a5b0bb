"""`lightkeeper score`."""

import signal
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.cli import reading
from core.cli.progress import progress_bar, showing_steps
from core.errors import InvalidInputError
from core.phrasing import counted
from core.sources.options import ReadOptions

if TYPE_CHECKING:
    from core.scoring.scorer import PoolFactory
    from core.store import Store


def score(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Score this table, and open no store.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="For FILE: a .csv, .xlsx or .parquet.")
    ] = None,
    column_map: reading.ColumnMap = None,
    no_header: reading.NoHeader = False,
    encoding: reading.Encoding = None,
    date_order: reading.OrderOfDates = None,
    timezone: reading.TimeZone = None,
    markup: reading.TextMarkup = None,
    ignore: reading.Ignored = None,
    language: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="Accept calm labels in this language. Repeatable."),
    ] = None,
    excel: Annotated[
        bool, typer.Option("--excel", help="Begin a CSV with the mark by which Excel knows UTF-8.")
    ] = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Try again where a model failed.")
    ] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep scoring, as an extra scorer beside `serve`.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask cluster.")
    ] = None,
    trusted_network: Annotated[
        bool, typer.Option("--trusted-network", help="Allow a cluster that has no TLS.")
    ] = False,
) -> None:
    """Score all that is pending, then exit. Or write a FILE again with its scores added."""
    options = reading.read_options(
        column_map, no_header, encoding, date_order, timezone, markup, ignore
    )
    is_for_file = output or language or excel or options != ReadOptions()
    is_for_store = retry_failed or follow or scheduler is not None or trusted_network
    if file is None and not is_for_file:
        _score_store(retry_failed, follow, scheduler, trusted_network)
    elif file is None or output is None:
        raise InvalidInputError("Name the file and the output: lightkeeper score FILE -o OUT.csv")
    elif is_for_store:
        raise InvalidInputError(
            "--retry-failed, --follow and --scheduler are for the store, and cannot score a file."
        )
    else:
        _score_file(file, output, options, language or [], excel)


def _score_file(
    file: Path, output: Path, options: ReadOptions, languages: list[str], excel: bool
) -> None:
    from core.levels import BY_GRAVITY
    from core.library.files import score_file
    from core.library.scores import REFUSED
    from core.settings import Environment
    from db.scoring.scores import FAILED

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    with showing_steps() as show:
        report = score_file(
            file, output, options, Environment(), languages=languages, excel=excel, show=show
        )
    labels, unread = report.labels, report.unread
    counts = ", ".join(f"{labels[label]:,} {label}" for label in BY_GRAVITY if labels[label])
    lines = {
        "Read": ", ".join(f"{field} from {name}" for field, name in report.columns.items()),
        "Left out": ", ".join(f"{why} ({count:,})" for why, count in report.left_out.items()),
        f"Wrote {counted(labels.total(), 'row')} to {output}": counts,
        "Unread, for a person to read": ", ".join(f"{n:,} {why}" for why, n in unread.items()),
    }
    for warning in report.warnings:
        reading.echo(f"Warning: {warning}", error=True)
    for heading, words in lines.items():
        if words:
            reading.echo(f"{heading}: {words}.")
    if unread[REFUSED] or unread[FAILED]:
        raise typer.Exit(1)


def _score_store(
    retry_failed: bool, follow: bool, scheduler: str | None, trusted_network: bool
) -> None:
    from core.logs import configure_logging
    from core.scoring.rescoring import queue_failed
    from core.store import Store

    if follow and scheduler is not None:
        raise InvalidInputError("--follow scores on this machine. Use it or --scheduler, not both.")
    configure_logging()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0 if follow else 128 + signal.SIGTERM))
    with ExitStack() as stack:
        store = stack.enter_context(Store.open())
        new_pool = None if scheduler is None else _on_cluster(stack, scheduler, trusted_network)
        if retry_failed:
            queue_failed(store)
        if follow:
            _follow(store)
            return
        all_scored = score_with_progress(store, new_pool)
        if store.environment.reader_url:
            _read_again(store)
        if not all_scored:
            raise typer.Exit(1)


def _read_again(store: "Store") -> None:
    """Its faults are told, but fail nothing: every message has its first label."""
    from core.members.looks import refresh_signs
    from core.scoring.second_reader.client import configured_reader
    from core.scoring.second_reader.reading import read_waiting

    reader = configured_reader(store.environment)
    assert reader is not None
    with progress_bar() as bar:
        task = bar.add_task("Second reading", total=None)
        counts = read_waiting(store, reader, lambda n, of: bar.update(task, completed=n, total=of))
    refresh_signs(store)
    typer.echo(f"The second reader read {counted(counts.read, 'message')}.")
    if counts.waiting or counts.problem:
        cause = counts.problem or "This hour's budget (LIGHTKEEPER_READER_PER_HOUR) is spent."
        left = f"Left for `serve` or the next `score`: {counts.waiting:,}."
        typer.echo(f"Warning: the second reading is unfinished. {cause} {left}", err=True)


def _on_cluster(stack: ExitStack, address: str, trusted_network: bool) -> "PoolFactory":
    from core.scoring.cluster import Cluster, ClusterPool

    cluster = stack.enter_context(Cluster(address, trusted_network=trusted_network))
    return partial(ClusterPool, cluster=cluster)


def _follow(store: "Store") -> None:
    from core.scoring.models import shipped_models
    from core.service.workers import run_extra_scorer

    shipped_models(store.environment)  # a machine that cannot build them says so, and ends
    typer.echo("Scoring messages as they arrive. Ctrl+C stops it.")
    run_extra_scorer(store)


def score_with_progress(store: "Store", new_pool: "PoolFactory | None" = None) -> bool:
    """Returns whether every message could be scored."""
    from core.members.looks import refresh_signs
    from core.scoring.encoder_pool import EncoderPool
    from core.scoring.models import shipped_models
    from core.scoring.scorer import score_pending, tune_process

    with progress_bar() as bar:
        loading = bar.add_task("Loading the models (the first use builds them)", total=None)
        models = shipped_models(store.environment)
        tune_process()
        bar.remove_task(loading)
        scoring = bar.add_task("Scoring", total=None)
        started = time.monotonic()
        tally = score_pending(
            store,
            models,
            lambda done, total: bar.update(scoring, completed=done, total=total),
            new_pool or EncoderPool,
        )
    seconds = time.monotonic() - started
    refresh_signs(store)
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
