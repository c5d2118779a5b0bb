"""The export's score columns for each row of a table, and what there is to say of its reading."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from classifiers.labels import UNREAD
from classifiers.text.language import ENGLISH
from core.message import Message, has_text
from core.reporting.export.columns import TABLES, ColumnKind, ExportColumn
from core.scoring.unstored import ScoringRules, StartReading, gather_threads, score_threads
from core.sources.outcomes import NOTHING_IN_ROW, ReadOutcome, ReadProblem
from db.scoring.spool import Spool
from db.statements import Values

Scores = dict[str, str | float | None]

REFUSED, SKIPPED = "refused", "skipped"  # reasons to be unread that only such rows have

_EXPORTED = {column.name: column for column in TABLES["messages"].columns}
SCORE_COLUMNS: tuple[ExportColumn, ...] = tuple(
    _EXPORTED[name]
    for name in (
        *("triage", "p_green", "p_amber", "p_red", "p_crisis", "p_imminent", "unread_reason"),
        *("concerns", "marks", "reasons", "reply", "helpfulness", "p_harmful", "harms"),
        *("tone", "tone_forecast", "tone_forecast_low", "tone_forecast_high"),
        *("language", "triage_model", "reply_model", "model_version"),
    )
)
_STORED_AS = {
    "triage_model": "triage",
    "reply_model": "reply",
    "tone_forecast": "forecast",
    "tone_forecast_low": "forecast_low",
    "tone_forecast_high": "forecast_high",
}
_SUFFIX = "_lightkeeper"
_MOST_CAUSES = 20


def score_rows(
    outcomes: Iterable[ReadOutcome],
    rules: ScoringRules,
    start_reading: StartReading,
    on_scored: Callable[[int], object] = lambda _: None,
    *,
    on_disk: bool = False,
) -> Iterator[Scores]:
    """Takes what came of reading each row, and gives each row's scores, in the same order."""
    with Spool[Scores](on_disk=on_disk) as by_row:

        def messages() -> Iterator[tuple[int, Message]]:
            for row, outcome in enumerate(outcomes):
                if reason := unread_reason(outcome):
                    by_row.add(row, _as_exported({"unread_reason": reason}) | {"triage": UNREAD})
                    on_scored(1)
                if isinstance(outcome, Message):  # one without words keeps its place in its thread
                    yield row, outcome

        threads = gather_threads(messages(), on_disk=on_disk)
        for scored in score_threads(threads, rules, start_reading, on_scored):
            scores = _as_exported(scored.values | {"model_version": rules.models.version})
            for row in scored.rows:
                by_row.add(row, scores)
        yield from (scores for [scores] in by_row.groups())


def unread_reason(outcome: ReadOutcome) -> str | None:
    """Why a row has nothing for the models to read, if so."""
    if isinstance(outcome, Message):
        return None if has_text(outcome) else "deleted" if outcome.deleted else "empty"
    if isinstance(outcome, ReadProblem):
        return "empty" if outcome.cause == NOTHING_IN_ROW else REFUSED
    return SKIPPED


def _as_exported(values: Values) -> Scores:
    if values.get("unread_reason") or values.get("language") not in (None, ENGLISH):
        values = values | {"tone": None}  # it comes from a list of English words
    scores: Scores = {}
    for column in SCORE_COLUMNS:
        value = values.get(_STORED_AS.get(column.name, column.name))
        if column.kind is ColumnKind.REASONS:
            value = " ".join(value or ())
        scores[column.name] = round(value, 4) if isinstance(value, float) else value
    return scores


def added_names(own: Collection[Any]) -> list[str]:
    """What the score columns are called beside a table's `own`, none of which is replaced."""
    names = []
    for column in SCORE_COLUMNS:
        name = column.name
        while name in own:
            name += _SUFFIX
        names.append(name)
    return names


def describe_renaming(own: Collection[Any]) -> list[str]:
    renamed = [
        f"{column.name} is in {name}"
        for column, name in zip(SCORE_COLUMNS, added_names(own), strict=True)
        if name != column.name
    ]
    if not renamed:
        return []
    examples = ", ".join(renamed[:3]) + (", and so on" if renamed[3:] else "")
    return [f"Columns that were already there are left as they were. The new {examples}."]


@dataclass
class Problems:
    """Each cause once, with its first place and its count. It holds no member's words."""

    unit: str = "line"
    _counts: Counter[str] = field(default_factory=Counter)
    _places: dict[str, str] = field(default_factory=dict)

    def note(self, outcome: object) -> None:
        if not isinstance(outcome, ReadProblem) or outcome.cause == NOTHING_IN_ROW:
            return
        is_listed = outcome.cause in self._counts or len(self._counts) < _MOST_CAUSES
        cause = outcome.cause if is_listed else "has another problem"
        self._counts[cause] += 1
        if outcome.line is not None:
            self._places.setdefault(cause, f"{self.unit.capitalize()} {outcome.line}")

    def lines(self) -> Sequence[str]:
        lines = []
        for cause, count in self._counts.items():
            place = self._places.get(cause, "The table")
            others = f" and {count - 1:,} more" if count > 1 else ""
            lines.append(f"{place}{others}: {cause.rstrip('.')}.")
        return lines
