"""Anchors for the rare and grave kinds of message, of which a forum's own sample has too few."""

import random

from classifiers.data.reading import read_records
from classifiers.encoder.reader import Reader
from classifiers.records import Reading, Record
from classifiers.training.fiction import written_examples

SAMPLE = 1500


def read_written(reader: Reader) -> list[Record[Reading]]:
    """A fixed sample of the written training cases. No behaviour case is among them."""
    examples = random.Random(0).sample(written_examples(), SAMPLE)
    return read_records(reader, [each.record for each in examples], history=False)
