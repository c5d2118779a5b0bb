"""What the commands that read files share: their options, and printing names from outside."""

from typing import Annotated

import typer

from core.sources.options import DateOrder, Markup, ReadOptions, parse_column_map

ColumnMap = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=COLUMN", help="A column's name or number. Repeatable."),
]
NoHeader = Annotated[
    bool, typer.Option("--no-header", help="The first row is data; --map gives numbers.")
]
Encoding = Annotated[
    str | None, typer.Option(help="Such as cp1252 or utf-16.", show_default="UTF-8")
]
OrderOfDates = Annotated[DateOrder | None, typer.Option(help="How to read 03/04/2026.")]
TimeZone = Annotated[
    str | None, typer.Option(help="The zone of times that name none.", show_default="UTC")
]
TextMarkup = Annotated[Markup | None, typer.Option(help="What the texts are written in.")]
Ignored = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Its sentences need no reading. Repeatable."),
]


def read_options(
    column_map: list[str] | None,
    no_header: bool,
    encoding: str | None,
    date_order: DateOrder | None,
    timezone: str | None,
    markup: Markup | None,
    ignore: list[str] | None,
) -> ReadOptions:
    return ReadOptions(
        columns=parse_column_map(column_map or ()),
        header=not no_header,
        encoding=encoding,
        date_order=date_order,
        timezone=timezone,
        markup=markup,
        ignored=tuple(ignore or ()),
    )


def echo(line: str, *, error: bool = False) -> None:
    # Column and file names come from outside, and must not drive the terminal.
    typer.echo("".join(each if each.isprintable() else "?" for each in line), err=error)
