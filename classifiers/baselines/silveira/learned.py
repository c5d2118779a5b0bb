"""The paper's GRU, and its baseline of boosted trees. Each is trained on plain or weighted L1."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from classifiers.arrays import Floats
from classifiers.baselines.interface import Examples
from classifiers.baselines.silveira.simple import Tones
from classifiers.baselines.silveira.vectors import FrozenEncoder
from classifiers.data.examples import contents
from classifiers.training.forecaster import bin_weights

# The best of the paper's grid, and its schedule.
_REDUCED, _LAYERS, _BATCH, _EPOCHS, _PATIENCE = 62, 2, 32, 20, 3
_FACTS = 2  # a message's tone, and whether the thread's author wrote it
# The spreads to try for the vectors, on dev: at full size they drown the two facts.
_VECTOR_SCALES = (0.01, 0.03, 0.1)


@dataclass
class _Learner:
    encoder: FrozenEncoder
    tones: Tones
    weighted: bool

    def _sequences(self, examples: Examples) -> list[NDArray[np.float32]]:
        """For each example, a row a message: its vector, and then its facts."""
        texts = contents(example.record for example in examples)
        vectors = dict(zip(texts, self.encoder.vectors(texts), strict=True))
        return [
            np.array(
                [np.append(vectors[t], [self.tones.of(t), mine]) for t, mine in e.record.history],
                np.float32,
            )
            for e in examples
        ]

    def _targets(self, examples: Examples) -> tuple[Floats, Floats]:
        outcomes = self.tones.outcomes(examples)
        return outcomes, bin_weights(outcomes) if self.weighted else np.ones(len(outcomes))


class _Network(nn.Module):
    def __init__(self, centre: Floats, spread: Floats) -> None:
        super().__init__()
        self.centre, self.spread = torch.tensor(centre).float(), torch.tensor(spread).float()
        size = _REDUCED + _FACTS
        self.reduce = nn.Linear(len(centre), _REDUCED)
        self.gru = nn.GRU(size, size // 2, _LAYERS, batch_first=True)
        self.output = nn.Linear(size // 2, 1)

    def forward(self, sequences: list[NDArray[np.float32]]) -> Any:
        padded = pad_sequence(list(map(torch.from_numpy, sequences)), batch_first=True)
        reduced = self.reduce((padded[..., :-_FACTS] - self.centre) / self.spread)
        states, _ = self.gru(torch.cat([reduced, padded[..., -_FACTS:]], dim=-1))
        last = states[range(len(sequences)), [len(sequence) - 1 for sequence in sequences]]
        return self.output(last)[:, 0]

    @torch.no_grad()
    def forecast(self, sequences: list[NDArray[np.float32]]) -> Floats:
        parts = [self(sequences[at : at + 256]) for at in range(0, len(sequences), 256)]
        return np.asarray(torch.cat(parts).double().clip(-1, 1).numpy())


class SilveiraGru(_Learner):
    def fit(self, train: Examples, dev: Examples) -> Self:
        sequences, dev_sequences = self._sequences(train), self._sequences(dev)
        outcomes, weights = (torch.tensor(array).float() for array in self._targets(train))
        dev_outcomes, dev_weights = self._targets(dev)
        scaler = StandardScaler().fit([sequence[-1, :-_FACTS] for sequence in sequences])
        self.dev_losses_: dict[tuple[float, int], float] = {}
        for scale in _VECTOR_SCALES:
            torch.manual_seed(0)
            network = _Network(scaler.mean_, scaler.scale_ / scale)
            optimizer = torch.optim.Adam(network.parameters(), fused=True)
            losses: list[float] = []
            for epoch in range(_EPOCHS):
                for rows in torch.randperm(len(train)).split(_BATCH):
                    errors = network([sequences[row] for row in rows.tolist()]) - outcomes[rows]
                    (weights[rows] * errors.abs()).mean().backward()
                    optimizer.step()
                    optimizer.zero_grad()
                misses = abs(network.forecast(dev_sequences) - dev_outcomes)
                loss = float(np.mean(dev_weights * misses))
                if loss < min(self.dev_losses_.values(), default=np.inf):
                    self._network = deepcopy(network)
                self.dev_losses_[scale, epoch] = loss
                losses.append(loss)
                if epoch - np.argmin(losses) >= _PATIENCE:
                    break
        return self

    def predict(self, examples: Examples) -> Floats:
        return self._network.forecast(self._sequences(examples))


class BoostedTrees(_Learner):
    def fit(self, train: Examples, dev: Examples) -> Self:
        settings = {
            "objective": "l1",
            "learning_rate": 0.03,
            "num_leaves": 15,
            "feature_fraction": 0.25,
            "max_bin": 31,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        outcomes, weights = self._targets(train)
        dev_outcomes, dev_weights = self._targets(dev)
        self._trees = lightgbm.train(
            settings,
            lightgbm.Dataset(self._pooled(train), outcomes, weight=weights),
            num_boost_round=600,
            valid_sets=[lightgbm.Dataset(self._pooled(dev), dev_outcomes, weight=dev_weights)],
            callbacks=[lightgbm.early_stopping(40, verbose=False)],
        )
        return self

    def predict(self, examples: Examples) -> Floats:
        return np.asarray(self._trees.predict(self._pooled(examples))).clip(-1, 1)

    def _pooled(self, examples: Examples) -> NDArray[np.float32]:
        return np.array([np.append(s.mean(0), s.max(0)) for s in self._sequences(examples)])
