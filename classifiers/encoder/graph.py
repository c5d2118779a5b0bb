"""The encoder as an ONNX graph over one window.

It is written with ONNX Runtime's fused BERT operators directly. An exporter's output has to be
fused by pattern matching, which fails silently, and at half the speed, when torch or transformers
change how they trace.
"""

import onnx
from numpy import concatenate
from onnx import TensorProto, helper, numpy_helper

from classifiers.encoder.weights import Arrays
from classifiers.records import VECTOR_SIZE

LAYERS = 6
ATTENTION_HEADS = 12
_EPSILON = 1e-12
_FUSED = "com.microsoft"


def encoder_graph(weights: Arrays) -> onnx.ModelProto:
    """Takes `tokens` [1, n] and gives `states` [1, n, VECTOR_SIZE]."""
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def add(operator: str, *inputs: object, **attributes: object) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(value, f"weights{len(constants)}"))  # type: ignore[arg-type]
                value = constants[-1].name
            names.append(value)
        output = f"value{len(nodes)}"
        nodes.append(helper.make_node(operator, names, [output], output, **attributes))  # type: ignore[arg-type]
        return output

    def project(states: str, layer: str) -> str:
        return add("MatMul", states, weights[f"{layer}.weight"].T)

    def add_and_normalise(states: str, residual: str, block: str) -> str:
        return add(
            "SkipLayerNormalization",
            project(states, f"{block}.dense"),
            residual,
            *(
                weights[f"{block}.{n}"]
                for n in ("LayerNorm.weight", "LayerNorm.bias", "dense.bias")
            ),
            domain=_FUSED,
            epsilon=_EPSILON,
        )

    places = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    states = add(
        "EmbedLayerNormalization",
        *("tokens", "", weights["embeddings.word_embeddings.weight"], places, ""),
        *(weights["embeddings.LayerNorm.weight"], weights["embeddings.LayerNorm.bias"]),
        domain=_FUSED,
        epsilon=_EPSILON,
    )
    nodes[-1].output.append("unused_mask")  # optional by the operator's schema, but not in fact
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        attended = add(
            "Attention",
            states,
            concatenate([weights[f"{part}.weight"] for part in parts]).T,
            concatenate([weights[f"{part}.bias"] for part in parts]),
            domain=_FUSED,
            num_heads=ATTENTION_HEADS,
        )
        states = add_and_normalise(attended, states, f"{layer}.attention.output")
        widened = add(
            "BiasGelu",
            project(states, f"{layer}.intermediate.dense"),
            weights[f"{layer}.intermediate.dense.bias"],
            domain=_FUSED,
        )
        states = add_and_normalise(widened, states, f"{layer}.output")
    nodes[-1].output[0] = "states"

    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info("tokens", TensorProto.INT32, [1, "n"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "n", VECTOR_SIZE])],
        constants,
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=9)
