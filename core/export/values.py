"""From what the store holds to what an export may show, a column at a time."""

import json
from collections.abc import Mapping, Sequence
from functools import partial

import pyarrow as pa
from pyarrow import compute as pc

from core.accounts import pseudonyms as forms
from core.accounts.masking import Name
from core.accounts.pseudonyms import SEPARATOR, Pseudonyms
from core.export.arrays import changed_once_each
from core.export.columns import Column, Kind
from core.export.words import masked

_FORMS = {
    Kind.MESSAGE: forms.MESSAGE,
    Kind.THREAD: forms.THREAD,
    Kind.PERSON: forms.PERSON,
    Kind.CASE: forms.CASE,
    Kind.STAFF: forms.STAFF,
}


def disclosed(
    columns: Sequence[Column],
    stored: pa.RecordBatch,
    pseudonyms: Pseudonyms | None,
    names: Mapping[int, list[Name]],
) -> list[pa.Array]:
    """Each column's values. Without `pseudonyms` they are identified. `names` is by thread."""
    parts = {each: [stored[name] for name in each.read_from] for each in columns}
    hidden: dict[Column, pa.Array] = {}
    for kind in (*_FORMS, Kind.WORDS):
        if pseudonyms and (alike := [each for each in columns if each.kind is kind]):
            # As one column: most parents are also among the ids, and are then hashed once.
            together = list(map(pa.concat_arrays, zip(*map(parts.__getitem__, alike), strict=True)))
            if kind is Kind.WORDS:
                whole = masked(together[0], stored["thread_key"].to_pylist() * len(alike), names)
            else:
                whole = _stand_ins(pseudonyms, _FORMS[kind], together)
            hidden |= {
                each: whole.slice(number * len(stored), len(stored))
                for number, each in enumerate(alike)
            }

    def plain(column: Column) -> pa.Array:
        own = parts[column][-1]
        match column.kind:
            case Kind.CASE:
                return own.cast(pa.string())
            case Kind.REASONS:
                return changed_once_each(own, partial(map, _codes)).fill_null("")
            case Kind.MINUTES:
                return _minutes(*parts[column])
            case Kind.TIME if pseudonyms:
                return own.cast(pa.date32())
        return own

    return [hidden[each] if each in hidden else plain(each) for each in columns]


def _stand_ins(pseudonyms: Pseudonyms, form: forms.Form, parts: list[pa.Array]) -> pa.Array:
    parts = [part.cast(pa.string()) for part in parts]
    joined = pc.binary_join_element_wise(*parts, SEPARATOR)
    stand_ins = changed_once_each(joined, partial(pseudonyms.each, form))
    return pc.if_else(pc.equal(parts[-1], ""), "", stand_ins)


def _minutes(start: pa.Array, end: pa.Array) -> pa.Array:
    microseconds = pc.subtract(end, start).cast(pa.int64()).cast(pa.float64(), safe=False)
    minutes = pc.divide(pc.divide(microseconds, 1e6), 60.0)
    return pc.max_element_wise(minutes, 0.0, skip_nulls=False)


def _codes(reasons: str) -> str:
    return " ".join(json.loads(reasons) or ())
