"""Reading messages from what a Python program holds, and giving it back with their scores."""

import inspect
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from core.cases.languages import check_languages
from core.errors import InvalidInputError
from core.library.scores import (
    REFUSED,
    SCORE_COLUMNS,
    Problems,
    added_names,
    describe_renaming,
    score_rows,
    unread_reason,
)
from core.reporting.export.columns import ColumnKind
from core.scoring.models import shipped_models
from core.scoring.unstored import ScoringRules, StartReading, reading_on_every_core
from core.settings import Environment
from core.sources.advice import PYTHON_TERMS
from core.sources.formats.base import ReadContext
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, ReadOutcome
from core.sources.readers import new_formats
from core.sources.tables.columns import TableColumns, header_score
from core.sources.tables.every_row import read_row
from core.sources.tables.grid import GridReader

_PATIENCE_SECONDS = 2  # work that ends sooner shows no progress
_FILE_NAME = re.compile(r"\S+\.(csv|tsv|txt|xlsx?|parquet|jsonl?|gz)", re.I)
_FOR_A_FILE = "For a file, use pandas to read it, or the command `lightkeeper score FILE -o OUT`."
# A forum's names for a field, which in a study mean something else.
_AMBIGUOUS_NAMES = {"title": "subject", "parent_id": "parent"}

Columns = Mapping[str, str | int | None]  # each field's column, or nothing if it has none


def score_frame(
    data: object, columns: Columns, languages: Collection[str], progress: bool
) -> pd.DataFrame:
    frame, columns = as_frame(data, columns)
    outcomes = read_frame(frame, columns)
    warn(describe_renaming(frame.columns))
    with (
        shipped_scoring(languages) as (rules, start_reading),
        progress_bar("Scoring", len(frame), progress) as bar,
    ):
        rows = list(score_rows(outcomes, rules, start_reading, bar.update))
    scored = frame.copy()
    for name, column in zip(added_names(frame.columns), SCORE_COLUMNS, strict=True):
        kind = float if column.kind is ColumnKind.NUMBER else str
        scored[name] = pd.Series([row[column.name] for row in rows], dtype=kind).array
    return scored


def as_frame(data: object, columns: Columns) -> tuple[pd.DataFrame, Columns]:
    """With the column that holds each field, as far as that is given or evident."""
    if isinstance(data, pd.DataFrame):
        return data, columns
    if isinstance(data, pd.Series):
        name = data.name if isinstance(data.name, str) and data.name else "body"
        return data.to_frame(name), {"body": name, **columns}
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise InvalidInputError(
            f"Give a list of texts or a DataFrame, not a {type(data).__name__}. {_FOR_A_FILE}"
        )
    if isinstance(data, str) and _FILE_NAME.fullmatch(data):
        raise InvalidInputError(f"This looks like a file's name, and not a text. {_FOR_A_FILE}")
    items = [data] if isinstance(data, str) else list(data)
    if items and all(isinstance(item, Mapping) for item in items):
        return pd.DataFrame(items), columns
    for number, item in enumerate(items, 1):
        if not pd.api.types.is_scalar(item):
            raise InvalidInputError(
                f"Item {number:,} is a {type(item).__name__}, and not a text. "
                "Give rows of several cells as a DataFrame."
            )
    return pd.DataFrame({"body": items}, dtype=object), columns


def read_frame(frame: pd.DataFrame, columns: Columns) -> list[ReadOutcome]:
    """What came of each row, read as `import` reads a table. A named index counts as a column."""
    if frame.columns.nlevels > 1:
        raise InvalidInputError("The columns have several levels. Give each a single name.")
    taken = [None, *frame.columns]
    levels = [at for at, name in enumerate(frame.index.names) if name not in taken]
    flat = frame.reset_index(levels, allow_duplicates=True) if levels else frame
    names = list(map(str, flat.columns))
    mapping = {field: "" if column is None else str(column) for field, column in columns.items()}
    if len(frame.columns) == 1 and not header_score(names, mapping):
        mapping.setdefault("body", names[-1])
    context = ReadContext(ReadOptions(columns=mapping, private=True), new_formats())
    _check_names(names, mapping)

    def rows() -> Iterator[list[Any]]:
        return ([*map(_plain, cells)] for cells in flat.itertuples(index=False, name=None))

    outcomes, problems = [], Problems("row")
    try:
        reader = GridReader(names, rows, context)
        for number, cells in enumerate(rows(), 1):
            for outcome in read_row(reader, cells, number):
                problems.note(outcome)
            outcomes.append(outcome)
    except BadFile as error:
        raise InvalidInputError(PYTHON_TERMS.reword(f"In this table, {error}.")) from None
    causes = [PYTHON_TERMS.reword(line) for line in problems.lines()]
    if outcomes and all(unread_reason(outcome) == REFUSED for outcome in outcomes):
        advice = 'To leave a column out, name none for its field, as in created_at="".'
        raise InvalidInputError(f"No row can be read. {causes[0]} {advice}")
    warn([*_doubtful_guesses(reader.table), *causes])
    return outcomes


def _check_names(names: Sequence[str], mapping: Mapping[str, str]) -> None:
    listed = f"The columns are {', '.join(map(repr, names[:30])) or 'none'}."
    if absent := [column for column in mapping.values() if column and column not in names]:
        raise InvalidInputError(f"There is no column {absent[0]!r}. {listed}")
    if not header_score(names, mapping):
        raise InvalidInputError(
            "No column of text was found, such as body, text, message or title. "
            f'Name it, as in body="answer". {listed}'
        )


def _doubtful_guesses(table: TableColumns) -> Iterator[str]:
    for field, name in _AMBIGUOUS_NAMES.items():
        if table.name_of(field) == name and field not in table.options.columns:
            column = table.names[table.indexes[field]]
            yield (
                f"The column {column!r} was read as each message's {field}. "
                f'Pass {field}="{column}" if it is, or {field}="" if it is not.'
            )


@contextmanager
def shipped_scoring(languages: Collection[str] = ()) -> Iterator[tuple[ScoringRules, StartReading]]:
    languages = [languages] if isinstance(languages, str) else languages
    check_languages(languages)
    environment = Environment()
    words = "Loading the models. The first use on a machine downloads and builds them."
    notice = threading.Timer(_PATIENCE_SECONDS, print, [words], {"file": sys.stderr})
    notice.start()
    try:
        models = shipped_models(environment)
    finally:
        notice.cancel()
    with reading_on_every_core(models, environment) as start_reading:
        yield ScoringRules(models, languages), start_reading


def progress_bar(step: str, total: int, wanted: bool) -> "tqdm[Any]":
    """Unlike the commands' bar, it shows in a notebook too."""
    return tqdm(desc=step, total=total, disable=not wanted, delay=_PATIENCE_SECONDS, leave=False)


def _plain(cell: Any) -> Any:
    if not pd.api.types.is_scalar(cell):
        return str(cell)
    if pd.isna(cell):
        return None
    if isinstance(cell, pd.Timestamp):
        return cell.to_pydatetime(warn=False)
    return cell.item() if isinstance(cell, np.generic) else cell


def warn(lines: Iterable[str]) -> None:
    """At the caller's own line, since Python shows a warning only once for each place."""
    stack = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in stack)
    ours = takewhile(lambda name: name == "lightkeeper" or name.startswith("core."), modules)
    level = len(list(ours)) + 1
    for line in lines:
        warnings.warn(line, stacklevel=level)
