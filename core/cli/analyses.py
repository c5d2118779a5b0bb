"""`lightkeeper research tone`, `helps`, `cohorts` and `list`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from core.cli.research import Folder, Seed, run_and_save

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
    run_and_save("tone", _scope(community, since, until) | parameters, output)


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
    run_and_save("helps", _scope(community, since, until) | parameters, output)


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
    run_and_save("cohorts", parameters, output)


def people_list(name: str, file: Path) -> None:
    """Save a list of members to use as a cohort: a name or a pseudonym on each line."""
    from core.accounts.actors import COMMAND_LINE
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
