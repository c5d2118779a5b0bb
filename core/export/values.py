"""From what the store holds to what an export may show, a column at a time."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from core.accounts.masking import Masker
from core.accounts.pseudonyms import Pseudonyms
from core.export.columns import Column, Kind
from db.forum.lookup import AnyRow

Values = Sequence[Any]


def disclosed(
    columns: Sequence[Column],
    rows: Sequence[AnyRow],
    pseudonyms: Pseudonyms | None,
    names: Mapping[int, list[str]],
) -> list[Values]:
    """Each column's values. Without `pseudonyms` they are identified. `names` is by thread."""
    stored = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))
    stand_ins = _stand_ins(pseudonyms) if pseudonyms else {}
    masker = cache(lambda thread: Masker(names[thread]))

    def values(column: Column) -> Values:
        parts = [stored[name] for name in (column.made_from or column.name).split()]
        own = parts[-1]
        if stand_in := stand_ins.get(column.kind):
            return [part[-1] and stand_in(*part) for part in zip(*parts, strict=True)]
        match column.kind:
            case Kind.CASE:
                return list(map(str, own))
            case Kind.REASONS:
                return list(map(_codes, own))
            case Kind.MINUTES:
                return list(map(_minutes, *parts))
            case Kind.TIME if pseudonyms:
                return [time and time.date() for time in own]
            case Kind.WORDS if pseudonyms:
                threads = stored["thread_key"]
                return [text and masker(id_)(text) for id_, text in zip(threads, own, strict=True)]
        return own

    return list(map(values, columns))


def _stand_ins(pseudonyms: Pseudonyms) -> dict[Kind, Callable[..., str]]:
    return {
        Kind.MESSAGE: cache(pseudonyms.message),
        Kind.THREAD: cache(pseudonyms.thread),
        Kind.PERSON: cache(pseudonyms.person),
        Kind.CASE: lambda id_: f"c-{pseudonyms.digest('case', str(id_))[:16]}",
        Kind.STAFF: lambda name: f"staff-{pseudonyms.digest('staff', name)[:8]}",
    }


def _minutes(start: datetime, end: datetime | None) -> float | None:
    return None if end is None else max(0.0, (end - start).total_seconds() / 60)


@lru_cache(maxsize=1024)
def _codes(reasons: str | None) -> str:
    return " ".join(json.loads(reasons or "[]"))
