import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.numpy import load_file
from transformers import AutoModel

from classifiers.encoder.cache import built_encoder, encoder_folder
from classifiers.encoder.encoder import Encoder
from classifiers.encoder.graph import encoder_graph
from classifiers.encoder.weights import (
    ENGLISH,
    MULTILINGUAL,
    SHIPPED,
    find_base,
    load_tuned,
    save_difference,
)
from classifiers.encoder.windows import load_vocabulary
from classifiers.errors import ModelError
from core.settings import Environment

TEXT = "I planted the beans on Sunday and now I cannot stop checking on them. " * 12


@pytest.fixture(scope="module")
def base():
    return find_base(Environment().base_model)


@pytest.mark.parametrize(("model", "text"), [(ENGLISH, TEXT), (MULTILINGUAL, "Sembré las habas.")])
def test_the_quantised_graph_computes_what_transformers_does(models, home, model, text):
    folder = find_base(Environment().base_model, model)
    weights = load_tuned(folder, SHIPPED, model)
    reference = AutoModel.from_pretrained(folder)
    reference.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)
    tokenize, start, end = load_vocabulary(folder / model.vocabulary)
    tokens = [start, *tokenize(text), end]
    expected = reference(torch.tensor([tokens])).last_hidden_state.detach().numpy()

    session = onnxruntime.InferenceSession(encoder_graph(weights).SerializeToString())
    words, places, kinds = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    inputs = {
        "words": words[None, tokens].astype("f2"),
        "places": places[None, : len(tokens)] + kinds[0],
    }
    np.testing.assert_allclose(session.run(None, inputs)[0], expected, atol=1e-2)
    encoder = Encoder(encoder_folder(home / "models", SHIPPED, model), model)
    exact, quantised = expected[0].mean(0), encoder.encode([text]).mean
    assert exact @ quantised / np.linalg.norm(exact) / np.linalg.norm(quantised) > 0.97


def test_the_vocabularies_number_words_as_their_models_do(base):
    assert len(load_vocabulary(base / ENGLISH.vocabulary).tokenize(TEXT)) > 128
    folder = find_base(Environment().base_model, MULTILINGUAL)
    # As the model's own tokenizer.json numbers them.
    assert load_vocabulary(folder / MULTILINGUAL.vocabulary).tokenize("Hello world") == [
        35378,
        8999,
    ]


@pytest.mark.parametrize("rank", [None, 4])
def test_the_difference_restores_the_tuned_weights(base, tmp_path, rank):
    before = load_file(base / "model.safetensors")
    name = "encoder.layer.0.output.dense.weight"
    left, right = (np.random.default_rng(0).normal(0, 0.05, (n, 4)) for n in before[name].shape)
    tuned = before[name] + (left @ right.T).astype("f4")
    save_difference(tmp_path / ENGLISH.difference, before, {**before, name: tuned}, {}, rank)
    assert len(load_file(tmp_path / ENGLISH.difference)) == 2
    np.testing.assert_allclose(load_tuned(base, tmp_path)[name], tuned, atol=3e-4)


def test_another_base_model_is_refused_by_name(tmp_path):
    with pytest.raises(ModelError, match=r"lacks config\.json"):
        find_base(tmp_path)
    for name in ENGLISH.files:
        (tmp_path / name).write_text("{}")
    with pytest.raises(ModelError, match="is not sentence-transformers/all-MiniLM-L6-v2"):
        built_encoder(tmp_path / "cache", SHIPPED, tmp_path)
