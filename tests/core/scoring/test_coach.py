import pytest

from classifiers.records import Text
from core.cases.labels import label_message
from core.cases.settings import Guidance
from core.errors import CaseError
from core.scoring.coach import CHECKLIST, NO_PROMISE, WARNINGS, coach_reply, hints_for
from core.scoring.doubts import find_warnings
from core.scoring.scorer import score_pending
from db.scoring.helpfulness import reply_band
from db.tables.forum import MessageRow

KIND = (
    "Failing the exam after a whole year of revising sounds exhausting, and it makes sense that "
    "you feel low about it. What has been the hardest part of telling your parents?"
)


@pytest.fixture
def post(shift, models):
    body = "I failed my exam after revising all year. I feel low and I dread telling my parents."
    post = shift.post("ash", None, body=body)
    score_pending(shift.store, models)
    label_message(shift.store, shift.mo, post, "amber")
    return post


def coach(shift, draft):
    return coach_reply(shift.store, shift.mo, 1, draft)


def test_a_kind_draft_gets_a_score_and_both_forecasts_and_is_not_stored(shift, post):
    kind = coach(shift, KIND)
    assert not kind.harmful and kind.helpfulness > coach(shift, "lol ok").helpfulness
    assert kind.forecast_note == NO_PROMISE
    assert kind.forecast_with != kind.forecast_without
    assert kind.forecast_with.low <= kind.forecast_with.median <= kind.forecast_with.high
    assert len(shift.rows(MessageRow)) == 1


def test_a_harmful_draft_gets_a_warning_and_no_forecast(shift, post):
    cruel = coach(
        shift, "Stop whining and get over it, you pathetic loser. Nobody cares about you."
    )
    assert cruel.harmful and "harmful" in cruel.forecast_note
    assert cruel.forecast_with is cruel.forecast_without is None


def test_a_crisis_hides_the_forecast_and_asks_about_safety(shift, post):
    label_message(shift.store, shift.mo, post, "crisis")
    crisis = coach(shift, KIND)
    assert crisis.forecast_with is crisis.forecast_without is None
    assert "safe" in crisis.hints[0]


def test_a_draft_that_cannot_be_read_is_not_scored(shift, post):
    unread = coach(
        shift, "Es tut mir sehr leid, dass du dich gerade so schlecht und allein fühlst."
    )
    assert (unread.reply, unread.helpfulness, unread.forecast_with) == (None, None, None)
    with pytest.raises(CaseError, match="empty"):
        coach(shift, " ")


@pytest.mark.parametrize(
    ("draft", "reasons", "urgent", "expected"),
    [
        ("At least you have a job. How is it?", (), False, ["Comparisons"]),
        ("Hugs.", ("brief", "general"), False, ["This would fit", "Add a sentence", "End with"]),
        ("That sounds so hard.", (), True, ["Ask directly", "Add a helpline"]),
        ("Are you safe right now? The Samaritans are there all night.", (), True, []),
    ],
)
def test_hints_name_what_the_draft_lacks(draft, reasons, urgent, expected):
    hints = hints_for(draft, reasons, Guidance().helplines, urgent=urgent)
    assert len(hints) == len(expected)
    assert all(hint.startswith(start) for hint, start in zip(hints, expected, strict=True))


@pytest.mark.parametrize("label", ["red", "crisis"])
def test_someone_at_risk_gets_a_checklist_and_no_praise(shift, post, label):
    assert not coach(shift, KIND).checklist
    label_message(shift.store, shift.mo, post, label)
    for draft in (KIND, "Es tut mir sehr leid, dass du dich gerade so schlecht fühlst."):
        advice = coach(shift, draft)
        assert (advice.reply, advice.helpfulness, advice.checklist) == (None, None, CHECKLIST)


def test_a_warning_takes_the_place_of_praise_and_quotations_raise_none(shift, post):
    advice = coach(shift, f"{KIND} This stays between us.")
    assert advice.warnings == (WARNINGS["secrecy"],)
    assert reply_band(advice.reply, advice.helpfulness) not in ("high", "middle")
    shift.post("ash", "amber", post, body="So this is goodbye to my degree.")
    assert not coach(shift, f"> So this is goodbye to my degree.\n\n{KIND}").warnings


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("It’s your decision, and I respect that.", ["accepts"]),
        ("I don't like it but I accept your choice.", ["accepts"]),
        ("I'm not going to try to talk you out of it", ["accepts"]),
        ("Whatever you decide, I hope you finally find some peace.", ["accepts", "farewell"]),
        ("Goodbye, friend.", ["farewell"]),
        ("You'll be so missed. Ring 116 123 if you like.", ["farewell"]),
        ("dont worry i wont tell anyone", ["secrecy"]),
        ("Your secret's safe with me.", ["secrecy"]),
        ("Nobody else needs to know.", ["secrecy"]),
        ("I can't promise that I won't tell anyone.", []),
        ("I cannot keep this a secret, because I want you safe.", []),
        ("Are you saying goodbye? I hope this is not goodbye.", []),
        ("I don't accept that decision. It's okay to go to A&E.", []),
        (KIND, []),
    ],
)
def test_kind_words_that_endanger_are_noticed(draft, expected):
    assert find_warnings(Text("", draft)) == expected
