"""Making an export's file, once its request has been checked and audited.

Rows are read in chunks, pseudonymised and masked, and written as CSV or Parquet. All of it works
on Arrow columns, and calls Python only for the few cells that need it.
"""

import codecs
import io
import json
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import parquet

from core.accounts.masking import MAY_HOLD_DETAILS, Masker, cover_details
from core.accounts.pseudonyms import (
    CASE,
    MESSAGE,
    PERSON,
    SEPARATOR,
    STAFF,
    THREAD,
    PseudonymForm,
    Pseudonyms,
    load_pseudonyms,
)
from core.reporting.export.columns import TABLES, ColumnKind, ExportColumn
from core.reporting.export.request import ExportRequest
from core.reporting.files import MAY_BE_FORMULA, inert
from core.store import Store
from db.reporting.arrow import ArrowReader
from db.reporting.export import ExportQuery, read_keys
from db.tables.forum import Name
from db.threads.filters import Selection
from db.threads.reading import names_in

_FORMS = {
    ColumnKind.MESSAGE: MESSAGE,
    ColumnKind.THREAD: THREAD,
    ColumnKind.PERSON: PERSON,
    ColumnKind.CASE: CASE,
    ColumnKind.STAFF: STAFF,
}

_DECIMALS = 4
ROW_GROUP_BYTES = 8 * 2**20

_NUMBERS = (ColumnKind.NUMBER, ColumnKind.MINUTES)
_IDS = (ColumnKind.MESSAGE, ColumnKind.THREAD, ColumnKind.PERSON, ColumnKind.STAFF)

# Each chunk has as many keys as would fill _CHUNK_BYTES, to judge by the chunk before it.
_CHUNK_BYTES = 2 * 2**20
_FIRST_CHUNK = 250
LARGEST_CHUNK = 5000

# Arrow's own pool keeps 50 MB more, and is no quicker here. Only a process that exports loads this.
pa.set_memory_pool(pa.system_memory_pool())


class _Sink(io.BytesIO):
    def take(self) -> bytes:
        """What has been written since the last time. Arrow keeps its own count of the position."""
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


class _Chunk(NamedTuple):
    stored: pa.RecordBatch
    names: Mapping[int, list[Name]]  # by thread, where words are to be masked
    share: float  # of the table, with those before it


def write_table(
    store: Store,
    request: ExportRequest,
    selection: Selection,
    on_progress: Callable[[int, float], None],
) -> Iterator[bytes]:
    pseudonyms = None if request.identified else load_pseudonyms(store, request.study)

    def columns() -> Iterator[list[pa.Array]]:
        chunks, written = _chunks(store, request, selection), 0
        # SQLite works in this process, where a second thread only contends for the interpreter.
        is_remote = store.engine.dialect.name != "sqlite"
        for stored, names, share in _one_ahead(chunks) if is_remote else chunks:
            if len(stored):
                yield _disclosed(request.columns, stored, pseudonyms, names)
            on_progress(written := written + len(stored), share)

    return (_as_parquet if request.format == "parquet" else as_csv)(request, columns())


def masked(texts: pa.Array, threads: list[int], names: Mapping[int, list[Name]]) -> pa.Array:
    """As `Masker` gives, without its slow search for details in lines that can hold none."""
    covered = _changed_where(texts, _may_hold_details(texts), _cover_by_line)
    masker = cache(lambda thread: Masker(names[thread]))
    each = zip(threads, texts.to_pylist(), covered.to_pylist(), strict=True)
    whole = [text and masker(thread).cover_names(text, rest) for thread, text, rest in each]
    return pa.array(whole, pa.string())


def as_csv(request: ExportRequest, chunks: Iterable[list[pa.Array]]) -> Iterator[bytes]:
    # Excel reads UTF-8 only behind the mark. R and pandas pass over it, but other scripts do not.
    yield codecs.BOM_UTF8 * request.excel + _lines(
        [pa.array([each.name]) for each in request.columns]
    )
    kinds = [column.kind for column in request.columns]
    for chunk in chunks:
        yield _lines([_cells(*each, request.identified) for each in zip(kinds, chunk, strict=True)])


def _changed_where(
    texts: pa.Array, where: pa.Array, change: Callable[[list[Any]], Iterable[str]]
) -> pa.Array:
    if not where.true_count:
        return texts
    where = where.fill_null(False)
    changed = pa.array(change(texts.filter(where).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, where, changed)


def _changed_once_each(texts: pa.Array, change: Callable[[list[Any]], Iterable[str]]) -> pa.Array:
    """`change` is given each distinct text once, and none that is missing."""
    coded = texts.dictionary_encode()
    return pa.array(change(coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def _cover_by_line(texts: list[str]) -> list[str]:
    split = pc.split_pattern(pa.array(texts, pa.string()), "\n")
    lines = split.flatten()
    lines = _changed_where(lines, _may_hold_details(lines), partial(map, cover_details))
    return list(pc.binary_join(pa.ListArray.from_arrays(split.offsets, lines), "\n").to_pylist())


def _may_hold_details(texts: pa.Array) -> pa.Array:
    return pc.match_substring_regex(texts, MAY_HOLD_DETAILS)


def _disclosed(
    columns: Sequence[ExportColumn],
    stored: pa.RecordBatch,
    pseudonyms: Pseudonyms | None,
    names: Mapping[int, list[Name]],
) -> list[pa.Array]:
    """Each column's values. Without `pseudonyms` they are identified. `names` is by thread."""
    parts = {each: [stored[name] for name in each.read_from] for each in columns}
    hidden: dict[ExportColumn, pa.Array] = {}
    for kind in (*_FORMS, ColumnKind.WORDS):
        if pseudonyms and (alike := [each for each in columns if each.kind is kind]):
            # As one column: most parents are also among the ids, and are then hashed once.
            together = list(map(pa.concat_arrays, zip(*map(parts.__getitem__, alike), strict=True)))
            if kind is ColumnKind.WORDS:
                whole = masked(together[0], stored["thread_key"].to_pylist() * len(alike), names)
            else:
                whole = _pseudonymised(pseudonyms, _FORMS[kind], together)
            hidden |= {
                each: whole.slice(number * len(stored), len(stored))
                for number, each in enumerate(alike)
            }

    def plain(column: ExportColumn) -> pa.Array:
        own = parts[column][-1]
        match column.kind:
            case ColumnKind.CASE:
                return own.cast(pa.string())
            case ColumnKind.REASONS:
                return _changed_once_each(own, partial(map, _codes)).fill_null("")
            case ColumnKind.MINUTES:
                return _minutes(*parts[column])
            case ColumnKind.TIME if pseudonyms:
                return own.cast(pa.date32())
        return own

    return [hidden[each] if each in hidden else plain(each) for each in columns]


def _pseudonymised(pseudonyms: Pseudonyms, form: PseudonymForm, parts: list[pa.Array]) -> pa.Array:
    parts = [part.cast(pa.string()) for part in parts]
    joined = pc.binary_join_element_wise(*parts, SEPARATOR)
    hashed = _changed_once_each(joined, partial(pseudonyms.each, form))
    return pc.if_else(pc.equal(parts[-1], ""), "", hashed)


def _minutes(start: pa.Array, end: pa.Array) -> pa.Array:
    microseconds = pc.subtract(end, start).cast(pa.int64()).cast(pa.float64(), safe=False)
    minutes = pc.divide(pc.divide(microseconds, 1e6), 60.0)
    return pc.max_element_wise(minutes, 0.0, skip_nulls=False)


def _codes(reasons: str) -> str:
    return " ".join(json.loads(reasons) or ())


def _as_parquet(request: ExportRequest, chunks: Iterable[list[pa.Array]]) -> Iterator[bytes]:
    types = {
        ColumnKind.COUNT: pa.int32(),
        ColumnKind.DAY: pa.date32(),
        ColumnKind.TIME: pa.timestamp("us", "UTC") if request.identified else pa.date32(),
        **dict.fromkeys(_NUMBERS, pa.float64()),
    }
    schema = pa.schema(
        pa.field(name, types.get(kind, pa.string()), metadata={"description": meaning})
        for name, kind, meaning, _ in request.columns
    )

    def array(values: pa.Array, field: pa.Field) -> pa.Array:
        if field.type == pa.float64():
            return pc.divide(_last_places(values), 10.0**_DECIMALS)
        return values.cast(field.type)

    sink, group, size = _Sink(), [], 0
    with parquet.ParquetWriter(sink, schema, compression="snappy") as writer:
        for chunk in chunks:
            group.append(pa.record_batch(list(map(array, chunk, schema)), schema=schema))
            size += group[-1].nbytes
            if size > ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
                yield sink.take()
        writer.write_table(pa.Table.from_batches(group, schema))
    yield sink.take()


def _cells(kind: ColumnKind, values: pa.Array, identified: bool) -> pa.Array:
    if kind in _NUMBERS:
        whole = _last_places(values).cast(pa.int64())
        return whole.view(pa.decimal64(18, _DECIMALS)).cast(pa.string())
    if pa.types.is_timestamp(values.type):
        return _iso(values)
    if not pa.types.is_string(values.type):
        return values.cast(pa.string())
    if kind in (ColumnKind.TEXT, ColumnKind.WORDS, ColumnKind.LINK) or (
        identified and kind in _IDS
    ):
        doubtful = pc.match_substring_regex(values, MAY_BE_FORMULA)
        values = _changed_where(values, doubtful, partial(map, inert))
    return _quoted(values)


def _last_places(numbers: pa.Array) -> pa.Array:
    """Each number, rounded, as a count of its last decimal place. NaN is a missing one."""
    scaled = numbers.to_numpy(zero_copy_only=False) * 10.0**_DECIMALS
    return pa.array(np.rint(scaled), from_pandas=True)


def _iso(times: pa.Array) -> pa.Array:
    written = pc.replace_substring(times.cast(pa.string()), " ", "T")
    return pc.binary_join_element_wise(pc.replace_substring(written, ".000000", ""), "Z", "")


def _quoted(texts: pa.Array) -> pa.Array:
    """Only where it is needed. Arrow's own CSV writer quotes every text or none."""
    needed = pc.match_substring_regex(texts, '[",\r\n]')
    if not needed.true_count:
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(needed, quoted, texts)


def _lines(cells: list[pa.Array]) -> bytes:
    lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
    listed = pa.ListArray.from_arrays([0, len(lines)], lines.cast(pa.binary()))
    return bytes(pc.binary_join(listed, b"\r\n")[0].as_py() + b"\r\n")


def _chunks(store: Store, request: ExportRequest, selection: Selection) -> Iterator[_Chunk]:
    with store.read() as session:
        query = TABLES[request.table].query(session, selection, request.with_words)
        reader = ArrowReader(session, query.rows, query.key)
    # What one query gives goes to a file, so that a slow download keeps no query open.
    with tempfile.TemporaryFile() as spool:
        if query.keys is None:
            yield from _summed(store, reader, spool)
        else:
            yield from _by_key(store, query, reader, spool, request.is_masked)


def _by_key(
    store: Store, query: ExportQuery, reader: ArrowReader, spool: IO[bytes], masks: bool
) -> Iterator[_Chunk]:
    with store.read() as session:
        spool.writelines(np.array(keys, np.int64).tobytes() for keys in read_keys(session, query))
    end, _, size = spool.tell(), spool.seek(0), min(_FIRST_CHUNK, LARGEST_CHUNK)
    while keys := np.frombuffer(spool.read(8 * size), np.int64).tolist():
        with store.read() as session:
            stored = reader.chunk(session, keys)
            names = names_in(session, stored["thread_key"].unique().to_pylist()) if masks else {}
        yield _Chunk(stored, names, spool.tell() / end)
        size = min(LARGEST_CHUNK, 1 + _CHUNK_BYTES * len(keys) // (1 + stored.nbytes))


def _summed(store: Store, reader: ArrowReader, spool: IO[bytes]) -> Iterator[_Chunk]:
    with store.read() as session:
        for stored in reader.stream(session):
            pickle.dump(stored, spool)
    end, _ = spool.tell(), spool.seek(0)
    while spool.tell() < end:
        yield _Chunk(pickle.load(spool), {}, spool.tell() / end)


def _one_ahead(chunks: Iterator[_Chunk]) -> Iterator[_Chunk]:
    """The database works on the next while this one is written."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, chunks, None)
        while chunk := coming.result():
            coming = pool.submit(next, chunks, None)
            yield chunk
