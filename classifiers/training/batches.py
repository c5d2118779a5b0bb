"""Lessons as batches of windows, packed end to end so that nothing is spent on padding."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from classifiers.data.examples import Example, contents, last_record
from classifiers.encoder.windows import WINDOW_TOKENS, Window, pack
from classifiers.heads.network import CONTEXT_ROLES, record_flags
from classifiers.training.opinions import keys_of, mean_opinions
from classifiers.training.preparation import (
    COLUMNS,
    Targets,
    for_each,
    label_targets,
    own_sentences,
    tone_of,
)

_ROW = WINDOW_TOKENS + 2
_MOST_WINDOWS = 6
# How far a real message's label is trusted against the teachers. A written one is trusted wholly.
_LABEL_WEIGHT = 0.6

Batch = dict[str, Any]


def lesson_targets(examples: Sequence[Example], work: Path | None) -> Targets:
    """Labels where there are some, softened by the teachers; else the teachers' chances."""
    labels = label_targets(examples)
    opinions = mean_opinions(work, keys_of([example.record for example in examples]))
    trust = np.array([[1 if e.source == "written" else _LABEL_WEIGHT] for e in examples])
    blend = trust * labels + (1 - trust) * opinions
    targets = np.where(np.isnan(labels), opinions, np.where(np.isnan(opinions), labels, blend))
    targets[[not example.is_reply for example in examples], COLUMNS["reply"]] = np.nan
    return targets.astype(np.float32)


class Material:
    """Examples, tokenised once, from which any batch can be made."""

    def __init__(
        self, examples: Sequence[Example], tokenizer: Tokenizer, work: Path | None
    ) -> None:
        self.examples = examples
        self.targets = lesson_targets(examples, work)
        records = [example.record for example in examples]
        sentences = for_each(own_sentences, contents(records, history=False))
        tones = for_each(tone_of, [e.follow_up for e in examples if e.follow_up])
        self.next_tone = np.array([tones[e.follow_up] if e.follow_up else np.nan for e in examples])

        distinct = list(dict.fromkeys(s for found in sentences.values() for s in found))
        numbers = {sentence: number for number, sentence in enumerate(distinct)}
        self.sentences = {text: [numbers[s] for s in found] for text, found in sentences.items()}
        encoded = tokenizer.encode_batch_fast(distinct, add_special_tokens=False)
        self.tokens = [found.ids for found in encoded]

        # What the teachers made of each sentence alone is what highlights are trained on.
        lone = [text for text, found in self.sentences.items() if len(found) == 1]
        opinions = mean_opinions(work, keys_of([last_record([("", text)]) for text in lone]))
        seen = np.isfinite(opinions[:, 0])
        rows = np.array([self.sentences[text][0] for text in lone])
        self.sentence_targets = np.full((len(distinct) + 1, 4), np.nan, np.float32)
        self.sentence_targets[rows[seen]] = opinions[seen, COLUMNS["triage"]]

    def batch(self, chosen: Sequence[int]) -> Batch:
        records = [self.examples[index].record for index in chosen]
        texts = contents(records, history=False)
        # One row more than there are texts, which stands for absent context.
        table = np.full((len(texts) + 1, _MOST_WINDOWS), -1)
        windows: list[tuple[Window, list[int]]] = []
        for number, text in enumerate(texts):
            numbers = self.sentences[text]
            found = pack([self.tokens[sentence] for sentence in numbers])[:_MOST_WINDOWS]
            table[number, : len(found)] = range(len(windows), len(windows) + len(found))
            windows += [(window, numbers) for window in found]
        rows = {text: number for number, text in enumerate([*texts, None])}
        return {
            **self._packed(windows),
            "windows": table,
            **{
                role: np.array([rows[getattr(record, role)] for record in records])
                for role in ("own", *CONTEXT_ROLES)
            },
            "flags": np.array([record_flags(record) for record in records], np.float32),
            "targets": self.targets[list(chosen)],
            "next_tone": self.next_tone[list(chosen)].astype(np.float32),
        }

    def _packed(self, windows: Sequence[tuple[Window, list[int]]]) -> Batch:
        """Padding belongs to one more window, and the tokens between sentences to sentence 0."""
        sizes = [len(window.tokens) for window, _ in windows]
        tokens, places, sentence_of = np.zeros((3, len(windows), _ROW), np.int64)
        window_of = np.full_like(tokens, len(windows))
        filled = np.zeros(len(windows), np.int64)
        sentences = [-1]
        for number in np.argsort(sizes)[::-1]:
            (window, numbers), size = windows[number], sizes[number]
            row = int(np.argmax(filled + size <= _ROW))
            offset = filled[row]
            tokens[row, offset : offset + size] = window.tokens
            places[row, offset : offset + size] = np.arange(size)
            window_of[row, offset : offset + size] = number
            for index, start, end in window.spans:
                sentence_of[row, offset + start : offset + end] = len(sentences)
                sentences.append(numbers[index])
            filled[row] += size
        used = filled > 0
        return {
            "tokens": tokens[used],
            "places": places[used],
            "window_of": window_of[used],
            "sentence_of": sentence_of[used],
            "sizes": np.array([*sizes, 0], np.float32),
            "sentence_targets": self.sentence_targets[sentences],
        }
