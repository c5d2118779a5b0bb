from dataclasses import asdict
from datetime import timedelta

import numpy as np
import pytest
from scipy.stats import binomtest
from sqlalchemy import select

from classifiers.evaluation.metrics import share_interval
from classifiers.heads.thresholds import Sensitivity, Thresholds
from classifiers.learning.verdicts import PartVerdict
from classifiers.models import shipped_heads
from core import clock
from core.accounts.access import COMMAND_LINE
from core.accounts.audit import read_trail
from core.cases.watch_phrases import WatchPhrases
from core.errors import ConflictError
from core.reporting.overview import check_spot
from core.scoring.learning.sensitivity import (
    choose_sensitivity,
    get_sensitivity,
    read_misses,
    try_team_labels,
)
from core.scoring.learning.trial import TrialMessage, run_trial
from core.scoring.scorer import Scorer, score_pending
from core.service.demo import fictional_messages
from db.cases.labels import withdraw_label
from db.reporting.overview import add_to_sample
from db.tables.cases import CaseRow
from db.tables.reporting import SpotCheckRow
from db.tables.scoring import HeadsRow
from tests.support.accounts import add_team
from tests.support.exports import column
from tests.support.forum import add, judge, post
from tests.support.learning import borderline, give_labels
from tests.support.scoring import tapped, wait_until

HIGH, STANDARD, LOW = Sensitivity


def test_sensitivities_are_nested_and_neither_moves_a_crisis_nor_turns_red_to_green():
    chances = np.random.default_rng(0).dirichlet([0.6, 0.4, 0.3, 0.2], 5000)
    for lines in (Thresholds(), shipped_heads().thresholds):
        high, standard, low = (lines.triage_at(each, chances) for each in Sensitivity)
        assert (standard == lines.triage(chances)).all()
        assert (high >= standard).all() and (standard >= low).all()
        assert (high > standard).any() and (standard > low).any()
        assert ((high == 3) == (low == 3)).all()
        assert low[standard >= 2].min() == 1


@pytest.mark.parametrize(("some", "of"), [(7, 11), (0, 20), (5, 5)])
def test_the_interval_of_a_share_is_wilsons(some, of):
    expected = binomtest(some, of).proportion_ci(method="wilson")
    assert share_interval(some, of) == pytest.approx(expected, abs=1e-4)


def test_moderators_labels_are_counted_and_spot_checks_scaled_up(store):
    team, start = add_team(store), clock.now() - timedelta(days=4)
    posts = [
        post(str(n), None, f"Ask ann{n}.", str(n), author=f"ann{n}", created_at=at)
        for n, at in enumerate(start + timedelta(days=2) * n / 42 for n in range(43))
    ]
    plain, slight, alarm, *greens = add(store, *posts).values()
    scores = {plain: "crisis", slight: borderline(STANDARD), alarm: borderline(HIGH)}
    judge(store, dict.fromkeys(greens, "green") | scores)
    give_labels(store, {plain: "crisis", slight: "crisis", alarm: "green"})
    with store.write() as session:
        sampled = set(session.scalars(select(SpotCheckRow.message_id)))
        add_to_sample(session, set(greens[:4]) - sampled, clock.now())
    for id_, label in zip(greens, ["crisis", "green", "green", "green"], strict=False):
        check_spot(store, team.moderator, id_, label)

    tried = try_team_labels(store, team.analyst)
    trial, results = tried.trial, tried.trial.results.values()
    assert [str(each.crises_found) for each in results] == ["2 of 3", "2 of 3", "1 of 3"]
    assert [str(each.false_alarms) for each in results] == ["1 of 4", "0 of 4", "0 of 4"]
    assert [each.crises_left_green for each in results] == [1, 1, 1]
    assert [each.urgent_cases.value for each in results] == pytest.approx([1.5, 1, 0.5])
    assert (trial.crises_lost(STANDARD, LOW), trial.crises_lost(LOW, HIGH)) == (1, 0)
    assert {miss.id for miss in trial.misses} == {slight, greens[0]}
    unseen = tried.missed_among_greens(STANDARD)
    assert unseen.low < unseen.value == tried.green_messages / 4 < unseen.high
    assert tried.green_messages >= 39

    assert read_misses(store, team.moderator, [slight])[slight].body == "Ask ann1."
    assert "ann1" not in read_misses(store, team.researcher, [slight])[slight].body


def test_without_labels_or_times_nothing_is_claimed(store):
    assert try_team_labels(store, COMMAND_LINE).trial.results[LOW].crises_found == (0, 0)
    ids = add(store, post("1", None), post("2", None, thread="u"), live=False)
    judge(store, dict(zip(ids.values(), ["red", "green"], strict=True)))
    tried = try_team_labels(store, COMMAND_LINE)
    assert tried.missed_among_greens(STANDARD) is None
    assert tried.trial.workload_unit == "per 1,000 messages"
    assert tried.trial.results[STANDARD].cases.value == 500


def test_a_few_old_posts_do_not_thin_out_the_cases_a_day():
    hours_ago, red = [*range(120), 24 * 30, 24 * 400], dict.fromkeys(Sensitivity, "red")
    times = [clock.now() - timedelta(hours=hours) for hours in hours_ago]
    traffic = [TrialMessage(at, None, red, (), False, at, time) for at, time in enumerate(times)]
    assert run_trial([], traffic).results[STANDARD].cases.value == pytest.approx(24, rel=0.02)


def test_labels_that_the_model_learned_from_are_no_test_of_it(sqlite_store):
    ids = list(add(sqlite_store, post("1"), post("2", 1)).values())
    judge(sqlite_store, dict.fromkeys(ids, "crisis"))
    with clock.stopped_at(clock.now() - timedelta(days=2)):
        give_labels(sqlite_store, {ids[0]: "crisis"})
    give_labels(sqlite_store, {ids[1]: "crisis"})
    heads, trained_at = shipped_heads(), clock.now() - timedelta(days=1)
    with sqlite_store.write() as session:
        # The second version kept the first one's triage.
        for number, (part, at) in enumerate([("triage", trained_at), ("reply", clock.now())]):
            report = {"messages": 2, "unscored_labels": 0, "model_version": "", "replaced": number}
            report["verdicts"] = [asdict(PartVerdict(part, 1, 1, ()))]
            stored = {"fingerprint": heads.fingerprint, "blob": heads.to_bytes()}
            session.add(HeadsRow(active=bool(number), report=report, created_at=at, **stored))
    tried = try_team_labels(sqlite_store, COMMAND_LINE)
    assert (tried.trial.labels, tried.learned_at) == (1, trained_at)


def test_a_choice_is_audited_once_and_a_stale_one_is_refused(store):
    assert get_sensitivity(store, COMMAND_LINE) == STANDARD
    for _ in range(2):
        choose_sensitivity(store, COMMAND_LINE, LOW, STANDARD, crises_lost=2)
    with pytest.raises(ConflictError, match="to low"):
        choose_sensitivity(store, COMMAND_LINE, HIGH, STANDARD)
    (entry,) = read_trail(store, COMMAND_LINE, topic="settings")
    assert entry.details.items() >= {"old": "standard", "new": "low", "crises_lost": 2}.items()


def test_a_choice_gives_what_the_trial_promised_and_lowers_no_case(sqlite_store, models):
    def open_cases():
        with store.read() as session:
            return set(session.execute(select(CaseRow.id, CaseRow.level, CaseRow.state)))

    store, messages = sqlite_store, fictional_messages()[:180]
    with store.write() as session:
        WatchPhrases(red=("cheese",)).save(session)
    ids = add(store, *messages, live=False, queue=True)
    score_pending(store, models)
    give_labels(store, dict.fromkeys(ids.values(), "red"))  # so that each is listed, or is urgent
    misses = try_team_labels(store, COMMAND_LINE).trial.misses
    promised = {miss.id: miss.given for miss in misses}
    with store.write() as session:  # the cases must stand without them
        for id_ in ids.values():
            withdraw_label(session, id_)
    before, cases = column(store, "triage_model"), open_cases()

    read = []
    for chosen, seen in ((LOW, STANDARD), (HIGH, LOW)):
        choose_sensitivity(store, COMMAND_LINE, chosen, seen)
        score_pending(store, tapped(models, read.append))
        labels = column(store, "triage_model")
        assert labels != before
        for name, label in labels.items():
            if ids[name] in promised:
                assert label == promised[ids[name]][chosen]
            else:
                assert label in ("red", "crisis", "")
        assert set(column(store, "model_version").values()) - {""} == {f"{models.version}+{chosen}"}
        assert chosen == HIGH or open_cases() == cases
    assert read == []


def test_a_running_scorer_takes_up_the_choice(sqlite_store, models, monkeypatch):
    monkeypatch.setattr("core.scoring.scorer.RENEW_SECONDS", 0)
    add(sqlite_store, post("1"))
    with Scorer(sqlite_store, models) as scorer:
        wait_until(scorer.is_finished, scorer.step)
        choose_sensitivity(sqlite_store, COMMAND_LINE, HIGH, STANDARD)
        wait_until(
            lambda: column(sqlite_store, "model_version")["1"].endswith("+high"), scorer.step
        )
