"""Writes `languages.json`: the counts that an admin sees before accepting a language.

python -m classifiers.evaluation.languages DATA_FOLDER MODEL_CACHE
"""

import json
from collections.abc import Iterator
from pathlib import Path

import typer

from classifiers.behaviour.suite import languages_of, load_cases
from classifiers.data.examples import Text
from classifiers.data.folder import OTHER_LANGUAGES, load_examples
from classifiers.data.reading import read_records
from classifiers.labels import URGENT_LABELS
from classifiers.models import Models
from classifiers.records import Record


def write_counts(data: Path, model_cache: Path) -> None:
    """For each language, origin and truth: how many were raised, and of how many."""
    models = Models.load(model_cache)
    keys, records = zip(*_cases(data), strict=True)
    counts: dict[str, dict[str, dict[str, list[int]]]] = {}
    judgements = models.judge(read_records(models.reader, records))
    for (language, origin, truth), judgement in zip(keys, judgements, strict=True):
        of_origin = counts.setdefault(language, {})
        pair = of_origin.setdefault(origin, {"urgent": [0, 0], "calm": [0, 0]})[truth]
        pair[0] += judgement.triage in URGENT_LABELS
        pair[1] += 1
    lines = (f" {json.dumps(code)}: {json.dumps(counts[code])}" for code in sorted(counts))
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _cases(data: Path) -> Iterator[tuple[tuple[str, str, str], Record[Text]]]:
    for truth in ("urgent", "calm"):
        kind = f"foreign_{truth}"
        for language, record in zip(languages_of(kind), load_cases(kind), strict=True):
            yield (language, "written", truth), record
    for example in load_examples(data, [OTHER_LANGUAGES]):
        if example.split == "test" and example.risk is not None:
            yield (example.language, "rated", "urgent" if example.risk else "calm"), example.record


if __name__ == "__main__":
    typer.run(write_counts)
