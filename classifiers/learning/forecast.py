"""Tuning the tone GRU to a forum's own threads."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from classifiers.heads.heads import Heads
from classifiers.learning.lessons import Lesson, answers_of, hold_back, records_of

RATE = 5e-4  # chosen on the dev split, like the pull
EPOCHS = 3


def refit_forecast(
    start: Heads, current: Heads, lessons: Sequence[Lesson[float]], rate: float = RATE
) -> Heads:
    """`current` with a GRU tuned from `start`'s. The latest lessons set the interval's width."""
    import torch  # here, so that only a process that gets this far loads it

    from classifiers.training.forecaster import calibrate_interval, fit_forecaster

    torch.set_num_threads(1)  # as fast for so small a network, and leaves the scorer its cores
    fitting, latest = hold_back(lessons)
    tones = np.array(answers_of(fitting))
    gru = fit_forecaster(records_of(fitting), tones, start.gru, EPOCHS, rate)
    if latest:
        gru = calibrate_interval(gru, records_of(latest), np.array(answers_of(latest)))
    return Heads.from_bytes(replace(current, gru=gru).to_bytes())
