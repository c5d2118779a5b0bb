"""What int8 costs: macro-F1 of the shipped models, beside the same encoder in fp32.

Both are the same ONNX graph, with the same heads and thresholds, which were fitted on the int8
vectors. The labels are those that `lightkeeper evaluate` measures: the data folder's test split.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import onnx

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from classifiers.data.reading import read_records
from classifiers.encoder.cache import GRAPH_FILE, built_encoder
from classifiers.encoder.graph import encoder_graph
from classifiers.encoder.reader import Reader
from classifiers.encoder.weights import SHIPPED, find_base, load_tuned
from classifiers.evaluation.dataset import folder_dataset
from classifiers.evaluation.metrics import macro_f1, reply_macro_f1
from classifiers.labels import UNREAD
from classifiers.models import Models
from core.settings import Environment


def measure(bench: Bench) -> Iterator[Figure]:
    dataset = folder_dataset(bench.data, "test")
    ways = [(bench.models, {}), (unquantised(bench), {})]  # each with its readings so far
    for label, task, f1 in (
        ("triage", dataset.triage, macro_f1),
        ("reply", dataset.replies, reply_macro_f1),
    ):
        examples = task.measured[:: 40 if bench.quick else 1]
        records = [example.record for example in examples]
        truth = [getattr(example, label) for example in examples]
        int8, fp32 = (
            np.array(
                [
                    getattr(judgement, label) or UNREAD
                    for judgement in models.judge(read_records(models.reader, records, False, read))
                ]
            )
            for models, read in ways
        )
        yield Figure(
            f"Macro-F1 of {label} labels, int8",
            "library",
            f"{len(examples):,} test messages",
            f1(truth, int8),
            "macro-F1",
            ("fp32", f1(truth, fp32)),
            at_least=f1(truth, fp32) - 0.01,
            note=f"{np.sum(int8 != fp32)} labels differ",
        )


def unquantised(bench: Bench) -> Models:
    environment, folder = Environment(), bench.scratch / "fp32"
    shutil.copytree(built_encoder(environment.model_cache, SHIPPED, environment.base_model), folder)
    weights = load_tuned(find_base(environment.base_model), SHIPPED)
    onnx.save(encoder_graph(weights), folder / GRAPH_FILE)
    return replace(bench.models, reader=Reader(folder, None))
