"""Running the encoder over examples."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from rich.console import Console
from rich.progress import track

from classifiers.data.examples import Text, contents, convert
from classifiers.encoder.reader import Reader
from classifiers.records import Reading, Record


def read_records(
    reader: Reader,
    records: Sequence[Record[Text]],
    history: bool = True,
    known: dict[Text, Reading] | None = None,
) -> list[Record[Reading]]:
    """Read each distinct text once. Without `history` there is less to read, and no forecast.

    Readings are taken from `known`, and added to it.
    """
    readings = {} if known is None else known
    texts = [text for text in contents(records, history) if text not in readings]
    console = Console(stderr=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda text: reader.read(text), texts)
        shown = track(
            results, "Reading", len(texts), console=console, disable=not console.is_terminal
        )
        readings.update(zip(texts, shown, strict=True))
    return [convert(record, readings.__getitem__, history) for record in records]
