"""`lightkeeper train`."""

from typing import TYPE_CHECKING, Annotated

import typer

from core.cli.progress import progress_bar

if TYPE_CHECKING:
    from core.learning.views import Report, Version, Versions

_RESCORING = "`serve` rescores old messages in the background; `lightkeeper score` does it now."


def train(
    list_: Annotated[
        bool, typer.Option("--list", help="List the versions, and train nothing.")
    ] = False,
    roll_back: Annotated[
        bool, typer.Option("--roll-back", help="Go back to the version that was replaced.")
    ] = False,
    use: Annotated[
        int | None,
        typer.Option("--use", metavar="N", help="Switch to version N; 0 is the shipped model."),
    ] = None,
) -> None:
    """Learn from the moderators' labels, and adopt what proves better."""
    from core.accounts.actors import COMMAND_LINE
    from core.learning.runs import train_now
    from core.learning.versions import list_versions, use_version
    from core.store import Store

    if list_ + roll_back + (use is not None) > 1:
        raise typer.BadParameter("Give only one of --list, --roll-back and --use.")
    with Store.open() as store:
        if list_:
            _print_versions(list_versions(store, COMMAND_LINE))
        elif roll_back or use is not None:
            _print_switch(use_version(store, COMMAND_LINE, use))
        else:
            with progress_bar() as bar:
                task = bar.add_task("Starting", total=1)
                report = train_now(
                    store,
                    COMMAND_LINE,
                    lambda step, done: bar.update(task, description=step, completed=done),
                )
            _print_report(report)


def _print_switch(chosen: "Version") -> None:
    outcome = "in use already." if chosen.in_use else f"now in use. {_RESCORING}"
    typer.echo(f"{chosen.name} is {outcome}")


def _print_versions(versions: "Versions") -> None:
    for version in versions.all:
        state = "in use" if version.in_use else "" if version.usable else "outdated"
        made = f"{version.created_at:%Y-%m-%d %H:%M} UTC" if version.created_at else "shipped"
        typer.echo(
            f"{version.number:>3}  {state:8}  {made:20}  {version.model_version}  {version.changes}"
        )


def _print_report(report: "Report") -> None:
    from core.learning.views import PARTS

    for verdict in report.verdicts:
        typer.echo(f"{PARTS[verdict.part]}: {'adopted' if verdict.adopted else 'not adopted'}")
        for objection in verdict.objections:
            typer.echo(f"  {objection}")
        if verdict.measures:
            sizes = f"Learned from {verdict.learned_from:,}, tested on {verdict.held_back:,}"
            typer.echo(f"  {sizes:42}{'before':>8}{'new':>8}")
        for each in verdict.measures:
            typer.echo(f"    {each.name:40}{each.current:>8{each.style}}{each.new:>8{each.style}}")
    if report.unscored_labels:
        typer.echo(f"Labels left out, as their messages await scoring: {report.unscored_labels:,}")
    if report.version is None:
        typer.echo("The version in use stays.")
    else:
        typer.echo(f"Version {report.version} is now in use. {_RESCORING}")
