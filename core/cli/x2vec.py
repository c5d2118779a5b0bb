"""`lightkeeper research x2vec`."""

from datetime import datetime
from typing import Annotated

import typer

from core.cli.research import Folder, Seed, run_and_save


def x2vec(
    output: Folder,
    target: Annotated[
        str | None, typer.Option(help="A community. By default, the one that most people joined.")
    ] = None,
    cutoff: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="DAY",
            help="The first UTC day that is not learned from. By default, the middle message's.",
        ),
    ] = None,
    most_people: Annotated[int, typer.Option(help="A larger forum is sampled.")] = 50_000,
    seed: Seed = 0,
) -> None:
    """Map the communities, and forecast who first writes in one."""
    day = cutoff.date() if cutoff else None
    parameters = {"target": target, "cutoff": day, "most_people": most_people, "seed": seed}
    run_and_save("x2vec", parameters, output)
