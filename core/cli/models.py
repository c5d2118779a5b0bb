"""`lightkeeper evaluate` and `lightkeeper train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.cli.progress import progress_bar
from core.research.evaluation_choices import EvaluationPart, EvaluationSplit
from core.sources.options import DateOrder, Markup, ReadOptions, parse_column_map

if TYPE_CHECKING:
    from core.scoring.learning.runs import TrainingReport
    from core.scoring.learning.versions import ModelVersion, ModelVersions

_AS_IMPORT = "As for import."
_RESCORING = "`serve` rescores old messages in the background; `lightkeeper score` does it now."


def evaluate(
    data: Annotated[
        Path | None,
        typer.Argument(metavar="DATA", help="A data folder, or your own labelled file."),
    ] = None,
    split: Annotated[
        EvaluationSplit | None, typer.Option(help="The part of a data folder.", show_default="test")
    ] = None,
    only: Annotated[
        list[EvaluationPart] | None, typer.Option(help="Measure only this. Repeatable.")
    ] = None,
    no_baselines: Annotated[
        bool, typer.Option("--no-baselines", help="Leave out the papers' methods, for a quick run.")
    ] = False,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="Also save as .md or .json. Repeatable."),
    ] = None,
    show_words: Annotated[
        bool, typer.Option("--show-words", help="Print the words of the messages that are missed.")
    ] = False,
    reply_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Where your file has reply labels.")
    ] = None,
    column_map: Annotated[
        list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help=_AS_IMPORT)
    ] = None,
    no_header: Annotated[bool, typer.Option("--no-header", help=_AS_IMPORT)] = False,
    encoding: Annotated[str | None, typer.Option(help=_AS_IMPORT)] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help=_AS_IMPORT)] = None,
    markup: Annotated[Markup | None, typer.Option(help=_AS_IMPORT)] = None,
    tone_encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The encoder of Silveira's method: a folder, or a name on the Hugging Face hub.",
            show_default="DistilBERT",
        ),
    ] = None,
) -> None:
    """Try each sensitivity on labelled messages, and measure the models beside three papers'."""
    from core.research.evaluation import Evaluation, EvaluationRequest, check_outputs
    from core.settings import Environment

    check_outputs(output or [], data)
    options = ReadOptions(
        columns=parse_column_map(column_map or ()),
        header=not no_header,
        encoding=encoding,
        date_order=date_order,
        markup=markup,
    )
    request = EvaluationRequest(
        data, only or (), split, not no_baselines, options, reply_column, tone_encoder, show_words
    )
    evaluation = Evaluation(request, Environment(), lambda step: typer.echo(step, err=True))
    typer.echo(evaluation.heading)
    for table in evaluation.tables():
        typer.echo(table.markdown())
    for path in output or ():
        evaluation.save(path)
    if evaluation.refused_rows:
        raise typer.Exit(1)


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
    from core.accounts.access import COMMAND_LINE
    from core.scoring.learning.versions import list_versions, use_version
    from core.store import Store

    if list_ + roll_back + (use is not None) > 1:
        raise typer.BadParameter("Give only one of --list, --roll-back and --use.")
    with Store.open() as store:
        if list_:
            _print_versions(list_versions(store, COMMAND_LINE))
        elif roll_back or use is not None:
            _print_switch(use_version(store, COMMAND_LINE, use))
        else:
            from core.scoring.learning.training import train_now

            with progress_bar() as bar:
                task = bar.add_task("Starting", total=1)
                report = train_now(
                    store,
                    COMMAND_LINE,
                    lambda step, done: bar.update(task, description=step, completed=done),
                )
            _print_report(report)


def _print_switch(chosen: "ModelVersion") -> None:
    outcome = "in use already." if chosen.in_use else f"now in use. {_RESCORING}"
    typer.echo(f"{chosen.name} is {outcome}")


def _print_versions(versions: "ModelVersions") -> None:
    for version in versions.all:
        state = "in use" if version.in_use else "" if version.usable else "outdated"
        made = f"{version.created_at:%Y-%m-%d %H:%M} UTC" if version.created_at else "shipped"
        typer.echo(
            f"{version.number:>3}  {state:8}  {made:20}  {version.model_version}  {version.changes}"
        )


def _print_report(report: "TrainingReport") -> None:
    from core.scoring.learning.runs import PARTS

    for verdict in report.verdicts:
        typer.echo(f"{PARTS[verdict.part]}: {'adopted' if verdict.adopted else 'not adopted'}")
        for objection in verdict.objections:
            typer.echo(f"  {objection}")
        if verdict.measures:
            sizes = f"Learned from {verdict.learned_from:,}, tested on {verdict.held_back:,}"
            typer.echo(f"  {sizes:42}{'before':>12}{'new':>12}")
        for each in verdict.measures:
            before, new = each.shown(each.current), each.shown(each.new)
            typer.echo(f"    {each.name:40}{before:>12}{new:>12}")
    if report.unscored_labels:
        typer.echo(f"Labels left out, as their messages await scoring: {report.unscored_labels:,}")
    if report.version is None:
        typer.echo("The version in use stays.")
    else:
        typer.echo(f"Version {report.version} is now in use. {_RESCORING}")
