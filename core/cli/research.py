"""`lightkeeper research`: a command for each analysis, and `list` for a cohort's members."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from core.cli.progress import progress_bar

research = typer.Typer(
    help="Run an analysis, and write its tables and report.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folder = Annotated[
    Path, typer.Option("--output", "-o", help="The folder for the CSV files and report.html.")
]
Seed = Annotated[int, typer.Option(help="The same seed and data give the same results.")]

Communities = Annotated[list[str] | None, typer.Option(help="Only this community. Repeatable.")]
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DAY", help="A UTC day on which threads began."),
]
_MANY = {"community": "communities", "label": "labels"}
_SINGLE = {"name": "name", "list": "people", "since": "since", "until": "until"}


def tone(
    output: Folder,
    community: Communities = None,
    since: Day = None,
    until: Day = None,
    quiet_days: Annotated[int, typer.Option(help="Days to wait for an author's return.")] = 30,
    seed: Seed = 0,
) -> None:
    """How authors' tone moves within their threads."""
    parameters = {"quiet_days": quiet_days, "seed": seed}
    _run_and_save("tone", _scope(community, since, until) | parameters, output)


def helps(
    output: Folder,
    community: Communities = None,
    since: Day = None,
    until: Day = None,
    sample: Annotated[int, typer.Option(help="The most replies whose language is read.")] = 5000,
    seed: Seed = 0,
) -> None:
    """What sets helpful replies apart, and what follows them."""
    parameters = {"sample": sample, "seed": seed}
    _run_and_save("helps", _scope(community, since, until) | parameters, output)


def cohorts(
    output: Folder,
    cohort: Annotated[
        list[str],
        typer.Option(
            help='Such as "community=grief,anxiety;label=red;since=2026-01-01". Also until, list '
            'and name. Give two to six, the control last; that may be "rest".'
        ),
    ],
    posts_only: Annotated[bool, typer.Option("--posts-only", help="Opening posts alone.")] = False,
    whole_history: Annotated[
        bool, typer.Option("--whole-history", help="All messages of the people who match.")
    ] = False,
    fewest_messages: Annotated[int, typer.Option(help="Leave out people with fewer.")] = 1,
    seed: Seed = 0,
) -> None:
    """Compare the language of groups of people."""
    parameters = {
        "cohorts": [_cohort(text) for text in cohort],
        "posts_only": posts_only,
        "whole_history": whole_history,
        "fewest_messages": fewest_messages,
        "seed": seed,
    }
    _run_and_save("cohorts", parameters, output)


def people_list(name: str, file: Path) -> None:
    """Save a list of members to use as a cohort: a name or a pseudonym on each line."""
    from core.accounts.access import COMMAND_LINE
    from core.errors import InvalidInputError
    from core.research.cohorts.lists import import_list
    from core.store import Store

    try:
        text = file.read_text("utf-8-sig")
    except OSError as error:
        raise InvalidInputError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{file} is not UTF-8 text. Save it as that.") from None
    with Store.open() as store:
        typer.echo(import_list(store, COMMAND_LINE, name, text))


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
    _run_and_save("x2vec", parameters, output)


def _run_and_save(name: str, parameters: Mapping[str, Any], folder: Path) -> None:
    from core.accounts.access import COMMAND_LINE
    from core.reporting.files import REPORT, prepare_folder, save_files
    from core.research.runs import download_files, get_findings, run_now
    from core.store import Store

    def advance(step: str, fraction: float) -> None:
        bar.update(task, description=step, completed=fraction)

    with Store.open() as store, progress_bar() as bar:
        prepare_folder(folder)
        task = bar.add_task("Starting", total=1)
        run_id = run_now(store, COMMAND_LINE, name, parameters, advance)
        findings = get_findings(store, COMMAND_LINE, name, run_id)
        files = download_files(store, COMMAND_LINE, name, run_id)
    save_files(files, folder)
    for label, value, note in findings.headlines:
        typer.echo(f"{label}: {value}" + (f" ({note})" if note else ""))
    for note in findings.notes:
        typer.echo(note)
    typer.echo(f"Wrote {folder / REPORT} and {len(files) - 1} CSV files.", err=True)


def _scope(
    communities: list[str] | None, since: datetime | None, until: datetime | None
) -> dict[str, Any]:
    days = {"since": since and since.date(), "until": until and until.date()}
    return {"communities": communities or [], **days}


def _cohort(text: str) -> dict[str, Any]:
    cohort: dict[str, Any] = {}
    for condition in filter(None, map(str.strip, text.split(";"))):
        key, _, value = map(str.strip, condition.partition("="))
        if key in _MANY and value:
            cohort.setdefault(_MANY[key], []).extend(map(str.strip, value.split(",")))
        elif key in _SINGLE and value and _SINGLE[key] not in cohort:
            cohort[_SINGLE[key]] = value
        elif condition != "rest":
            keys = ", ".join([*_MANY, *_SINGLE])
            raise typer.BadParameter(
                f"Cannot use {condition!r}. Write KEY=VALUE, once each, with {keys}.",
                param_hint="--cohort",
            )
    return cohort
