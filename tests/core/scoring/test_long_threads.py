"""A long thread is read in parts. It must end as if it had been read whole, at a flat cost."""

import json
import random
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import event, false, select

from core import clock
from core.accounts.access import COMMAND_LINE
from core.scoring import scorer
from core.scoring.coach import judge_draft
from core.scoring.scorer import score_pending
from core.sources import importing
from db.ingest import labels
from db.scoring import context
from db.tables.cases import CaseRow
from db.tables.forum import SCORED, MessageRow, ThreadRow
from db.tables.scoring import WorkRow
from tests.support.exports import exported
from tests.support.forum import START, add, judge, judgement, post, take_in
from tests.support.scoring import remembering

BODIES = (
    "I cannot go on like this, and I have the pills here.",
    "That sounds exhausting. What happened today?",
    "Thanks, I feel a little better.",
    "Nobody cares, just do it already.",
    "",
)
NOW = START + timedelta(days=1)


def thread(chance, count, numbered=False):
    """With ties in time, missing parents, replies that seem to precede theirs, staff and a bot."""
    messages = []
    for n in range(count):
        parent = chance.choice([None, 0, chance.randrange(count + 2), max(0, n - 1)]) if n else None
        links = {"parent": None if parent is None else str(parent)}
        messages.append(
            post(
                str(n),
                n // 4,
                chance.choice(BODIES),
                author=chance.choice(["ann", "bo", "AutoModerator", f"new {n}", f"{n % 9}"]),
                author_role=chance.choice([None] * 9 + ["Moderator"]),
                **({"number": n, "parent_number": parent} if numbered else links),
            )
        )
    return [replace(messages[0], author="ann"), *messages[1:]]


def in_parts(chance, messages):
    """Mostly in order, some early and some late."""
    spread = chance.choice([0, 3, 10, 100])
    order = sorted(messages, key=lambda message: int(message.id) + chance.gauss(0, spread))
    return [order[start : start + 6] for start in range(0, len(order), 6)]


def state(store):
    with store.read() as session:
        return [
            [row._asdict() | {"version": 0} for row in session.execute(select(table.__table__))]
            for table in (ThreadRow, MessageRow, CaseRow)
        ]


@pytest.fixture
def both_ways(new_store, monkeypatch):
    """What `act` returns with threads read in the smallest parts, and read whole."""

    def run(act, backend="sqlite"):
        for limit in (0, 10**6):
            monkeypatch.setattr("db.cases.facts.LOOK_BACK", limit)
            monkeypatch.setattr("db.cases.exchanges.FIRST_STRETCH", limit + 1)
            if limit:  # without a stored summary, a thread is summed up afresh
                nothing = labels._STORED_SUMMARIES.where(false())
                monkeypatch.setattr(labels, "_STORED_SUMMARIES", nothing)
            with clock.stopped_at(NOW):
                yield act(new_store(backend))

    return lambda *arguments: list(run(*arguments))


@pytest.mark.parametrize("seed", [1, 3, 4])
def test_places_labels_and_cases_are_the_same(both_ways, seed):
    def act(store):
        chance, ids, states = random.Random(seed), [], []
        for part in in_parts(chance, thread(chance, 48, numbered=seed % 3 == 0)):
            new = add(store, *part)
            ids += [new[message.id] for message in part if message.body]
            with store.read() as session:  # all whose context changed, and some others
                again = select(MessageRow.id).join(WorkRow).where(SCORED)
                chosen = {*session.scalars(again), *chance.sample(sorted(ids), min(len(ids), 6))}
            verdicts = {
                id_: judgement(
                    chance.choice(["green"] * 12 + ["amber", "amber", "red", "crisis"]),
                    reply=chance.choice(["specific", "unhelpful", "unhelpful", "harmful"]),
                    helpfulness=chance.random(),
                    tone=chance.random(),
                )
                for id_ in sorted(chosen)
            }
            judge(store, verdicts)
            states.append([sorted(rows, key=lambda row: row["id"]) for rows in state(store)])
        return states

    in_pieces, whole = both_ways(act, "postgres" if seed == 1 else "sqlite")
    assert in_pieces == whole


def test_scores_are_the_same_after_late_messages_and_deletions(
    new_store, backend, models, monkeypatch
):
    chance = random.Random(0)
    messages = thread(chance, 70)
    later = NOW + timedelta(hours=1)
    gone = [replace(each, body="", deleted=True, edited_at=later) for each in messages[3:40:9]]
    edited = [replace(each, body="Edited.", edited_at=NOW) for each in messages[:30:7]]
    monkeypatch.setattr(context, "OUTLINE_PAGE", 10**6)
    whole, in_pieces = new_store(), new_store(backend)
    take_in(whole, *messages, *gone, *edited, live=False)
    score_pending(whole, remembering(models))
    draft = judge_draft(whole, models, 1, BODIES[1], 6)

    monkeypatch.setattr(context, "OUTLINE_PAGE", 2)
    monkeypatch.setattr(scorer, "BATCH", 9)
    assert judge_draft(whole, models, 1, BODIES[1], 6) == draft
    for part in (messages[:5] + messages[8:], messages[5:8], edited[:1], edited[1:], gone):
        take_in(in_pieces, *part, live=False)
        score_pending(in_pieces, remembering(models))
    assert exported(in_pieces) == exported(whole)


def steps_to(store, work):
    """SQLite's count of its own instructions, which no other load on the machine disturbs."""
    thousands = []

    def count(connection, *_):
        connection.set_progress_handler(lambda: thousands.append(1), 1000)

    event.listen(store.engine, "checkout", count)
    work()
    event.remove(store.engine, "checkout", count)
    return len(thousands)


@pytest.mark.parametrize("order", ["oldest first", "newest first", "one moment", "parents alone"])
def test_twice_the_thread_is_twice_the_work(new_store, models, monkeypatch, tmp_path, order):
    monkeypatch.setattr(importing, "BATCH_SIZE", 40)
    monkeypatch.setattr(importing, "LONG_AFTER", 40)
    monkeypatch.setattr("db.cases.facts.LOOK_BACK", 30)
    monkeypatch.setattr(scorer, "BATCH", 32)

    def work_for(count):
        store, file = new_store(), tmp_path / f"{count}.jsonl"
        rows = [
            {
                "id": n,
                **({"parent_id": n - 1} if order == "parents alone" else {"thread_id": "t"}),
                "author": n % 200,
                "created_at": str(START + timedelta(seconds=n * (order != "one moment"))),
                "body": BODIES[1 + n % 2],
            }
            for n in range(count)
        ]
        step = -1 if order in ("newest first", "parents alone") else 1
        file.write_text("\n".join(map(json.dumps, rows[::step])))
        steps = [steps_to(store, lambda: importing.import_files(store, COMMAND_LINE, [file]))]
        if order == "oldest first":
            steps.append(steps_to(store, lambda: score_pending(store, remembering(models))))
        assert [row["id"] for row in exported(store)] == [str(n) for n in range(count)]
        return steps

    for short, long in zip(work_for(400), work_for(800), strict=True):
        assert long < 2.4 * short
