"""The one encoder pass over a message."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import load_file

from classifiers.arrays import softmax, urgency
from classifiers.encoder.cache import GRAPH_FILE, READOUTS_FILE
from classifiers.encoder.windows import load_tokenizer, pack, tokenize
from classifiers.records import Reading, Text
from classifiers.text.cues import find_cues
from classifiers.text.language import foreign_share, has_no_words
from classifiers.text.sentences import Sentence, split_message
from classifiers.text.spelling import respell, tidy
from classifiers.tone.vader import message_tone

MOST_HIGHLIGHTS = 3
_GRAVITY = np.array([0, 1, 3, 5])  # of green, amber, red and crisis
# A sentence is highlighted when it is at least this grave, measured against the gravest.
_HIGHLIGHT_SHARE = 0.5
# The vocabulary is in order of frequency, and its later half holds many words of other languages.
_COMMON_WORDS = 12_000


class _Pass(NamedTuple):
    mean: NDArray[np.float32]
    deciding: NDArray[np.float32]
    chances: list[float]  # of each triage label, from the deciding window alone
    highlights: list[tuple[str, int, int]]
    tokens: int
    text: str


class Reader:
    """Reads messages with the quantised encoder. Threads may share one."""

    def __init__(self, folder: Path, spelling_rules: bool = True) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH_FILE, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = load_tokenizer(folder)
        ranks = self._tokenizer.get_vocab()
        self._common_words = frozenset(word for word in ranks if ranks[word] < _COMMON_WORDS)
        self._readouts = load_file(folder / READOUTS_FILE)
        self._spelling_rules = spelling_rules

    def read(self, text: Text) -> Reading:
        own = text.own_sentences()
        found = self._encode(own)
        typed = [sentence.text for sentence in own]
        cues: dict[str, Any] = {
            "alone": found.chances,
            "highlights": found.highlights,
            "tokens": found.tokens,
            "patterns": find_cues(found.text),
        }
        if text.quotations and not own:
            cues["only_title"] = True
        elif has_no_words(typed):
            cues["no_words"] = True
        elif foreign := foreign_share(typed, self._common_words):
            cues["foreign"] = round(foreign, 2)
        if text.lead_in and own:
            before = split_message("", "\n".join(text.lead_in))
            cues["run"] = self._encode([*before, *own]).chances
        vectors = found.mean.astype(np.float16), found.deciding.astype(np.float16)
        return Reading(*vectors, message_tone(own), cues)

    def _encode(self, sentences: Sequence[Sentence]) -> _Pass:
        texts = [tidy(sentence.text) for sentence in sentences]
        if self._spelling_rules:
            texts = [respell(text) for text in texts]
        windows = pack(tokenize(self._tokenizer, texts))
        each_sentence = np.zeros((len(sentences), len(_GRAVITY)))
        vectors = []
        for window in windows:
            # One window a call: dynamic quantisation would let a batch change its members' scores.
            states = self._session.run(None, {"tokens": np.array([window.tokens], np.int32)})[0][0]
            vectors.append(states.mean(axis=0))
            if window.spans:
                indices, starts, ends = np.array(window.spans).T
                means = np.add.reduceat(states[:-1], starts) / (ends - starts)[:, None]
                each_sentence[indices] = self._chances("sentence", means)
        stacked = np.stack(vectors)
        chances = self._chances("window", stacked)
        deciding = int(urgency(chances).argmax())
        sizes = np.array([len(window.tokens) for window in windows], np.float32)
        # A sentence counts for the labels that the whole message has, not for one that it might
        # suggest out of context.
        gravity = each_sentence @ (_GRAVITY * chances[deciding])
        gravest = np.argsort(-gravity, kind="stable")[:MOST_HIGHLIGHTS]
        return _Pass(
            mean=sizes @ stacked / sizes.sum(),
            deciding=stacked[deciding],
            chances=chances[deciding].round(4).tolist(),
            highlights=[
                (sentences[index].field, sentences[index].start, sentences[index].end)
                for index in gravest
                if gravity[index] >= _HIGHLIGHT_SHARE * gravity[gravest[0]]
            ],
            tokens=int(sizes.sum()),
            text="\n".join(texts),
        )

    def _chances(self, readout: str, vectors: NDArray[Any]) -> NDArray[np.float64]:
        weight, bias = (self._readouts[f"readout.{readout}.{part}"] for part in ("weight", "bias"))
        return softmax(vectors @ weight.T + bias)
