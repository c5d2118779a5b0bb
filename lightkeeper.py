"""Lightkeeper's models from Python, with no store, server or account.

>>> import lightkeeper
>>> lightkeeper.score(["I can't go on like this.", "Lovely walk today."])

Where a function takes `**columns`, they name the column that holds a field, as in `body="answer"`.
The rest of the product is imported on first use, so that importing this is instant.
"""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Mapping
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

# A notebook looks in its own folder first, where a stray core.py or db.py would hide our packages.
for _name in ("classifiers", "core", "db"):
    _spec = PathFinder.find_spec(_name, [str(Path(__file__).parent)])
    if _spec and getattr(sys.modules.get(_name), "__file__", None) != _spec.origin:
        sys.modules[_name] = module_from_spec(_spec)
        _spec.loader.exec_module(sys.modules[_name])  # type: ignore[union-attr]

from core.errors import InvalidInputError, LightkeeperError  # noqa: E402

if TYPE_CHECKING:
    import pandas as pd

    from core.library.explaining import Explanation
    from core.library.study import Study
    from core.scoring.coach import Advice

    Messages: TypeAlias = (
        pd.DataFrame | pd.Series | Iterable[str | None] | Iterable[Mapping[str, Any]]
    )
    Column = str | int | None

__all__ = ["InvalidInputError", "LightkeeperError", "explain", "forecast", "score", "study"]


def score(
    data: Messages, *, languages: Collection[str] = (), progress: bool = True, **columns: Column
) -> pd.DataFrame:
    """The same index, rows and columns, with the scores added.

    With a `thread_id` or `parent_id` column each message is read in its thread; without, alone.
    In another language than English or `languages`, a calm message is "unread", as an empty one is.
    """
    from core.library.frames import score_frame

    return score_frame(data, columns, languages, progress)


def explain(text: str, *, title: str = "", languages: Collection[str] = ()) -> Explanation:
    """One text's label, with the reasons and sentences behind it. A notebook draws it."""
    from core.library.explaining import explain_text

    return explain_text(text, title, languages)


def forecast(thread: Messages, draft: str, **columns: Column) -> Advice:
    """How a draft reply reads, and the tone of the author's next message without and with it.

    There is no forecast for someone at risk or for a harmful draft: `forecast_note` says why.
    """
    from core.library.explaining import forecast_draft

    return forecast_draft(thread, draft, columns)


def study(data: Messages, *, progress: bool = True, **columns: Column) -> Study:
    """Score a forum's messages once, for the analyses `tone`, `helps`, `cohorts` and `x2vec`."""
    from core.library.study import Study

    return Study(data, columns, progress)
