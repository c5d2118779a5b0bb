"""Builds the quantised encoder into a folder. `cache.py` runs this in a process of its own."""

import logging
import shutil
import sys
from pathlib import Path

from onnx import TensorProto
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import save_file

from classifiers.encoder.cache import GRAPH_FILE, READOUTS_FILE
from classifiers.encoder.graph import encoder_graph
from classifiers.encoder.weights import find_base, load_tuned
from classifiers.errors import ModelError


def build(target: Path, weights_dir: Path, base_dir: Path | None) -> None:
    base_dir = find_base(base_dir)
    weights = load_tuned(base_dir, weights_dir)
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
    save_file(readouts, target / READOUTS_FILE)
    shutil.copyfile(base_dir / "tokenizer.json", target / "tokenizer.json")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    folder, weights_folder, *base_folder = map(Path, sys.argv[1:])
    try:
        build(folder, weights_folder, base_folder[0] if base_folder else None)
    except (ModelError, OSError) as error:
        sys.exit(str(error))
