"""Reading messages from what a Python program holds, and giving it back with their scores."""

import sys
import threading
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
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
from core.sources.tables.columns import header_score
from core.sources.tables.every_row import read_row
from core.sources.tables.grid import GridReader

_PATIENCE_SECONDS = 2  # work that ends sooner shows no progress


def score_frame(
    data: object, columns: Mapping[str, str], languages: Collection[str], progress: bool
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


def as_frame(data: object, columns: Mapping[str, str]) -> tuple[pd.DataFrame, Mapping[str, str]]:
    """With the column that holds each field, as far as that is given or evident."""
    if isinstance(data, pd.DataFrame):
        return data, columns
    if isinstance(data, pd.Series):
        name = "body" if data.name is None else data.name
        return data.to_frame(name), {"body": str(name)}
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise InvalidInputError(
            f"Give a list of texts or a DataFrame, not a {type(data).__name__}. "
            "For a file, use pandas to read it, or the command `lightkeeper score FILE -o OUT`."
        )
    items = [data] if isinstance(data, str) else list(data)
    if items and all(isinstance(item, Mapping) for item in items):
        return pd.DataFrame(items), columns
    return pd.DataFrame({"body": items}), {}


def read_frame(frame: pd.DataFrame, columns: Mapping[str, str]) -> list[ReadOutcome]:
    """What came of each row, read as `import` reads a table. A named index counts as a column."""
    if frame.columns.nlevels > 1:
        raise InvalidInputError("The columns have several levels. Give each a single name.")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    flat = frame.reset_index(levels) if levels else frame
    names = list(map(str, flat.columns))
    mapping = {field: str(column) for field, column in columns.items()}
    context = ReadContext(ReadOptions(columns=mapping, private=True), new_formats())
    listed = f"The columns are {', '.join(map(repr, names[:30])) or 'none'}."
    if absent := [column for column in mapping.values() if column and column not in names]:
        raise InvalidInputError(f"There is no column {absent[0]!r}. {listed}")
    if not header_score(names, mapping):
        raise InvalidInputError(
            "No column of text was found, such as body, text, message or title. "
            f'Name it, as in body="answer". {listed}'
        )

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
        raise InvalidInputError(f"No row can be read. {causes[0]}")
    warn(causes)
    return outcomes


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
    for line in lines:
        warnings.warn(line, stacklevel=1)
