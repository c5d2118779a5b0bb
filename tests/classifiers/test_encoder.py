import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.numpy import load_file
from transformers import AutoModel

from classifiers.encoder.cache import built_encoder
from classifiers.encoder.graph import encoder_graph
from classifiers.encoder.weights import (
    BASE_FILES,
    ENCODER_FILE,
    SHIPPED,
    find_base,
    load_tuned,
    save_difference,
)
from classifiers.encoder.windows import load_tokenizer
from classifiers.errors import ModelError
from classifiers.records import Text
from core.settings.environment import Environment

TEXT = "I planted the beans on Sunday and now I cannot stop checking on them. " * 12


@pytest.fixture(scope="module")
def base():
    return find_base(Environment().base_model)


def test_the_graph_computes_what_transformers_does(base, models):
    weights = load_tuned(base, SHIPPED)
    reference = AutoModel.from_pretrained(base)
    reference.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)
    tokens = np.array([load_tokenizer(base).encode(TEXT).ids], np.int32)
    assert tokens.size > 128
    expected = reference(torch.tensor(tokens)).last_hidden_state.detach().numpy()

    session = onnxruntime.InferenceSession(encoder_graph(weights).SerializeToString())
    np.testing.assert_allclose(session.run(None, {"tokens": tokens})[0], expected, atol=1e-3)
    exact, quantised = expected[0].mean(0), models.read(Text("", TEXT)).mean.astype(np.float32)
    assert exact @ quantised / np.linalg.norm(exact) / np.linalg.norm(quantised) > 0.97


def test_the_difference_restores_the_tuned_weights(base, tmp_path):
    before = load_file(base / "model.safetensors")
    name = "encoder.layer.0.output.dense.weight"
    tuned = before[name] + np.random.default_rng(0).normal(0, 0.01, before[name].shape).astype("f4")
    save_difference(tmp_path / ENCODER_FILE, before, {**before, name: tuned}, {})
    assert len(load_file(tmp_path / ENCODER_FILE)) == 2
    np.testing.assert_allclose(load_tuned(base, tmp_path)[name], tuned, atol=3e-4)


def test_another_base_model_is_refused_by_name(tmp_path):
    with pytest.raises(ModelError, match=r"lacks config\.json"):
        find_base(tmp_path)
    for name in BASE_FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(ModelError, match="is not sentence-transformers/all-MiniLM-L6-v2"):
        built_encoder(tmp_path / "cache", SHIPPED, tmp_path)
