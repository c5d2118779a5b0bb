"""The list of commands."""

from typing import Annotated

import typer

from core.cli.exporting import export, record, report
from core.cli.importing import import_, imports, take_back
from core.cli.maintenance import backup, doctor, erase, recover, restore
from core.cli.models import evaluate, train
from core.cli.research import cohorts, helps, people_list, research, tone, x2vec
from core.cli.scoring import score
from core.cli.serving import demo, serve

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they can print local variables, and so members' words
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"lightkeeper {version('lightkeeper')}")
        raise typer.Exit


@app.callback()
def lightkeeper(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A triage dashboard for mental-health peer-support forums."""


app.command("demo")(demo)
app.command("import")(import_)
app.command("imports")(imports)
app.command("take-back")(take_back)
app.command("score")(score)
app.command("serve")(serve)
app.add_typer(export, name="export")
app.command("train")(train)
app.add_typer(research, name="research")
research.command("tone")(tone)
research.command("helps")(helps)
research.command("cohorts")(cohorts)
research.command("x2vec")(x2vec)
research.command("list")(people_list)
app.command("evaluate")(evaluate)
app.command("report")(report)
app.command("record")(record)
app.command("erase")(erase)
app.command("recover")(recover)
app.command("backup")(backup)
app.command("restore")(restore)
app.command("doctor")(doctor)
