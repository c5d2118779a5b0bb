"""A large model that reads a message and its context together, and labels the lessons.

It is far too slow to ship. The encoder learns from its labels on many more messages than people
or language models have labelled.
"""

import logging
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from classifiers.data.examples import Example, Text, contents
from classifiers.labels import WIDTH
from classifiers.records import Record
from classifiers.training.fitting import device, fit, half_precision
from classifiers.training.lessons import Lessons, for_teachers
from classifiers.training.opinions import save_opinions
from classifiers.training.preparation import (
    Targets,
    conditions,
    for_each,
    label_loss,
    label_targets,
    own_sentences,
    summary,
    to_chances,
)

TEACHER_MODEL = "FacebookAI/roberta-large"
_MOST_TOKENS = 512
_CONTEXT_TOKENS = {"opener": 150, "parent": 70, "previous": 50}
_EPOCHS, _BATCH, _RATE = 2, 64, 2.5e-5
_LABELLING_TOKENS = 60_000  # in one batch

log = logging.getLogger(__name__)


class Teacher(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(name, dtype=torch.float32, add_pooling_layer=False)
        self.output = nn.Linear(self.encoder.config.hidden_size, WIDTH)

    def forward(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        padding = self.encoder.config.pad_token_id
        rows = np.full((len(prompts), max(map(len, prompts))), padding)
        for row, prompt in zip(rows, prompts, strict=True):
            row[: len(prompt)] = prompt
        tokens = torch.from_numpy(rows).to(device(), non_blocking=True)
        with half_precision():
            states = self.encoder(tokens, attention_mask=tokens != padding).last_hidden_state
        logits: torch.Tensor = self.output(states[:, 0].float())
        return logits


def teach(lessons: Lessons, dev: Sequence[Example], work: Path, name: str, seed: int) -> None:
    """Fine-tune one teacher, and save its chances for every lesson."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    known, unknown = _labelled(lessons, rng), for_teachers(lessons)
    prompts = _prompts(name, [example.record for example in (*known, *dev, *unknown)])
    dev_prompts = prompts[len(known) : len(known) + len(dev)]
    model = Teacher(name).to(device())

    def report(step: int) -> None:
        log.info("Teacher, step %d: %s", step, summary(_label(model, dev_prompts), dev))

    checkpoint = work / f"teacher-{seed}.checkpoint"
    _fine_tune(model, prompts[: len(known)], label_targets(known), rng, checkpoint, report)
    log.info("The teacher is labelling %d lessons", len(unknown))
    if device().type == "cuda":
        model.encoder.bfloat16()
    chances = _label(model, prompts[len(known) + len(dev) :])
    save_opinions(work / f"teacher-{seed}.npz", [example.record for example in unknown], chances)


def _labelled(lessons: Lessons, rng: random.Random) -> list[Example]:
    known = [*lessons["labelled_posts"], *lessons["labelled_comments"], *lessons["written"]]
    for kind, share in (("buried", 0.025), ("recast", 0.12), ("sweetened", 0.04)):
        variations = [e for e in lessons[kind] if e.triage or e.reply]
        known += rng.sample(variations, round(len(variations) * share))
    return known


def _fine_tune(
    model: Teacher,
    prompts: Sequence[list[int]],
    labels: Targets,
    rng: random.Random,
    checkpoint: Path,
    report: Callable[[int], None],
) -> None:
    targets, supposed = (torch.from_numpy(a).to(device()) for a in (labels, conditions(labels)))
    batches = [batch for _ in range(_EPOCHS) for batch in _even_batches(prompts, rng)]

    def loss_of(rows: list[int]) -> torch.Tensor:
        return label_loss(model([prompts[row] for row in rows]), targets[rows], supposed[rows])

    steps, quick = len(batches), ("output",)
    fit(model, lambda step: batches[step:], loss_of, steps, _RATE, checkpoint, report, quick=quick)


def _prompts(name: str, records: Sequence[Record[Text]]) -> list[list[int]]:
    sentences = for_each(own_sentences, contents(records, history=False))
    tokenizer = AutoTokenizer.from_pretrained(name)
    backend = tokenizer.backend_tokenizer
    backend.no_truncation()
    backend.no_padding()

    def encode(texts: list[str]) -> list[list[int]]:
        return [found.ids for found in backend.encode_batch_fast(texts, add_special_tokens=False)]

    tokens = dict(
        zip(sentences, encode([" " + " ".join(s) for s in sentences.values()]), strict=True)
    )
    names = ["post:", "author:", "reply:", *(f"{role}:" for role in _CONTEXT_TOKENS)]
    marks = dict(zip(names, encode(names), strict=True))

    def ends(text: Text, most: int) -> list[int]:
        ids = tokens[text]
        return ids if len(ids) <= most else ids[: most // 2] + ids[-(most // 2) :]

    def prompt(record: Record[Text]) -> list[int]:
        context = [tokenizer.sep_token_id]
        for role, most in _CONTEXT_TOKENS.items():
            text = getattr(record, role)
            if text is not None and (role == "opener" or text is not record.opener):
                context += [*marks[f"{role}:"], *ends(text, most), tokenizer.sep_token_id]
        who = "post:" if record.opens else "author:" if record.by_thread_author else "reply:"
        start = [tokenizer.cls_token_id, *marks[who]]
        return start + ends(record.own, _MOST_TOKENS - len(start) - len(context)) + context

    return [prompt(record) for record in records]


def _even_batches(prompts: Sequence[list[int]], rng: random.Random) -> list[list[int]]:
    """Of roughly one length, to spare padding, but not so even that a batch is of one source."""
    order = sorted(range(len(prompts)), key=lambda row: len(prompts[row]) + rng.uniform(0, 90))
    batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
    rng.shuffle(batches)
    return batches


@torch.no_grad()
def _label(model: Teacher, prompts: Sequence[list[int]]) -> Targets:
    model.eval()
    order = sorted(range(len(prompts)), key=lambda row: -len(prompts[row]))
    logits, start = [], 0
    while start < len(order):
        end = start + _LABELLING_TOKENS // len(prompts[order[start]])
        logits.append(model([prompts[row] for row in order[start:end]]))
        start = end
    return to_chances(torch.cat(logits))[np.argsort(order)]
