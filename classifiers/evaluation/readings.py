"""Our encoder's readings, kept between runs, so that new heads are measured in seconds."""

import json
from collections.abc import Sequence

import numpy as np

from classifiers.baselines.cache import Cache, code_key, content_key
from classifiers.data.examples import Text, contents
from classifiers.data.reading import read_records
from classifiers.models import Models
from classifiers.records import Reading, Record


class Readings:
    def __init__(self, models: Models, cache: Cache) -> None:
        self._reader, self._cache = models.reader, cache
        code = code_key("encoder", "text", "tone/vader.py", "arrays.py")
        self._shelf = f"readings-{models.fingerprint}-{code}"
        self._kept = {
            key.decode(): Reading(mean, deciding, float(tone), json.loads(cues))
            for part in cache.parts(self._shelf)
            for key, mean, deciding, tone, cues in zip(
                *(part[name] for name in ("keys", "mean", "deciding", "tone", "cues")), strict=True
            )
        }

    def of(self, records: Sequence[Record[Text]]) -> list[Record[Reading]]:
        keys = {
            text: content_key([text.title, text.body, str(text.quotations), *text.lead_in])
            for text in contents(records)
        }
        known = {text: self._kept[key] for text, key in keys.items() if key in self._kept}
        read = read_records(self._reader, records, known=known)
        if new := {key: known[text] for text, key in keys.items() if key not in self._kept}:
            self._kept |= new
            arrays = {
                name: np.array([getattr(reading, name) for reading in new.values()])
                for name in ("mean", "deciding", "tone")
            }
            cues = np.array([json.dumps(reading.cues) for reading in new.values()], bytes)
            self._cache.add(self._shelf, {**arrays, "keys": np.array([*new], bytes), "cues": cues})
        return read
