"""Builds a quantised encoder into a folder. `cache.py` runs this in a process of its own."""

import errno
import logging
import shutil
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import save

from classifiers.encoder.cache import (
    GRAPH_FILE,
    READOUTS_FILE,
    ROOM_NEEDED,
    WORDS_FILE,
    cannot_build,
)
from classifiers.encoder.graph import encoder_graph
from classifiers.encoder.weights import BASES, NAMES, BaseEncoder, digest, find_base, load_tuned
from classifiers.errors import ModelError


def build(
    base: BaseEncoder, target: Path, weights_dir: Path, named_dir: Path | None = None
) -> None:
    base_dir = find_base(named_dir, base)
    weights = load_tuned(base_dir, weights_dir, base)
    vocabulary = base_dir / base.vocabulary
    if digest(vocabulary) != base.vocabulary_sha256:  # a changed one would load, and misread
        raise ModelError(f"{vocabulary.resolve()} is damaged. Remove it and download it again.")
    quantize_dynamic(
        encoder_graph(weights),
        target / GRAPH_FILE,
        op_types_to_quantize=["MatMul", "Attention"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        # Full 8-bit weights overflow on x86 processors without VNNI, and would score differently.
        reduce_range=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    readouts = {name: array for name, array in weights.items() if name.startswith("readout.")}
    readouts["places"] = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    (target / READOUTS_FILE).write_bytes(save(readouts))
    words = weights["embeddings.word_embeddings.weight"].astype(np.float16)
    (target / WORDS_FILE).write_bytes(words.data)
    shutil.copyfile(vocabulary, target / vocabulary.name)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    folder, *sources = map(Path, sys.argv[2:])
    try:
        build((BASES | {NAMES.name: NAMES})[sys.argv[1]], folder, *sources)
    except ModelError as error:
        if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            sys.exit(
                f"The disk is too full to download the base model. Free {ROOM_NEEDED}, "
                "and try again."
            )
        sys.exit(str(error))
    except OSError as error:
        sys.exit(cannot_build(folder.parents[1], error.strerror))
