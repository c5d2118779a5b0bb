"""Making an export's file, once its order has been checked and audited."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from core.accounts.masking import Name
from core.accounts.pseudonyms import load_pseudonyms
from core.export.columns import TABLES
from core.export.formats import as_csv, as_parquet
from core.export.orders import Order
from core.export.values import disclosed
from core.store import Store
from db.export.plans import Plan, read_keys
from db.export.reading import Reader
from db.forum.browsing import names_in
from db.forum.filters import Selection

# Each chunk has as many keys as would fill CHUNK_BYTES, to judge by the chunk before it.
CHUNK_BYTES = 2 * 2**20
FIRST_CHUNK = 250
LARGEST_CHUNK = 5000

pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own keeps 50 MB more, and is no quicker here


class _Chunk(NamedTuple):
    stored: pa.RecordBatch
    names: Mapping[int, list[Name]]  # by thread, where words are to be masked
    share: float  # of the table, with those before it


def write_table(
    store: Store, order: Order, selection: Selection, on_progress: Callable[[int, float], None]
) -> Iterator[bytes]:
    pseudonyms = None if order.identified else load_pseudonyms(store, order.study)

    def columns() -> Iterator[list[pa.Array]]:
        chunks, written = _chunks(store, order, selection), 0
        # SQLite works in this process, where a second thread only contends for the interpreter.
        is_remote = store.engine.dialect.name != "sqlite"
        for stored, names, share in _one_ahead(chunks) if is_remote else chunks:
            if len(stored):
                yield disclosed(order.columns, stored, pseudonyms, names)
            on_progress(written := written + len(stored), share)

    return (as_parquet if order.format == "parquet" else as_csv)(order, columns())


def _chunks(store: Store, order: Order, selection: Selection) -> Iterator[_Chunk]:
    with store.read() as session:
        plan = TABLES[order.table].plan(session, selection, order.with_words)
        reader = Reader(session, plan.rows, plan.key)
    # What one query gives goes to a file, so that a slow download keeps no query open.
    with tempfile.TemporaryFile() as spool:
        if plan.keys is None:
            yield from _summed(store, reader, spool)
        else:
            masks = order.with_words and not order.identified
            yield from _by_key(store, plan, reader, spool, masks)


def _by_key(
    store: Store, plan: Plan, reader: Reader, spool: IO[bytes], masks: bool
) -> Iterator[_Chunk]:
    with store.read() as session:
        spool.writelines(np.array(keys, np.int64).tobytes() for keys in read_keys(session, plan))
    end, _, size = spool.tell(), spool.seek(0), min(FIRST_CHUNK, LARGEST_CHUNK)
    while keys := np.frombuffer(spool.read(8 * size), np.int64).tolist():
        with store.read() as session:
            stored = reader.chunk(session, keys)
            names = names_in(session, stored["thread_key"].unique().to_pylist()) if masks else {}
        yield _Chunk(stored, names, spool.tell() / end)
        size = min(LARGEST_CHUNK, 1 + CHUNK_BYTES * len(keys) // (1 + stored.nbytes))


def _summed(store: Store, reader: Reader, spool: IO[bytes]) -> Iterator[_Chunk]:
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
