"""More wordings of the short labelled messages, for the teachers to label.

A small encoder learns a few thousand cases by heart. With some of their words swapped for others
that a masked language model suggests, it has to learn which words matter.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForMaskedLM, AutoTokenizer

from classifiers.data.examples import Example, Text
from classifiers.labels import URGENT_LABELS
from classifiers.training.fitting import device, half_precision
from classifiers.training.lessons import Lessons

_LONGEST = 300  # characters
_BATCH, _MOST_TOKENS = 768, 128
# Few words are hidden at a time, so that those around them still say what fits.
_ROUNDS, _HIDDEN_SHARE = 2, 0.14
_CHOICES, _TEMPERATURE, _SAME_WORD_PENALTY = 30, 1.0, 3.0

log = logging.getLogger(__name__)


def reworded(lessons: Lessons, path: Path, model_name: str, scale: float) -> list[Example]:
    """The new wordings are kept at `path`, since the teachers' labels are of those very words."""
    originals = worth_rewording(lessons, scale)
    if not path.exists():
        log.info("Rewording %d lessons", len(originals))
        path.write_text(json.dumps(reword([e.record.own.body for e in originals], model_name)))
    return [
        Example(replace(example.record, own=Text("", body)), source=example.source)
        for example, body in zip(originals, json.loads(path.read_text()), strict=True)
    ]


def worth_rewording(lessons: Lessons, scale: float) -> list[Example]:
    real = lessons["labelled_comments"]
    rare = [e for e in real if e.reply == "harmful" or e.triage in URGENT_LABELS]
    pool = [*lessons["written"] * 5, *lessons["recast"], *real, *rare * 10]
    brief = [e for e in pool if 0 < len(e.record.own.body) < _LONGEST]
    return brief[:: max(1, round(1 / scale))]


@torch.no_grad()
def reword(bodies: Sequence[str], model_name: str) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForMaskedLM.from_pretrained(model_name).to(device()).eval()
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.enable_truncation(_MOST_TOKENS)
    pieces = backend.decode_batch([[number] for number in range(model.config.vocab_size)])
    is_word = torch.tensor([p[:1] == " " and p[1:].isalpha() for p in pieces], device=device())
    encoded = [found.ids for found in backend.encode_batch_fast([f" {body}" for body in bodies])]

    def swap_some(tokens: torch.Tensor) -> None:
        hidden = is_word[tokens] & (torch.rand(tokens.shape, device=device()) < _HIDDEN_SHARE)
        shown = tokens.masked_fill(hidden, tokenizer.mask_token_id)
        with half_precision():
            logits = model(shown, attention_mask=tokens != tokenizer.pad_token_id).logits[hidden]
        logits = logits.float().masked_fill(~is_word, -torch.inf)
        logits[torch.arange(len(logits), device=device()), tokens[hidden]] -= _SAME_WORD_PENALTY
        best = logits.topk(_CHOICES)
        drawn = (best.values / _TEMPERATURE).softmax(-1).multinomial(1)
        tokens[hidden] = best.indices.gather(1, drawn)[:, 0]

    order = sorted(range(len(bodies)), key=lambda row: len(encoded[row]))
    found: dict[int, str] = {}
    for start in range(0, len(order), _BATCH):
        rows = order[start : start + _BATCH]
        each = [torch.tensor(encoded[row]) for row in rows]
        tokens = pad_sequence(each, True, tokenizer.pad_token_id).to(device())
        for _ in range(_ROUNDS):
            swap_some(tokens)
        found.update(zip(rows, backend.decode_batch(tokens.tolist()), strict=True))
    return [found[row].strip() for row in range(len(bodies))]
