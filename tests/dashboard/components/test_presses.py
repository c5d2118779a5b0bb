from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import sleep

import pytest

from core.errors import ConflictError
from dashboard.components.presses import PAUSE_SECONDS, LastAction, PressGuard


def test_a_second_press_waits_for_the_first_and_is_given_its_answer():
    last, made = LastAction(), []

    def make(name):
        sleep(0.05)
        made.append(name)
        return len(made)

    with ThreadPoolExecutor() as runs:
        assert list(runs.map(last.run, [partial(make, "a"), partial(make, "a")])) == [1, 1]
    assert last.run(partial(make, "b")) == 2
    last.ended_at -= PAUSE_SECONDS
    assert last.run(partial(make, "b")) == 3


def test_a_refusal_is_given_again_without_a_second_try():
    last, tries = LastAction(), []

    def refuse():
        tries.append(1)
        raise ConflictError("No.")

    for _ in range(2):
        with pytest.raises(ConflictError):
            last.run(partial(refuse))
    assert tries == [1]


def guard_showing(item):
    guard = PressGuard()
    guard.drawn(item, now=0)
    return guard


def test_a_press_counts_once_its_item_has_been_on_screen_for_half_a_second():
    assert not guard_showing("a").allows("a", now=0.4)
    assert guard_showing("a").allows("a", now=0.6)


def test_a_press_for_another_item_never_counts():
    assert not guard_showing("b").allows("a", now=60)


def test_drawing_the_same_item_again_does_not_restart_the_pause():
    guard = guard_showing("a")
    guard.drawn("a", now=5)

    assert guard.allows("a", now=5.1)


def test_a_slow_answer_to_a_refused_press_does_not_let_the_next_one_through():
    guard = guard_showing("a")
    guard.allows("a", now=0.1)
    guard.drawn("a", now=3)

    assert not guard.allows("a", now=3.1)


def test_a_key_that_is_held_counts_once():
    guard, item, decided = guard_showing(0), 0, []
    for tick in range(300):
        now = 1 + tick / 30
        if guard.allows(item, now):
            decided.append(item)
            item += 1
        guard.drawn(item, now)

    assert decided == [0]
