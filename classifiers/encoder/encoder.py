"""A built encoder, run over the windows of one message."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import load_file

from classifiers.arrays import Floats, softmax, to_chances, urgency
from classifiers.encoder.cache import GRAPH_FILE, READOUTS_FILE, WORDS_FILE
from classifiers.encoder.weights import BaseEncoder
from classifiers.encoder.windows import load_vocabulary, pack
from classifiers.labels import COLUMNS, LOWEST_PEAK, SENTENCE_WIDTH


class Encoding(NamedTuple):
    mean: NDArray[np.float32]
    deciding: NDArray[np.float32]  # the most urgent window's vector
    logits: NDArray[np.float32]  # of that window alone, in `labels.COLUMNS`
    sentences: NDArray[np.float32]  # the logits of each, in `labels.SENTENCE_COLUMNS`
    tokens: int

    def chances(self, output: str) -> Floats:
        return to_chances(output, self.logits[COLUMNS[output]])


class BuiltGraph:
    """A quantised model, from tokens to their states. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH_FILE,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # fused, it took six times as long
        )
        self._readouts = load_file(folder / READOUTS_FILE)
        # Mapped, so that only the words that occur take memory.
        words = np.memmap(folder / WORDS_FILE, np.float16, "r")
        self._words = np.asarray(words).reshape(-1, self._readouts["places"].shape[1])

    def states(self, tokens: list[int]) -> NDArray[np.float32]:
        # One window a call: dynamic quantisation would let a batch change its members' scores.
        places = self._readouts["places"][None, : len(tokens)]
        states = self._session.run(None, {"words": self._words[tokens][None], "places": places})
        return np.asarray(states[0][0])

    def logits(self, readout: str, vectors: NDArray[Any]) -> NDArray[np.float32]:
        weight, bias = (self._readouts[f"readout.{readout}.{part}"] for part in ("weight", "bias"))
        return np.asarray(vectors @ weight.T + bias)


class Encoder:
    """Threads may share one."""

    def __init__(self, folder: Path, base: BaseEncoder) -> None:
        self._graph = BuiltGraph(folder)
        self._vocabulary = load_vocabulary(folder / base.vocabulary)

    def encode(self, sentences: Sequence[str]) -> Encoding:
        windows = pack([self._vocabulary.tokenize(each) for each in sentences], self._vocabulary)
        each_sentence = np.full((len(sentences), SENTENCE_WIDTH), LOWEST_PEAK, np.float32)
        vectors = []
        for window in windows:
            states = self._graph.states(window.tokens)
            vectors.append(states.mean(axis=0))
            if window.spans:
                indices, starts, ends = np.array(window.spans).T
                means = np.add.reduceat(states[:-1], starts) / (ends - starts)[:, None]
                each_sentence[indices] = self._graph.logits("sentence", means)
        stacked = np.stack(vectors)
        logits = self._graph.logits("window", stacked)
        deciding = int(urgency(softmax(logits[:, COLUMNS["triage"]])).argmax())
        sizes = np.array([len(window.tokens) for window in windows], np.float32)
        mean = sizes @ stacked / sizes.sum()
        return Encoding(mean, stacked[deciding], logits[deciding], each_sentence, int(sizes.sum()))
