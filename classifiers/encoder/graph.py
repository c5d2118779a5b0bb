"""The encoder as an ONNX graph over one window.

It is written with ONNX Runtime's fused BERT operators directly. An exporter's output has to be
fused by pattern matching, which fails silently, and at half the speed, when torch or transformers
change how they trace.
"""

import onnx
from numpy import concatenate
from onnx import TensorProto, helper, numpy_helper

from classifiers.encoder.weights import Arrays

ATTENTION_HEADS = 12
_EPSILON = 1e-12
_FUSED = "com.microsoft"


def encoder_graph(weights: Arrays) -> onnx.ModelProto:
    """Takes the embeddings of a window's `words` and `places`, and gives its `states`."""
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

    def normalise(states: str, residual: str, block: str) -> str:
        scale, shift = (weights[f"{block}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = add("Add", states, residual)
        return add("LayerNormalization", total, scale, shift, epsilon=_EPSILON)

    def add_and_normalise(states: str, residual: str, block: str) -> str:
        projected = add("Add", project(states, f"{block}.dense"), weights[f"{block}.dense.bias"])
        return normalise(projected, residual, block)

    states = normalise(add("Cast", "words", to=TensorProto.FLOAT), "places", "embeddings")
    layers = sum(name.endswith("intermediate.dense.bias") for name in weights)
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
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

    def window(name: str, kind: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(
            name, kind, [1, "n", len(weights["embeddings.LayerNorm.bias"])]
        )

    inputs = [window("words", TensorProto.FLOAT16), window("places")]
    graph = helper.make_graph(nodes, "encoder", inputs, [window("states")], constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=9)
