"""The shipped models with a tap on the encoder, and a way to run a scorer for a while."""

import time
from dataclasses import replace
from functools import cache
from types import SimpleNamespace


def tapped(models, before_reading):
    """The same models, which call `before_reading(body)` ahead of each encoder pass."""

    def read(text):
        before_reading(text.body)
        return models.read(text)

    return replace(models, reader=SimpleNamespace(read=read))


def remembering(models):
    """The same models, which read each wording once. Heads tell readings apart by identity."""
    read = cache(models.read)
    return replace(models, reader=SimpleNamespace(read=lambda text: replace(read(text))))


def wait_until(condition, meanwhile=None, pause=0.05, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        meanwhile() if meanwhile else time.sleep(pause)
