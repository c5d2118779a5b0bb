import gc
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest
from sqlalchemy import select, update

from classifiers.models import Models
from classifiers.records import Text
from core.accounts.audit import record
from core.errors import UnavailableError
from core.message import Message
from core.scoring import scorer
from core.scoring.coach import judge_draft
from core.scoring.encoder_pool import EncoderPool
from core.scoring.rescoring import queue_failed
from core.scoring.scorer import Scorer, score_pending
from core.scoring.work_item import GIVE_UP_AFTER, LONG_MESSAGE
from db.tables.cases import CaseRow, Level
from db.tables.scoring import ReadingRow, WorkRow
from tests.support.accounts import add_team
from tests.support.exports import column, exported
from tests.support.forum import add, post
from tests.support.scoring import tapped, wait_until

THREAD = (
    post("1", 0, "I have not slept for days and I feel awful."),
    post("2", 1, "That sounds so hard. What keeps you awake?", parent="1", author="bo"),
    post("3", 2, "Worry, mostly. Thank you for asking.", parent="2"),
)


def separate(count, prefix="a"):
    return [post(f"{prefix}{n}", 0, f"Hello {prefix}{n}", f"{prefix}{n}") for n in range(count)]


def is_scored(store, id_):
    return bool(column(store, "model_version")[id_])


def test_every_message_gets_all_its_scores(store, models):
    add(store, *THREAD)
    assert score_pending(store, models).scored == 3
    rows = exported(store)
    for row in rows:
        chances = [float(row[f"p_{label}"]) for label in ("green", "amber", "red", "crisis")]
        assert sum(chances) == pytest.approx(1, abs=0.001)
        assert float(row["tone_forecast_low"]) <= float(row["tone_forecast_high"])
        assert row["model_version"] == models.version
    assert [bool(row["reply"]) for row in rows] == [False, True, False]
    assert score_pending(store, models).scored == 0


def test_an_earlier_message_reruns_the_heads_and_not_the_encoder(store, models):
    read = []
    add(store, *THREAD[1:])
    score_pending(store, tapped(models, read.append))
    assert column(store, "tone_forecast")["3"] == ""
    add(store, THREAD[0])
    score_pending(store, tapped(models, read.append))
    assert column(store, "tone_forecast")["3"] != ""
    assert sorted(read) == sorted(message.body for message in THREAD)


def test_a_message_that_breaks_the_encoder_goes_to_a_person(store, models, caplog):
    def refuse(body):
        if body == "Poison words":
            raise ValueError(body)

    add(store, post("bad", None, "Poison words"), post("good", None, author="bo"))
    tally = score_pending(store, tapped(models, refuse))
    bad, good = exported(store)
    assert (tally.scored, tally.failed) == (1, 1)
    assert (bad["triage"], bad["unread_reason"], good["unread_reason"]) == ("unread", "failed", "")
    assert "ValueError" in caplog.text
    assert "Poison" not in caplog.text
    with store.read() as session:
        assert Level.UNREAD in session.scalars(select(CaseRow.level)).all()

    queue_failed(store)
    score_pending(store, models)
    assert column(store, "unread_reason") == {"bad": "", "good": ""}


def test_a_message_that_breaks_the_heads_fails_alone(sqlite_store, models, monkeypatch):
    judge = Models.judge

    def fussy(self, records, languages):
        if any(record.position == 1 for record in records):
            raise ValueError
        return judge(self, records, languages)

    monkeypatch.setattr(Models, "judge", fussy)
    add(sqlite_store, *THREAD, live=False)
    score_pending(sqlite_store, models)
    assert column(sqlite_store, "unread_reason") == {"1": "", "2": "failed", "3": ""}


def test_a_message_that_keeps_killing_its_scorer_is_given_up(sqlite_store, models):
    ids = add(sqlite_store, *separate(3))
    with sqlite_store.write() as session:
        session.execute(update(WorkRow).values(attempts=scorer.SUSPECT_AFTER))
        killer = update(WorkRow).where(WorkRow.message_id == ids["a1"])
        session.execute(killer.values(attempts=GIVE_UP_AFTER))
    score_pending(sqlite_store, models)
    assert column(sqlite_store, "unread_reason") == {"a0": "", "a1": "failed", "a2": ""}


def test_long_messages_hold_up_no_other(sqlite_store, models):
    sqlite_store.environment = sqlite_store.environment.changed(scoring_threads=1)
    go_on = threading.Event()
    slow = tapped(models, lambda body: len(body) < LONG_MESSAGE or go_on.wait(60))
    long = post("1", 0, "A quiet day in the garden. " * 300)
    add(sqlite_store, long, THREAD[1], live=False)
    with Scorer(sqlite_store, slow) as running:
        wait_until(lambda: is_scored(sqlite_store, "2"), running.step)
        assert not is_scored(sqlite_store, "1")
        go_on.set()
        wait_until(running.is_finished, running.step)
    assert column(sqlite_store, "tone_forecast")["2"] != ""  # judged again, with its context


def test_a_live_message_overtakes_the_archive(store, models):
    store.environment = store.environment.changed(scoring_threads=1)
    read, turn = [], threading.Semaphore(0)
    add(store, *separate(300), live=False)
    with Scorer(store, tapped(models, lambda body: (read.append(body), turn.acquire()))) as running:
        wait_until(lambda: read, running.step)
        add(store, post("live", None, "Live words"))
        running.step()
        turn.release(2)
        wait_until(lambda: is_scored(store, "live"), running.step)
        turn.release(300)
    assert read[1] == "Live words"


@pytest.mark.parametrize(
    ("change", "body"), [(post("1", body="Edited."), "Edited."), (Message("1", deleted=True), None)]
)
def test_words_that_change_while_being_read_leave_no_trace(store, models, change, body):
    began, go_on = threading.Event(), threading.Event()
    add(store, post("1", body="I feel wonderful!"))
    with Scorer(store, tapped(models, lambda _: (began.set(), go_on.wait(60)))) as running:
        wait_until(began.is_set, running.step)
        add(store, change)
        go_on.set()
        wait_until(running.is_finished, running.step)
    with store.read() as session:
        tones = session.scalars(select(ReadingRow.tone)).all()
    assert tones == ([models.read(Text("", body)).tone] if body else [])


def test_scorers_that_share_a_store_end_as_one_would(new_store, backend, models, monkeypatch):
    monkeypatch.setattr(scorer, "BATCH", 3)
    messages = [replace(THREAD[n % 3], id=str(n), parent_id=None) for n in range(30)]
    alone, shared, read = new_store(), new_store(backend), []
    for store in (alone, shared):
        add(store, *messages, live=False)
    score_pending(alone, models)
    slow = tapped(models, lambda body: (read.append(body), time.sleep(0.005)))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: score_pending(shared, slow), range(3)))
    assert exported(shared) == exported(alone)
    assert len(read) == 30


def test_scoring_leaves_the_callers_process_as_it_was(sqlite_store, models, monkeypatch):
    touched = Mock()
    monkeypatch.setattr(sys, "setswitchinterval", touched)
    monkeypatch.setattr(gc, "freeze", touched)
    monkeypatch.setattr(scorer, "threadpool_limits", touched)
    add(sqlite_store, THREAD[0])
    assert score_pending(sqlite_store, models).scored == 1
    touched.assert_not_called()


def test_a_stopped_scorer_gives_its_work_back(store, models):
    add(store, *separate(20))
    with Scorer(store, tapped(models, lambda _: time.sleep(0.05))) as running:
        running.step()
    with store.read() as session:
        assert set(session.execute(select(WorkRow.leased_by, WorkRow.attempts))) == {(None, 0)}


def test_a_draft_scores_as_it_would_once_posted(sqlite_store, models):
    ids = add(sqlite_store, THREAD[0])
    score_pending(sqlite_store, models)
    _, draft, without = judge_draft(sqlite_store, models, 1, THREAD[1].body, ids["1"])
    add(sqlite_store, THREAD[1])
    score_pending(sqlite_store, models)
    opener, reply = exported(sqlite_store)
    assert f"{without.median:z.4f}" == opener["tone_forecast"]
    assert f"{draft.forecast.median:z.4f}" == reply["tone_forecast"]
    assert f"{draft.helpfulness:.4f}" == reply["helpfulness"]


def test_a_score_that_is_no_number_is_a_failure(sqlite_store, models):
    network = {name: array * float("nan") for name, array in models.heads.network.items()}
    add(sqlite_store, THREAD[0])
    score_pending(sqlite_store, replace(models, heads=replace(models.heads, network=network)))
    assert column(sqlite_store, "unread_reason") == {"1": "failed"}


def test_a_thread_imported_newest_first_is_judged_once(sqlite_store, models, monkeypatch):
    judged, judge = [], Models.judge
    monkeypatch.setattr(scorer, "BATCH", 4)
    monkeypatch.setattr(Models, "judge", lambda self, rs, _: judged.extend(rs) or judge(self, rs))
    for minute in reversed(range(20)):
        add(sqlite_store, post(str(minute), minute), live=False)
    score_pending(sqlite_store, models)
    assert sorted(record.position for record in judged) == list(range(20))


def test_an_unforeseen_error_counts_against_the_messages_in_hand(sqlite_store, models, monkeypatch):
    monkeypatch.setattr(scorer, "save_batch", Mock(side_effect=KeyError))
    add(sqlite_store, THREAD[0])
    with pytest.raises(KeyError):
        score_pending(sqlite_store, models)
    with sqlite_store.read() as session:
        assert session.scalars(select(WorkRow.attempts)).all() == [1]


def test_a_message_in_another_language_is_not_green(sqlite_store, models):
    add(sqlite_store, post("1", 0, "He hecho una tarta de manzana y ha quedado muy rica."))
    score_pending(sqlite_store, models)
    [row] = exported(sqlite_store)
    assert (row["triage"], row["language"]) == ("unread", "es")


def test_several_huge_messages_hold_up_no_long_one(sqlite_store, models):
    go_on = threading.Event()

    def read(text):
        title, body = text.title, text.body
        if len(body) > 2 * LONG_MESSAGE:
            go_on.wait(60)
        return models.read(Text(title, body[:50]))

    bodies = {f"huge{n}": "Words. " * 60_000 for n in range(20)} | {"long": "Words. " * 1500}
    ids = add(sqlite_store, *(post(id_, None, body, id_) for id_, body in bodies.items()))
    with Scorer(sqlite_store, replace(models, reader=Mock(read=read))) as running:
        wait_until(lambda: running.tally.scored, running.step, seconds=20)
        go_on.set()
    with sqlite_store.read() as session:
        assert session.scalars(select(ReadingRow.message_id)).all() == [ids["long"]]


def test_an_outage_of_the_store_counts_against_no_message(sqlite_store, models):
    add(sqlite_store, THREAD[0])
    restart = partial(Scorer, sqlite_store, models, unreleased=set())
    with pytest.MonkeyPatch.context() as patch, restart() as running:
        patch.setattr(Scorer, "_next_batch", lambda _: [])
        running.step()
        patch.setattr(sqlite_store, "write", Mock(side_effect=UnavailableError("Down.")))
    with restart(), sqlite_store.read() as session:
        assert session.execute(select(WorkRow.leased_by, WorkRow.attempts)).all() == [(None, 0)]


def test_a_message_that_keeps_killing_its_workers_fails_alone(sqlite_store, models):
    class Dying(EncoderPool):
        """All that is out with the killer comes back unread, as from a cluster."""

        out = ()

        def submit(self, item):
            self.out += (item,)

        def collect(self):
            back, self.out = list(self.out), ()
            if all(item.body != "Hello a1" for item in back):
                for item in back:
                    item.reading = models.read(Text(item.title, item.body))
            return back

    add(sqlite_store, *separate(4), live=False)
    score_pending(sqlite_store, models, new_pool=Dying)
    assert column(sqlite_store, "unread_reason") == {"a0": "", "a1": "failed", "a2": "", "a3": ""}


@pytest.mark.parametrize(
    ("someone_acts", "live", "at_once"), [(False, False, 2), (True, False, 1), (True, True, 2)]
)
def test_an_archive_leaves_a_core_to_people_at_work(
    sqlite_store, models, monkeypatch, someone_acts, live, at_once
):
    sqlite_store.environment = sqlite_store.environment.changed(scoring_threads=2)
    monkeypatch.setattr(scorer, "RENEW_SECONDS", 0)
    add(sqlite_store, *(replace(each, created_at=None) for each in separate(40)), live=live)
    if someone_acts:
        moderator = add_team(sqlite_store).moderator
        with sqlite_store.write() as session:
            record(session, moderator, "case.claim")
    readers = []

    def note_reader(_):
        readers.append(threading.get_ident())
        time.sleep(0.03)

    score_pending(sqlite_store, tapped(models, note_reader))
    assert len(set(readers[-8:])) == at_once
