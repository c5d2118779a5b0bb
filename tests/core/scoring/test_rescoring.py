from dataclasses import replace

from sqlalchemy import select, update

from classifiers.models import Models
from core.scoring.models import current_models
from core.scoring.rescoring import Rescored, queue_outdated
from core.scoring.scorer import Scorer, score_pending
from db.tables.alerts import AlertRow
from db.tables.scoring import HeadsRow, Lane, WorkRow
from tests.support.exports import column
from tests.support.forum import add, judge, judgement, post
from tests.support.learning import give_labels
from tests.support.scoring import tapped, wait_until


def versions(store):
    return set(column(store, "model_version").values())


def test_after_an_upgrade_old_scores_show_while_cases_and_decisions_go_first(store, models):
    names = ("plain", "case", "decided", "other")
    ids = add(store, *(post(name, None, thread=name) for name in names))
    judge(store, dict.fromkeys(ids.values(), "green") | {ids["case"]: "red"})
    give_labels(store, {ids["decided"]: "green"})

    list(queue_outdated(store, models.version))
    with store.read() as session:
        rows = session.scalars(select(WorkRow).order_by(WorkRow.rank, WorkRow.message_id)).all()
    assert [row.message_id for row in rows] == [
        ids[name] for name in ("case", "decided", "plain", "other")
    ]
    assert {row.lane for row in rows} == {Lane.RESCORE}
    assert column(store, "triage")["case"] == "red"

    assert score_pending(store, models).scored == 4
    assert versions(store) == {models.version}


def test_readings_of_another_encoder_are_made_again(sqlite_store, models):
    older = replace(models, fingerprint="older", heads=replace(models.heads, fingerprint="older"))
    add(sqlite_store, post("1"), post("2", 1))
    score_pending(sqlite_store, older)
    read = []
    score_pending(sqlite_store, tapped(models, read.append))
    assert (len(read), versions(sqlite_store)) == (2, {models.version})


def test_a_reply_that_beat_the_new_encoder_to_its_thread_still_alerts(any_shift, models):
    class NeedsContext(Models):
        def judge(self, records, _):
            return [judgement("crisis" if record.opener else "green") for record in records]

    shift = any_shift
    opening = shift.post("ash", "green")
    shift.configure(Rescored(version=models.version))  # as until the rescore reaches the thread
    reply = shift.post("wren", None, opening)
    new = NeedsContext(models.fingerprint, models.reader, models.heads)
    score_pending(shift.store, new)
    assert shift.case(reply) is None

    shift.configure(Rescored())
    score_pending(shift.store, new)
    assert (shift.case(reply).level, shift.alerts()) == ("crisis", ["open"])


def test_a_running_scorer_follows_the_active_heads_without_reading_or_alerting(store, models):
    network = models.heads.network
    bias = network["triage.bias"].copy()
    bias[-1] += 100  # all is crisis
    alarmed = replace(models.heads, network={**network, "triage.bias": bias})
    add(store, post("1", None, "We planted tomatoes today."))
    read = []
    with Scorer(store, tapped(models, read.append)) as running:
        wait_until(running.is_finished, running.step)
        with store.write() as session:
            session.query(AlertRow).delete()
            blob = alarmed.to_bytes()
            session.add(HeadsRow(fingerprint=models.fingerprint, blob=blob, active=True))
        wait_until(lambda: versions(store) == {alarmed.version}, running.step)
        assert column(store, "triage") == {"1": "crisis"}
        assert current_models(store).version == alarmed.version

        with store.write() as session:
            session.execute(update(HeadsRow).values(active=False))
        wait_until(lambda: versions(store) == {models.version}, running.step)
    with store.read() as session:
        assert (len(read), session.query(AlertRow).count()) == (1, 0)
