import pytest
from sqlalchemy import select, update

from classifiers.behaviour import suite
from classifiers.learning import refit
from core.accounts.access import COMMAND_LINE
from core.accounts.audit import read_trail
from core.cases.actions import close_amber_cases, open_case
from core.cases.labels import label_message, label_reply
from core.cases.settings import QueueSettings
from core.errors import ConflictError, InvalidInputError, NotFoundError
from core.scoring.learning import material, training
from core.scoring.learning.agreement import get_agreement
from core.scoring.learning.runs import get_training
from core.scoring.learning.training import train_now
from core.scoring.learning.versions import list_versions, use_version
from core.scoring.models import current_models
from core.scoring.scorer import score_pending
from db.tables.cases import DecisionRow, Origin
from db.tables.scoring import HeadsRow, ScoreRow
from tests.support.commands import started
from tests.support.forum import START, add, post
from tests.support.learning import OPENINGS, add_threads, give_labels


@pytest.fixture(autouse=True)
def few_written_cases(monkeypatch):
    """For speed. The test of the command reads the whole sample."""
    monkeypatch.setattr(refit, "WRITTEN_SAMPLE", 20)


@pytest.fixture
def no_behaviour_cases(monkeypatch):
    """Reading them takes a while. The test of the command reads them all."""
    monkeypatch.setattr(suite, "KINDS", {})


@pytest.fixture
def trained(sqlite_store, models, no_behaviour_cases):
    give_labels(sqlite_store, add_threads(sqlite_store, models, 100))
    assert train_now(sqlite_store, COMMAND_LINE).version == 1
    return sqlite_store


def scored_by(store):
    with store.read() as session:
        return set(session.scalars(select(ScoreRow.model_version)))


def in_use(store):
    return list_versions(store, COMMAND_LINE).in_use


def gather(store, models):
    return material.gather(store, models.fingerprint, lambda _: None)


def test_a_version_is_adopted_rescores_and_is_rolled_back(store, models, no_behaviour_cases):
    give_labels(store, add_threads(store, models, 100))
    with store.write() as session:  # as for labels that came with a file, before any score
        unknown = dict.fromkeys(("model_label", "model_chance", "model_version"))
        session.execute(update(DecisionRow).values(unknown))
    before = get_agreement(store, COMMAND_LINE)

    report = train_now(store, COMMAND_LINE)
    assert (report.version, report.adopted, report.messages) == (1, ["triage"], 100)
    assert get_training(store, COMMAND_LINE).runs[0].report == report
    score_pending(store, models)
    assert scored_by(store) == {in_use(store).model_version} != {models.version}
    assert get_agreement(store, COMMAND_LINE) == before  # not flattered by what it has learned
    assert train_now(store, COMMAND_LINE).version is None

    assert use_version(store, COMMAND_LINE).number == 0
    score_pending(store, models)
    assert scored_by(store) == {models.version}
    actions = [entry.action for entry in read_trail(store, COMMAND_LINE, topic="model")]
    assert actions == ["model.switch", "model.adopt"]


def test_rolling_back_passes_over_a_version_that_was_itself_rolled_back(trained):
    use_version(trained, COMMAND_LINE)
    assert train_now(trained, COMMAND_LINE).version == 2
    assert use_version(trained, COMMAND_LINE).number == 0
    with pytest.raises(InvalidInputError, match="nothing before"):
        use_version(trained, COMMAND_LINE)
    with pytest.raises(NotFoundError):
        use_version(trained, COMMAND_LINE, 3)


def test_a_version_for_another_encoder_is_never_used(trained, models):
    with trained.write() as session:
        session.execute(update(HeadsRow).values(fingerprint="earlier"))
    assert in_use(trained).model_version == current_models(trained).version == models.version
    with pytest.raises(InvalidInputError, match="earlier release"):
        use_version(trained, COMMAND_LINE, 1)


def test_nothing_is_adopted_if_the_version_changed_during_training(trained):
    use_version(trained, COMMAND_LINE, 0)

    def switch(step, _):
        if step == "Saving":
            use_version(trained, COMMAND_LINE, 1)

    with pytest.raises(ConflictError, match="changed during training"):
        train_now(trained, COMMAND_LINE, switch)
    assert [version.number for version in list_versions(trained, COMMAND_LINE).all] == [1, 0]


def test_the_behaviour_cases_stand_between_a_version_and_its_use(sqlite_store, models, monkeypatch):
    labels = add_threads(sqlite_store, models, 200)
    give_labels(sqlite_store, {id_: "red" if x == "amber" else x for id_, x in labels.items()})
    learned = gather(sqlite_store, models).material.triage.lessons[0].record
    monkeypatch.setattr(training, "read_cases", lambda _: {"figure_of_speech": [learned]})
    monkeypatch.setattr("classifiers.learning.learn.STEPS", (1.0,))
    report = train_now(sqlite_store, COMMAND_LINE)
    assert report.version is None
    assert "figure of speech" in report.verdicts[0].objections[0]


def test_only_a_persons_label_of_the_present_words_teaches(store, models):
    labelled, closed, edited, of_case = add_threads(store, models, 4, follow_ups=1)
    reply = add(store, post("extra", 50, "Get some rest.", "t0", author="cy"))["extra"]
    label_message(store, COMMAND_LINE, labelled, "red")
    label_message(store, COMMAND_LINE, edited, "green")
    label_reply(store, COMMAND_LINE, reply, "generic")
    give_labels(store, {of_case: "crisis"}, origin=Origin.CASE_LEVEL)
    case = open_case(store, COMMAND_LINE, closed, "amber")
    assert close_amber_cases(store, COMMAND_LINE, [case], QueueSettings().outcomes[0]) == 1
    add(store, post("t2", 2, "Other words.", "t2", edited_at=START.replace(day=2)))
    assert gather(store, models).unscored_labels == 1
    score_pending(store, models)

    gathered = gather(store, models)
    assert gathered.labelled == {"triage": [labelled], "reply": [reply]}
    assert [lesson.answer for lesson in gathered.material.triage.lessons] == ["red"]
    assert len(gathered.material.triage.unlabelled) == 12
    assert [(f.record.position, f.answer > 0.8) for f in gathered.material.follow_ups] == [
        (1, True)
    ] * 4


def test_a_large_store_gives_its_latest_threads_and_all_its_labels(
    sqlite_store, models, monkeypatch
):
    labels = add_threads(sqlite_store, models, 10, follow_ups=1)
    give_labels(sqlite_store, labels)
    monkeypatch.setattr(material, "MOST_MESSAGES", 9)
    gathered = gather(sqlite_store, models)
    threads = [lesson.thread for lesson in gathered.material.triage.lessons]
    assert gathered.labelled["triage"] == list(labels)  # oldest first
    assert [lesson.thread for lesson in gathered.material.follow_ups] == threads[-3:]


def test_an_unscored_store_is_refused_with_the_remedy(sqlite_store, models):
    add(sqlite_store, post("a"))
    with pytest.raises(InvalidInputError, match="lightkeeper score"):
        train_now(sqlite_store, COMMAND_LINE)


def test_the_command_trains_lists_and_rolls_back(sqlite_store, models, monkeypatch):
    # Near the shipped line: a large shift would cost a behaviour case, and be refused.
    mild = ("My allotment flooded again and I am annoyed.", "amber")
    monkeypatch.setattr("tests.support.learning.OPENINGS", [mild, OPENINGS[1]])

    def train(*options):
        with started(sqlite_store.url, "train", *options) as process:
            return process.stdout.read(), process.wait()

    give_labels(sqlite_store, add_threads(sqlite_store, models, 100, follow_ups=5))
    said, status = train()
    assert status == 0
    for words in ("Replies: not adopted", "Tone forecast: adopted", "Version 1 is now in use"):
        assert words in said
    assert "Triage: adopted" in said  # the shipped models, past the whole behaviour suite
    assert train("--list")[0].startswith("  1  in use")
    assert train("--roll-back")[0].startswith("Shipped model is now in use")
    assert train("--list", "--use", "1")[1] == 2
