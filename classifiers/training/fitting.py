"""The one training loop, with a checkpoint to resume from."""

import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

_CHECKPOINT_SECONDS = 300
_WARM_UP, _QUICK_RATE = 0.06, 7e-4


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def half_precision() -> torch.autocast:
    """On a GPU alone: most processors are far slower in it."""
    return torch.autocast(device().type, torch.bfloat16, enabled=device().type == "cuda")


def new_weights(shapes: Mapping[str, tuple[int, ...]]) -> dict[str, torch.Tensor]:
    """Small random matrices and zero biases, by the names that the NumPy side uses."""
    return {
        name: torch.zeros(shape) if len(shape) == 1 else torch.randn(shape) / (3 * shape[0]) ** 0.5
        for name, shape in shapes.items()
    }


class Weights(nn.Module):
    """Holds named weights as parameters, for networks that are written as plain functions."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        super().__init__()
        self.names = list(weights)
        self.values = nn.ParameterList(
            torch.as_tensor(value, dtype=torch.float32).clone() for value in weights.values()
        )

    def named(self) -> dict[str, torch.Tensor]:
        return dict(zip(self.names, self.values, strict=True))

    def arrays(self) -> dict[str, Any]:
        return {name: value.detach().cpu().double().numpy() for name, value in self.named().items()}


def fit(
    model: nn.Module,
    batches_from: Callable[[int], Iterable[Any]],
    loss_of: Callable[[Any], torch.Tensor],
    steps: int,
    rate: float,
    checkpoint: Path | None = None,
    report: Callable[[int], None] | None = None,
    decay: float = 0.01,
    quick: tuple[str, ...] = (),
) -> None:
    """AdamW with a warm-up and linear decay. `batches_from(n)` yields the batches from step n.

    The parts named in `quick` sit on top of an encoder, and need a higher rate than it can bear.
    """
    trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
    groups = [
        {
            "params": [p for name, p in trained.items() if name.startswith(quick) == is_quick],
            "peak": peak,
        }
        for is_quick, peak in ((False, rate), (True, max(rate, _QUICK_RATE)))
    ]
    optimizer = torch.optim.AdamW(groups, rate, (0.9, 0.98), weight_decay=decay, fused=True)
    done = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["done"]
    saved_at = time.monotonic()
    model.train()
    for step, batch in enumerate(batches_from(done), done + 1):
        warmth = min(step / (_WARM_UP * steps), (steps + 1 - step) / ((1 - _WARM_UP) * steps), 1)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * warmth
        loss_of(batch).backward()
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if report and (step % max(1, steps // 5) == 0 or step == steps):
            report(step)
            model.train()
        if checkpoint and time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "done": step}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            saved_at = time.monotonic()
    model.eval()
