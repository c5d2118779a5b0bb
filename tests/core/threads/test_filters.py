from core.cases.actions import resolve_case
from core.cases.detail import thread_cases
from core.coding.tags import change_tags
from core.search.finding import search_messages
from core.threads.browsing import list_threads
from core.threads.filters import STILL_OPEN, Filters
from tests.support.exports import exported
from tests.support.forum import add, judge, judgement, post


def test_threads_by_tone_shift_replies_outcome_and_tag(store, actors):
    def reply(kind, helpfulness):
        return "bo", judgement(reply=kind, helpfulness=helpfulness)

    def own(tone, label="green"):
        return "ann", judgement(label, tone=tone)

    threads = {
        "fell": [own(0.2, "red"), reply("unhelpful", 0.1), own(0.9), own(-0.4)],
        "rose": [own(-0.5), reply("specific", 0.9), reply("harmful", 0.0), own(0.5)],
        "steady": [own(0.0), own(0.1)],
        "silent": [own(0.0, "crisis"), reply("generic", 0.5)],
    }
    ids = {}
    for name, turns in threads.items():
        for n, (author, scores) in enumerate(turns):
            ids |= add(
                store,
                post(f"{name}{n}", n, name, thread=name, author=author),
                queue=True,
                live=False,
            )
            judge(store, {ids[f"{name}{n}"]: scores})
    [case] = thread_cases(store, actors.moderator, 1)
    resolve_case(store, actors.moderator, case.seen, "No action needed")
    change_tags(store, actors.researcher, ids["rose1"], add=["Advice"])

    def found(**filters):
        titles = {row.title for row in list_threads(store, actors.admin, Filters(**filters)).rows}
        assert {row["thread_id"] for row in exported(store, **filters)} == titles
        return titles

    assert [found(shift=name) for name in threads] == [{name} for name in threads]
    replies = {
        "high": "rose",
        "middle": "silent",
        "low": "fell",
        "harmful": "rose",
        "none": "steady",
    }
    assert [found(replies=kind) for kind in replies] == [{name} for name in replies.values()]
    assert found(outcome="No action needed") == {"fell"}
    assert found(outcome=STILL_OPEN, shift="silent") == {"silent"}
    assert found(tag="advice") == {"rose"}
    tagged = search_messages(store, actors.researcher, Filters(tag="advice"))
    assert [row.id for row in tagged.rows] == [ids["rose1"]]

    add(store, post("fell3", 3, "", thread="fell", deleted=True))
    assert found(shift="rose") == {"rose", "fell"}
