"""Fine-tuning the two small encoders, each as it is used in scoring."""

import copy
import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrize
from torch.utils.data import DataLoader
from transformers import AutoModel

from classifiers.arrays import Floats, urgency
from classifiers.encoder.weights import load_tuned, save_difference
from classifiers.heads import network
from classifiers.labels import COLUMNS, LOWEST_PEAK, PEAKS, SENTENCE_COLUMNS, SENTENCE_WIDTH, WIDTH
from classifiers.models import shipped_heads
from classifiers.records import VECTOR_SIZE
from classifiers.training.batches import Batch, Material
from classifiers.training.fitting import Weights, device, fit, half_precision
from classifiers.training.preparation import (
    CRISIS,
    RED,
    Targets,
    cross_entropy,
    label_loss,
    summary,
    tag_loss,
    to_chances,
)

# Vectors are held near the base model's, so that they still serve for topics and similarity.
_ANCHOR_WEIGHT = 0.25
_WINDOW_WEIGHT, _SENTENCE_WEIGHT, _TONE_WEIGHT = 0.4, 0.4, 2.0
_RANK = 48  # of the multilingual encoder's change, which keeps its file small
_TRIAGE = COLUMNS["triage"]

log = logging.getLogger(__name__)


class Schedule(NamedTuple):
    steps: int
    batch: int
    rate: float


class Student(nn.Module):
    """An encoder with readouts for a window and for a sentence."""

    def __init__(self, base_dir: Path) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            base_dir, dtype=torch.float32, add_pooling_layer=False, attention_probs_dropout_prob=0.0
        )
        self.base = copy.deepcopy(self.encoder).requires_grad_(False)
        # Frozen, they need not be shipped, and reveal nothing of the words that were seen.
        self.encoder.embeddings.requires_grad_(False)
        if device().type == "cpu":  # the lowest layers teach least for the time that they take
            layers = self.encoder.encoder.layer
            layers[: len(layers) // 3].requires_grad_(False)
        widths = {"window": WIDTH, "sentence": SENTENCE_WIDTH}
        self.readouts = nn.ModuleDict({k: nn.Linear(VECTOR_SIZE, n) for k, n in widths.items()})

    def forward(self, batch: Batch) -> dict[str, torch.Tensor]:
        states = _states(self.encoder, batch)
        windows = _means(states, batch["window_of"], len(batch["sizes"]))
        logits = self.readouts["window"](windows)
        table = batch["windows"]
        ranks = urgency(logits[:, _TRIAGE].softmax(-1))[table].masked_fill(table < 0, -1)
        chosen = table.gather(1, ranks.argmax(1, keepdim=True))[:, 0]
        sentences = _means(states, batch["sentence_of"], len(batch["sentence_targets"]))
        return {
            "logits": logits[chosen[batch["own"]]],
            "windows": windows,
            "deciding": windows[chosen] * (chosen >= 0)[:, None],
            "sentence_logits": self.readouts["sentence"](sentences),
        }

    def loss(self, batch: Batch) -> torch.Tensor:
        raise NotImplementedError

    @torch.no_grad()
    def chances(self, material: Material, rows: Sequence[int]) -> Targets:
        self.eval()
        parts = [rows[start : start + 128] for start in range(0, len(rows), 128)]
        return to_chances(torch.cat([self(batch)["logits"] for batch in _load(material, parts, 0)]))

    def save(self, path: Path, rank: int | None = None) -> None:
        def arrays(module: nn.Module) -> dict[str, Any]:
            return {name: value.detach().cpu().numpy() for name, value in module.named_parameters()}

        save_difference(path, arrays(self.base), arrays(self.encoder), arrays(self.readouts), rank)


class EnglishStudent(Student):
    """With the heads' network on top. It continues from the weights in `start`."""

    def __init__(self, base_dir: Path, start: Path) -> None:
        super().__init__(base_dir)
        tuned = {name: torch.tensor(array) for name, array in load_tuned(base_dir, start).items()}
        self.encoder.load_state_dict({name: tuned[name] for name in self.encoder.state_dict()})
        self.readouts.load_state_dict(
            {k: tuned[f"readout.{k}"] for k in self.readouts.state_dict()}
        )
        self.network = Weights(shipped_heads(start).network)
        self.next_tone = nn.Linear(network.HIDDEN, 1)

    def forward(self, batch: Batch) -> dict[str, torch.Tensor]:
        found = super().forward(batch)
        own = batch["windows"][batch["own"]]
        sizes = batch["sizes"][own][..., None]
        each = found["sentence_logits"][1:, PEAKS]
        peaks = each.new_full((len(batch["windows"]), each.shape[1]), LOWEST_PEAK).scatter_reduce(
            0, batch["text_of"][:, None].expand_as(each), each, "amax"
        )
        inputs = {
            "mean": (found["windows"][own] * sizes).sum(1) / sizes.sum(1),
            "deciding": found["deciding"][batch["own"]],
            **{
                role: found["deciding"][batch[role]] if role in batch else batch[f"{role}_vector"]
                for role in network.CONTEXT_ROLES
            },
            "peaks": peaks[batch["own"]],
            "flags": batch["flags"],
        }
        inputs = thin_vectors(inputs, 0.1) if self.training else inputs
        hidden = network.hidden_layer(self.network.named(), inputs)
        return found | {
            "logits": all_logits(self.network.named(), hidden),
            "window_logits": found["logits"],
            "next_tone": self.next_tone(hidden)[:, 0],
        }

    def loss(self, batch: Batch) -> torch.Tensor:
        found = self(batch)
        tone = batch["next_tone"]
        tone_error = (found["next_tone"] - tone.nan_to_num()).square() * tone.isfinite()
        total: torch.Tensor = (
            label_loss(found["logits"], batch["targets"], batch["supposed"])
            + _WINDOW_WEIGHT
            * label_loss(found["window_logits"], batch["targets"], batch["supposed"])
            + _SENTENCE_WEIGHT * _sentence_loss(found["sentence_logits"], batch["sentence_targets"])
            + _TONE_WEIGHT * tone_error.mean()
        )
        if device().type == "cuda":  # a processor's short run cannot drift far
            total = total + _ANCHOR_WEIGHT * self._drift(found["windows"][:-1], batch)
        return total

    def _drift(self, windows: torch.Tensor, batch: Batch) -> torch.Tensor:
        """How far vectors have turned from the base model's, on a quarter of the batch."""
        part = {name: batch[name][::4] for name in ("tokens", "places", "window_of")}
        with torch.no_grad():
            states = _states(self.base.eval(), part)
            before = _means(states, part["window_of"], len(windows) + 1)[:-1]
        present = before.any(-1)
        return ((1 - functional.cosine_similarity(windows, before)) * present).sum() / present.sum()


class MultilingualStudent(Student):
    """Each matrix changes by a product of two thin ones (LoRA)."""

    def __init__(self, base_dir: Path) -> None:
        super().__init__(base_dir)
        self._layers = [
            m for m in self.encoder.modules() if isinstance(m, nn.Linear) and m.weight.requires_grad
        ]
        for layer in self._layers:
            layer.weight.requires_grad_(False)
            parametrize.register_parametrization(layer, "weight", _LowRank(*layer.weight.shape))

    def loss(self, batch: Batch) -> torch.Tensor:
        found = self(batch)
        logits = found["logits"]
        # People's ratings say whether a message is urgent, and no more.
        urgent = logits[:, [RED, CRISIS]].logsumexp(-1) - logits[:, :RED].logsumexp(-1)
        total: torch.Tensor = (
            label_loss(logits, batch["targets"], batch["supposed"])
            + tag_loss(urgent[:, None], batch["risk"][:, None])
            + _SENTENCE_WEIGHT
            * cross_entropy(
                found["sentence_logits"][:, _TRIAGE], batch["sentence_targets"][:, _TRIAGE]
            )
        )
        return total

    def save(self, path: Path, rank: int | None = _RANK) -> None:
        for layer in self._layers:
            parametrize.remove_parametrizations(layer, "weight")
        super().save(path, rank)


class _LowRank(nn.Module):
    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.left = nn.Parameter(torch.zeros(rows, _RANK))
        self.right = nn.Parameter(torch.randn(_RANK, columns) / columns**0.5)

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return weight + self.left @ self.right


def thin_vectors(inputs: dict[str, torch.Tensor], share: float) -> dict[str, torch.Tensor]:
    """Dropout on the vectors among the network's inputs."""
    return {
        name: functional.dropout(rows, share) if rows.shape[1] == VECTOR_SIZE else rows
        for name, rows in inputs.items()
    }


def all_logits(weights: dict[str, torch.Tensor], hidden: torch.Tensor) -> torch.Tensor:
    return torch.cat([network.output_logits(weights, hidden, name) for name in COLUMNS], -1)


def train_student(
    student: Student, material: Material, odds: Floats, schedule: Schedule, checkpoint: Path
) -> None:
    """Draws the material's first examples by their `odds`, and reports on the rest."""
    steps, batch, rate = schedule
    draws = np.random.default_rng(0).choice(len(odds), (steps, batch), p=odds / odds.sum())
    student.to(device())
    dev_rows = range(len(odds), len(material.examples))
    # On a processor, the cores are better spent on the model than on preparing batches.
    workers = min(8, os.cpu_count() or 1) if device().type == "cuda" else 0

    def report(step: int) -> None:
        dev = material.examples[len(odds) :]
        figures = summary(student.chances(material, dev_rows), dev) if dev else "done"
        log.info("%s, step %d of %d: %s", checkpoint.stem.capitalize(), step, steps, figures)

    def batches_from(step: int) -> Iterable[Batch]:
        return _load(material, draws[step:].tolist(), workers)

    fit(
        student,
        batches_from,
        student.loss,
        steps,
        rate,
        checkpoint,
        report,
        quick=("readouts", "network"),
    )


def _sentence_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    tags = slice(SENTENCE_COLUMNS["triage"].stop, None)
    return cross_entropy(logits[:, _TRIAGE], targets[:, _TRIAGE]) + tag_loss(
        logits[:, tags], targets[:, tags]
    )


def _load(material: Material, parts: Any, workers: int) -> Iterable[Batch]:
    loader = DataLoader(parts, batch_size=None, collate_fn=material.batch, num_workers=workers)
    for batch in loader:
        yield {
            name: torch.from_numpy(a).to(device(), non_blocking=True) for name, a in batch.items()
        }


def _states(encoder: Any, batch: Batch) -> torch.Tensor:
    window_of, tokens = batch["window_of"], batch["tokens"]
    same_window = window_of[:, None, :, None] == window_of[:, None, None, :]
    with half_precision():
        embedded = encoder.embeddings(
            tokens, token_type_ids=torch.zeros_like(tokens), position_ids=batch["places"]
        )
        states: torch.Tensor = encoder.encoder(embedded, attention_mask=same_window)[0]
    return states.float().flatten(0, 1)


def _means(states: torch.Tensor, group_of: torch.Tensor, groups: int) -> torch.Tensor:
    index = group_of.flatten()
    counts = states.new_zeros(groups).index_add(0, index, states.new_ones(len(index)))
    totals = states.new_zeros(groups, states.shape[1]).index_add(0, index, states)
    return totals / counts.clamp(min=1)[:, None]
