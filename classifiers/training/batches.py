"""Lessons as batches of windows, packed end to end so that nothing is spent on padding."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from classifiers.arrays import Floats
from classifiers.data.examples import Example, Text
from classifiers.encoder.windows import WINDOW_TOKENS, Vocabulary, Window, pack
from classifiers.heads.network import CONTEXT_ROLES, record_flags
from classifiers.labels import COLUMNS, SENTENCE_COLUMNS, SENTENCE_WIDTH
from classifiers.records import VECTOR_SIZE, Reading
from classifiers.training.opinions import keys_of, mean_opinions
from classifiers.training.preparation import (
    CRISIS,
    HARMFUL,
    RED,
    Targets,
    conditions,
    for_each,
    label_targets,
    own_sentences,
    tone_of,
)

_ROW = WINDOW_TOKENS + 2
_MOST_WINDOWS = 6
# How far a real message's label is trusted against the teachers, and a written one's.
_REAL_TRUST, _WRITTEN_TRUST = 0.6, 0.9

Batch = dict[str, Any]


def lesson_targets(examples: Sequence[Example], work: Path | None) -> Targets:
    """Labels where there are some, softened by the teachers; else the teachers' chances."""
    labels = label_targets(examples)
    opinions = mean_opinions(work, keys_of([example.record for example in examples]))
    harmless = [example.harms == frozenset() and not example.reply for example in examples]
    opinions[harmless, HARMFUL] = 0
    replies = opinions[:, COLUMNS["reply"]]
    replies /= replies.sum(1, keepdims=True).clip(min=1e-6)
    trust = np.array([[_WRITTEN_TRUST if e.source == "written" else _REAL_TRUST] for e in examples])
    blend = trust * labels + (1 - trust) * opinions
    targets = np.where(np.isnan(labels), opinions, np.where(np.isnan(opinions), labels, blend))
    for output in ("reply", "harms"):
        targets[[not example.is_reply for example in examples], COLUMNS[output]] = np.nan
    return targets.astype(np.float32)


class Material:
    """Examples, tokenised once, from which any batch can be made."""

    def __init__(
        self,
        examples: Sequence[Example],
        vocabulary: Vocabulary,
        work: Path | None,
        context: Mapping[Text, Reading] | None = None,
    ) -> None:
        """Given `context`, earlier messages keep those readings, and are not encoded again."""
        self.examples = examples
        self.targets = lesson_targets(examples, work)
        self._vocabulary, self._context = vocabulary, context
        self._roles = ("own", *CONTEXT_ROLES) if context is None else ("own",)
        texts = dict.fromkeys(getattr(e.record, role) for e in examples for role in self._roles)
        sentences = for_each(own_sentences, [text for text in texts if text is not None])
        tones = for_each(tone_of, [e.follow_up for e in examples if e.follow_up])
        self.next_tone = np.array([tones[e.follow_up] if e.follow_up else np.nan for e in examples])

        distinct = list(dict.fromkeys(s for found in sentences.values() for s in found))
        numbers = {sentence: number for number, sentence in enumerate(distinct)}
        self.sentences = {text: [numbers[s] for s in found] for text, found in sentences.items()}
        self.tokens = [vocabulary.tokenize(sentence) for sentence in distinct]
        self.sentence_targets = self._sentence_targets()

    def _sentence_targets(self) -> Targets:
        """What is known of each sentence from the lessons that are that sentence alone."""
        targets = np.full((len(self.tokens) + 1, SENTENCE_WIDTH), np.nan, np.float32)
        targets[:-1, SENTENCE_COLUMNS["foreign"]] = 0
        outright = self.targets * conditions(self.targets)
        for example, row in zip(self.examples, outright, strict=True):
            numbers = self.sentences[example.record.own]
            if example.language != "en":
                targets[numbers, SENTENCE_COLUMNS["foreign"]] = 1
            if len(numbers) != 1:
                continue
            known = targets[numbers[0]]
            if example.record.opens:
                for output in ("triage", "concerns", "marks"):
                    known[SENTENCE_COLUMNS[output]] = row[COLUMNS[output]]
            else:  # the worst that it does anywhere: the heads decide whether it does so here
                at = SENTENCE_COLUMNS["harms"]
                known[at] = np.fmax(known[at], row[COLUMNS["harms"]])
        return targets

    def emphasis(self) -> Floats:
        """How much more often to draw each: harmful replies and urgent comments are rare."""
        targets = np.nan_to_num(self.targets)
        is_comment = np.array([not e.record.opens for e in self.examples])
        is_real = np.array([e.source != "written" for e in self.examples])
        rarity = 2 * targets[:, HARMFUL] + targets[:, RED] + targets[:, CRISIS]
        return np.asarray(1 + rarity * is_comment * is_real, float)

    def batch(self, chosen: Sequence[int]) -> Batch:
        examples = [self.examples[index] for index in chosen]
        roles = {role: [getattr(e.record, role) for e in examples] for role in self._roles}
        texts = list(dict.fromkeys(t for found in roles.values() for t in found if t is not None))
        # One row more than there are texts, which stands for absent context.
        table = np.full((len(texts) + 1, _MOST_WINDOWS), -1)
        windows: list[tuple[Window, list[int], int]] = []
        for row, text in enumerate(texts):
            numbers = self.sentences[text]
            found = pack([self.tokens[n] for n in numbers], self._vocabulary)[:_MOST_WINDOWS]
            table[row, : len(found)] = range(len(windows), len(windows) + len(found))
            windows += [(window, numbers, row) for window in found]
        rows = {text: row for row, text in enumerate([*texts, None])}
        targets = self.targets[list(chosen)]
        return {
            **self._packed(windows),
            **self._known_context(examples),
            "windows": table,
            **{role: np.array([rows[text] for text in found]) for role, found in roles.items()},
            "flags": np.array([record_flags(example.record) for example in examples], np.float32),
            "targets": targets,
            "supposed": conditions(targets),
            "risk": np.array([example.risk for example in examples], np.float32),
            "next_tone": self.next_tone[list(chosen)].astype(np.float32),
        }

    def _known_context(self, examples: Sequence[Example]) -> Batch:
        if not self._context:
            return {}
        vectors = np.zeros((len(CONTEXT_ROLES), len(examples), VECTOR_SIZE), np.float32)
        for rows, role in zip(vectors, CONTEXT_ROLES, strict=True):
            for row, example in zip(rows, examples, strict=True):
                if text := getattr(example.record, role):
                    row[:] = self._context[text].deciding
        return {f"{role}_vector": rows for role, rows in zip(CONTEXT_ROLES, vectors, strict=True)}

    def _packed(self, windows: Sequence[tuple[Window, list[int], int]]) -> Batch:
        """Padding belongs to one more window, and the tokens between sentences to sentence 0."""
        sizes = [len(window.tokens) for window, *_ in windows]
        tokens, places, sentence_of = np.zeros((3, len(windows), _ROW), np.int64)
        window_of = np.full_like(tokens, len(windows))
        filled = np.zeros(len(windows), np.int64)
        sentences, text_of = [-1], []
        for number in np.argsort(sizes)[::-1]:
            (window, numbers, text), size = windows[number], sizes[number]
            row = int(np.argmax(filled + size <= _ROW))
            offset = filled[row]
            tokens[row, offset : offset + size] = window.tokens
            places[row, offset : offset + size] = np.arange(size)
            window_of[row, offset : offset + size] = number
            for index, start, end in window.spans:
                sentence_of[row, offset + start : offset + end] = len(sentences)
                sentences.append(numbers[index])
                text_of.append(text)
            filled[row] += size
        used = filled > 0
        return {
            "tokens": tokens[used],
            "places": places[used],
            "window_of": window_of[used],
            "sentence_of": sentence_of[used],
            "text_of": np.array(text_of, np.int64),  # of each sentence but sentence 0
            "sizes": np.array([*sizes, 0], np.float32),
            "sentence_targets": self.sentence_targets[sentences],
        }
