"""`lightkeeper evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from core.evaluation.choices import Section, Split
from core.sources.options import DateOrder, Markup, ReadOptions, parse_column_map

_AS_IMPORT = "As for import."


def evaluate(
    data: Annotated[
        Path | None,
        typer.Argument(metavar="DATA", help="A data folder, or your own labelled file."),
    ] = None,
    split: Annotated[
        Split | None, typer.Option(help="The part of a data folder.", show_default="test")
    ] = None,
    only: Annotated[
        list[Section] | None, typer.Option(help="Measure only this. Repeatable.")
    ] = None,
    no_baselines: Annotated[
        bool, typer.Option("--no-baselines", help="Leave out the papers' methods, for a quick run.")
    ] = False,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="Also save as .md or .json. Repeatable."),
    ] = None,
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
    """Measure the models, beside the methods of the papers."""
    from core.evaluation.running import Evaluation, Request, check_outputs

    check_outputs(output or [], data)
    options = ReadOptions(
        columns=parse_column_map(column_map or ()),
        header=not no_header,
        encoding=encoding,
        date_order=date_order,
        markup=markup,
    )
    request = Request(
        data, only or (), split, not no_baselines, options, reply_column, tone_encoder
    )
    evaluation = Evaluation(request, lambda step: typer.echo(step, err=True))
    typer.echo(evaluation.heading)
    for table in evaluation.tables():
        typer.echo(table.markdown())
    for path in output or ():
        evaluation.save(path)
    if evaluation.refused_rows:
        raise typer.Exit(1)
