"""The two libraries of the `research` extra, which are slow to import and may be absent."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from classifiers.errors import ModelError

Advance = Callable[[float], None]  # takes the share of a step that is done

_DISTRIBUTIONS = {"gensim": "gensim", "umap": "umap-learn"}


def check_installed() -> None:
    if missing := [name for module, name in _DISTRIBUTIONS.items() if find_spec(module) is None]:
        raise ModelError(
            f"x2vec needs {' and '.join(missing)}. Install Lightkeeper again with its research "
            "extra: in its folder, run pip install '.[research]'"
        )


def library(module: str) -> Any:
    check_installed()
    return import_module(module)


def train_in_parts(
    model: Any, parts: Iterable[Sequence[Any]], count: int, advance: Advance
) -> None:
    """One falling learning rate over `count` parts.

    gensim reads a corpus in a thread of its own, and hangs if that raises. Between parts,
    `advance` may raise to cancel.
    """
    rates = np.linspace(model.alpha, model.min_alpha, count + 1).tolist()
    for at, part in enumerate(parts):
        model.train(
            part, total_examples=len(part), epochs=1, start_alpha=rates[at], end_alpha=rates[at + 1]
        )
        advance((at + 1) / count)
