from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

from core.cases.actions import claim_case, resolve_case
from core.cases.labels import label_message
from core.errors import CaseChanged
from tests.support.shift import OUTCOME

ACTIONS = {
    "claimed": lambda store, actor, case: claim_case(store, actor, case.seen),
    "resolved": lambda store, actor, case: resolve_case(store, actor, case.seen, OUTCOME),
    "labelled": lambda store, actor, case: label_message(
        store, actor, case.message_id, "green", case.seen
    ),
}


def at_once(*calls):
    """The refusal that each call met, or None."""
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            call()
        except CaseChanged as refusal:
            return str(refusal)

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_of_two_moderators_one_wins_and_the_other_is_told_who(any_shift):
    shift = any_shift
    for deed, action in [*ACTIONS.items()] * 2:
        case = shift.case(shift.post("ash", "crisis"))
        results = at_once(
            *(partial(action, shift.store, actor, case) for actor in (shift.mo, shift.sam))
        )
        winner = ("Mo", "Sam")[results.index(None)]
        assert set(results) == {None, f"{winner} {deed} case {case.id} first, so nothing was done."}
        assert len(shift.trail(case.id)) == 2


def test_a_close_that_races_a_new_crisis_leaves_the_case_open(any_shift):
    shift = any_shift
    for _ in range(4):
        post = shift.post("ash", "red")
        case, crisis = shift.case(post), shift.post("ash", None, post)
        at_once(
            partial(ACTIONS["resolved"], shift.store, shift.mo, case),
            partial(shift.score, crisis, "crisis"),
        )
        assert shift.case(post).section == "crisis"
