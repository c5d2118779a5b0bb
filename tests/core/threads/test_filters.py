from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import select, update

from core.cases.actions import resolve_case
from core.cases.detail import thread_cases
from core.threads.coding import change_tags
from core.threads.reading import get_thread, list_threads
from core.threads.search import search_messages
from db.scoring.helpfulness import reply_band
from db.tables.forum import ThreadRow
from db.threads.filters import STILL_OPEN, Filters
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


def test_a_reply_is_in_the_same_band_on_its_page_in_the_list_and_in_the_filter(store, actors):
    replies = [
        ("specific", 1.0, "high"),
        ("generic", 2 / 3, "high"),
        ("generic", 0.5, "middle"),
        ("unhelpful", 1 / 3, "middle"),
        ("unhelpful", 0.0, "low"),
        ("unhelpful", 0.5, "low"),  # held back, as it may be harmful
        ("unhelpful", 0.8, "low"),
        ("harmful", 0.7, "harmful"),
    ]
    for n, (reply, helpfulness, _) in enumerate(replies):
        ids = add(store, post(f"p{n}", thread=str(n)), post(f"r{n}", 1, thread=str(n), author="bo"))
        judge(store, {ids[f"r{n}"]: judgement(reply=reply, helpfulness=helpfulness)})

    found = {
        band: {row.id for row in list_threads(store, actors.admin, Filters(replies=band)).rows}
        for band in ("high", "middle", "low", "harmful")
    }
    for thread_id, (_, _, band) in enumerate(replies, 1):
        thread = get_thread(store, actors.admin, thread_id)
        reply = thread.messages[1]
        assert reply_band(reply.reply, reply.helpfulness) == thread.reply_band == band
        filters = {name for name, ids in found.items() if thread_id in ids}
        assert filters == ({"harmful", "low"} if band == "harmful" else {band})


def test_an_upgrade_takes_the_credit_from_replies_that_may_be_harmful(store, actors):
    ids = add(store, post("p"), post("kind", 1, author="bo"), post("sly", 2, author="cy"))
    replies = {"kind": ("generic", 0.6), "sly": ("unhelpful", 0.8)}
    judge(store, {ids[n]: judgement(reply=r, helpfulness=h) for n, (r, h) in replies.items()})
    migration = import_module("db.migrations.versions.0002_speed_and_repairs")
    with store.write() as session:
        session.execute(update(ThreadRow).values(helpfulness=0.8))  # as the first release had it
        with Operations.context(MigrationContext.configure(session.connection())):
            migration.discredit_doubtful_replies()
    assert get_thread(store, actors.admin, 1).helpfulness == 0.6


def test_a_thread_with_an_unread_message_is_not_filed_under_amber(store):
    ids = add(store, post("1"), post("2", 1, author="bo"))
    judge(store, {ids["1"]: "amber", ids["2"]: "unread"})
    with store.read() as session:
        assert session.scalar(select(ThreadRow.triage)) == "unread"
