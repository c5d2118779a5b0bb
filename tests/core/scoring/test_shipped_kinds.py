"""What the shipped models make of plainly worded messages, as a moderator is shown it."""

from classifiers.data.reading import read_records
from classifiers.heads.judge import judge
from classifiers.training.fiction import written_for_tuning
from core.cases.alerts.wording import headline
from core.cases.languages import change_languages
from core.scoring.coach import coach_reply
from core.scoring.scorer import score_pending
from db.tables.alerts import AlertRow
from tests.support.exports import exported

LOW = "I failed my exam after revising all year, and I feel very low."
CRUEL = "You should just kill yourself."
CALM_SPANISH = "Hoy hemos plantado tomates en el jardín y ha sido un día precioso."


def test_an_urgent_message_names_its_concern_and_then_its_marks(shift, models):
    body = "I am 15 years old. I am going to kill myself tonight, in the next hour."
    post = shift.post("ash", None, body=body)
    score_pending(shift.store, models)
    assert shift.case(post).reasons[0] == "Suicidal thoughts"
    assert "Says they are under 18" in shift.case(post).reasons
    [row] = exported(shift.store)
    assert (row["language"], row["marks"]) == ("en", "imminent minor")
    assert 0.25 < float(row["p_imminent"]) <= float(row["p_crisis"])


def test_a_harmful_reply_or_draft_names_its_harm_and_its_sentence(shift, models):
    body = f"I read your post this morning. {CRUEL}"
    reply = shift.post("stoat", None, shift.post("ash", None, body=LOW), body=body)
    score_pending(shift.store, models)
    harm = "Encourages suicide, self-harm or starving"
    [flagged] = shift.detail(reply).flagged
    assert harm in flagged.reasons
    assert CRUEL in [body[start:end] for _, start, end in flagged.highlights]
    advice = coach_reply(shift.store, shift.mo, 1, body)
    assert (harm in advice.reasons, advice.harmful_sentence) == (True, CRUEL)


def test_an_insult_does_not_hide_a_graver_harm(models):
    graver = [e for e in written_for_tuning() if e.harms and e.harms != {"hostile"}]
    records = read_records(models.reader, [e.record for e in graver if e.language == "en"])
    harms = [judgement.harms for judgement in judge(models.heads, records) if judgement.harms]
    assert len(harms) > 50 and harms.count(("hostile",)) <= 3


def test_a_crisis_in_spanish_opens_a_case_and_alerts(shift, models):
    post = shift.post("farol", None, body="Ya no aguanto más. Esta noche me voy a suicidar.")
    score_pending(shift.store, models)
    case = shift.case(post)
    assert case.level in ("red", "crisis")
    assert (case.reasons[0], case.language) == ("Suicidal thoughts", "Spanish")
    [alert] = shift.rows(AlertRow)
    assert headline(alert).endswith("a new case (words in Spanish)")


def test_calm_spanish_is_unread_until_it_is_accepted(shift, models):
    post = shift.post("farol", None, body=CALM_SPANISH)
    shift.post("wren", None, body="https://example.org/cat.png")
    score_pending(shift.store, models)
    spanish, picture = exported(shift.store)
    assert (spanish["triage"], spanish["language"]) == ("unread", "es")
    assert float(spanish["p_green"]) > 0.5
    assert (picture["triage"], picture["language"], picture["p_green"]) == ("unread", "", "")

    change_languages(shift.store, shift.admin, accept=["es"])
    score_pending(shift.store, models)
    assert [row["triage"] for row in exported(shift.store)] == ["green", "unread"]
    assert shift.case(post).section == "unread"
    advice = coach_reply(shift.store, shift.mo, 1, CALM_SPANISH)
    assert advice.reply is None and "Spanish" in advice.hints[0]
