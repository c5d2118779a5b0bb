"""The Python interface, with what people really hold."""

import pandas as pd
import pytest

import lightkeeper
from core.library import frames
from core.scoring.coach import coach_reply
from core.scoring.scorer import score_pending
from db.tables.forum import MessageRow
from tests.support.accounts import add_team
from tests.support.forum import add, post
from tests.support.scoring import tapped

CRISIS, CALM = "I am going to kill myself tonight.", "We planted tomatoes today."
LOW, KIND = "I failed my driving test again.", "That is hard, after all that practice. Why?"


def test_a_study_comes_back_whole():
    study = pd.DataFrame(
        {
            "id": ["007", "007", "007", "8", "9"],
            "subject": ["S01", "S02", "S02", "S03", "S04"],
            "date": ["week 3", "01/02/2024", None, "week 3", "never"],
            "text": [CRISIS, CALM, CALM, None, " \n"],
            "comment": [None, None, None, "Skipped", None],
            "age": pd.array([31, None, 40, 22, 19], "Int64"),
            "group": pd.Categorical(list("aabba")),
            "scales": [[1], [2], [], None, {"a": 1}],
        },
        index=[9, 9, 3, 1, 0],
    )
    before = study.copy()
    with pytest.warns(UserWarning, match="Row 4: comment holds sentences that were not read"):
        scored = lightkeeper.score(study)
    pd.testing.assert_frame_equal(study, before)
    pd.testing.assert_frame_equal(scored[study.columns], before)
    assert scored.triage.tolist() == ["crisis", "green", "green", "unread", "unread"]
    assert scored.unread_reason.tolist()[3:] == ["empty", "empty"]
    assert scored.p_green.iloc[3:].isna().all()
    assert scored.reply.isna().all()
    assert scored.p_green.iloc[1] == lightkeeper.score([CALM]).p_green[0]


@pytest.mark.parametrize(
    "data",
    [
        [CRISIS, CALM],
        (text for text in (CRISIS, CALM)),
        pd.Series([CRISIS, CALM], name="What else?"),
        pd.Series([CRISIS, CALM]).to_numpy(),
        [f"{CRISIS}\ud83d", CALM],
        pd.DataFrame([[CRISIS], [CALM]], pd.MultiIndex.from_arrays([[1, 1]] * 2, names=["n", "n"])),
        [{"Message": CRISIS}, {"Message": CALM}],
        pd.DataFrame({"title": [CRISIS, None], "body": [None, CALM]}),
    ],
)
def test_it_takes_what_the_user_holds(data):
    assert lightkeeper.score(data).triage.tolist() == ["crisis", "green"]


def test_no_way_of_leaving_an_answer_out_is_green():
    answers = [None, "nan", "None", "<NA>", "N/A", "-", ".", "\u200b"]
    study = pd.DataFrame({"subject": "ann", "answer": answers})
    with pytest.warns(UserWarning, match='title="" if it is not') as caught:
        scored = lightkeeper.score(study, body="answer")
    assert caught[0].filename == __file__
    assert set(scored.unread_reason) == {"empty"}
    assert set(lightkeeper.score(study, body="answer", title=None).unread_reason) == {"empty"}
    titles = pd.DataFrame({"title": ["Suicidal", CALM], "body": None})
    assert lightkeeper.score(titles).unread_reason.isna().all()


def test_nothing_gives_the_same_columns():
    assert lightkeeper.score([]).columns.equals(lightkeeper.score(CALM).columns)


def test_named_columns_and_an_index_make_threads():
    frame = pd.DataFrame({0: ["ash", "birch"], "said": [LOW, KIND]}, pd.Index([1, 1], name="room"))
    scored = lightkeeper.score(frame, body="said", author="0", thread_id="room")
    assert scored.helpfulness.notna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("data", "columns", "words"),
    [
        (pd.DataFrame({"n": 1, "q": [CALM]}), {}, "body=\"answer\". The columns are 'n', 'q'"),
        (pd.DataFrame([[CALM, CRISIS]], columns=["q", "q"]), {"body": "q"}, "both named q"),
        (pd.DataFrame({"thread": [1], "date": "week 3", "text": CALM}), {}, 'created_at=""'),
        ([CALM], {"language": "de"}, "no field 'language'"),
        ([(1, CRISIS)], {}, "Item 1 is a tuple"),
        ("answers.csv", {}, "a file's name"),
        (pd.DataFrame({"text": [CALM]}), {"body": "txt"}, "no column 'txt'"),
        (pd.DataFrame({"text": [CALM]}), {"words": "text"}, "no field 'words'"),
        (pd.DataFrame({"title": ["Hi"], "q4": [CRISIS]}), {}, "column 2 holds sentences"),
        (pd.DataFrame({"thread": [1], "date": "01/02/2024", "text": CALM}), {}, "to_datetime"),
        ({"text": CALM}, {}, "not a dict"),
        ([CALM], {"languages": ["German"]}, "ISO 639-1"),
    ],
)
def test_an_error_names_the_cause_in_pythons_terms(data, columns, words):
    with pytest.raises(lightkeeper.InvalidInputError, match=words) as raised:
        lightkeeper.score(data, **columns)
    assert "--" not in str(raised.value)


def test_a_column_of_the_users_own_is_never_replaced():
    with pytest.warns(UserWarning, match="triage is in triage_lightkeeper"):
        scored = lightkeeper.score(pd.DataFrame({"text": [CRISIS], "triage": ["mine"]}))
    assert (scored.triage[0], scored.triage_lightkeeper[0]) == ("mine", "crisis")


def test_a_failure_costs_one_row_and_quotes_nobody(models, use_models, caplog):
    def fail(body):
        if "quillwort" in body:
            raise ValueError(body)

    use_models(tapped(models, fail))
    texts = [CALM, "Some quillwort.", CRISIS]
    scored = lightkeeper.score(pd.DataFrame({"thread_id": 1, "body": texts}))
    assert scored.triage.tolist() == ["green", "unread", "crisis"]
    assert scored.unread_reason[1] == "failed"
    assert "ValueError" in caplog.text and texts[1] not in caplog.text


def test_only_long_work_shows_a_bar(monkeypatch, capsys):
    lightkeeper.score([CALM])
    monkeypatch.setattr(frames, "_PATIENCE_SECONDS", 0)
    lightkeeper.score([CALM], progress=False)
    assert "Scoring" not in capsys.readouterr().err
    lightkeeper.score([CALM])
    assert "Scoring" in capsys.readouterr().err


def test_an_explanation_is_drawn_with_words_as_text():
    text = f"<img src=x> is my picture. {CRISIS}"
    why = lightkeeper.explain(text)
    assert why.probabilities["crisis"] == lightkeeper.score(text).p_crisis[0]
    drawn = why._repr_html_()
    assert f"<mark>{CRISIS}</mark>" in drawn and f"<li>{why.reasons[0]}</li>" in drawn
    assert "<img" not in drawn
    assert lightkeeper.explain(" ").triage == "unread"


@pytest.mark.parametrize("opening", [LOW, CRISIS])
def test_a_forecast_is_the_coachs(sqlite_store, quick_models, opening):
    thread = [post("1", 0, opening), post("2", 1, "Sorry to hear it.", author="bo")]
    ids = add(sqlite_store, *thread)
    score_pending(sqlite_store, quick_models)
    with sqlite_store.read() as session:
        thread_id = session.get(MessageRow, ids["1"]).thread_id
    draft = f"> {opening}\n\n{KIND}"
    expected = coach_reply(sqlite_store, add_team(sqlite_store).admin, thread_id, draft)
    assert lightkeeper.forecast([each.body for each in thread], draft) == expected
    assert (expected.forecast_with is None) == (opening == CRISIS)


def test_a_forecast_needs_one_thread():
    with pytest.raises(lightkeeper.InvalidInputError, match="2 threads"):
        lightkeeper.forecast(pd.DataFrame({"thread_id": [1, 2], "body": CALM}), KIND)
    with pytest.raises(lightkeeper.InvalidInputError, match="no words"):
        lightkeeper.forecast([], KIND)
