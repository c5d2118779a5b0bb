"""Each analysis finds what was planted."""

from dataclasses import replace
from datetime import timedelta
from math import log2

import pytest
from pytest import approx

from core.accounts.access import COMMAND_LINE
from core.errors import LightkeeperError
from core.research.analysis import AnalysisContext, TooLittleDataError
from core.research.cohorts import study as cohorts
from core.research.forum import ScoredThread, StudiedMessage
from core.research.helps import study as helps
from core.research.helps.study import exchanges
from core.research.parameters import CohortParameters, HelpsParameters, ToneParameters
from core.research.tone import study as tone
from core.research.tone.selection import Activity, SelectionRule, select
from core.research.words import study_lexicon
from core.threads.reading import count_threads
from db.threads.filters import Filters
from tests.support.forum import START, add, post
from tests.support.research import MARKUP, plant_forum

LOW = {"communities": ["low"]}


def rows(findings, name, key):
    return {row[key]: row for row in findings.tables()[name].records()}


def thread(*turns):
    """Each turn is a person, an hour, and perhaps other fields."""
    made = []
    for id_, (person, hour, *fields) in enumerate(turns, 1):
        at = START + timedelta(hours=hour)
        plain = StudiedMessage(
            id_, None, id_ == 1, person, True, at, True, "green", id_ / 100, None, None
        )
        made.append(replace(plain, **dict(*fields)))
    return ScoredThread(1, "c", made)


ELSEWHERE = Activity([(1, 1, START), (1, 2, START + timedelta(hours=50)), (2, 2, START)])


@pytest.mark.parametrize(
    ("turns", "rule"),
    [
        ([(1, 0, {"named": False}), (2, 1), (1, 2)], SelectionRule.POST),
        ([(1, 0), (2, 1), (1, 2, {"has_text": False})], SelectionRule.RETURNS),
        ([(1, 0), (2, 20), (2, 40), (1, 51)], SelectionRule.STAYS),
        ([(1, 0), (1, 1), (2, 2)], SelectionRule.ANSWERED),
        ([(1, 0), (2, 1, {"bot": True}), (1, 2)], SelectionRule.ANSWERED),
        ([(1, 0), (2, 24), (1, 25)], SelectionRule.UNBROKEN),
        ([(1, 0), (2, 1), (1, 2, {"tone": None})], SelectionRule.SCORED),
    ],
)
def test_each_rule_removes_its_threads(turns, rule):
    assert select(thread(*turns), ELSEWHERE) is rule


def test_a_segment_ends_before_its_author_writes_elsewhere_and_uses_64_messages():
    segment = select(thread((1, 0), *[(2, 1)] * 70, (1, 2), (2, 3), (1, 51)), ELSEWHERE)
    assert (segment.post, segment.comments, segment.last) == approx((0.01, 0.33, 0.72))


def test_tone_shifts(store):
    plant_forum(store)
    found = tone.analyse_tone(AnalysisContext(store), ToneParameters(quiet_days=2))
    shifts = rows(found, "shifts", "community")
    assert (shifts["low"]["shift"], shifts[MARKUP]["shift"]) == approx((1.025, 0.225))
    for community, rose in (("low", 6), (MARKUP, 3)):  # all twelve end higher
        listed = count_threads(
            store, COMMAND_LINE, Filters(communities=(community,), shift="rose"), 9
        )
        assert listed == rose == 6 * shifts[community]["rose"]
        assert shifts[community]["ended_higher"] == 1
    assert shifts["low"]["comment_tone"] == approx(0.2)
    assert rows(found, "label-moves", "post_label")["red"]["last_amber"] == 6
    assert rows(found, "forecast-errors", "community")["low"]["error"] == approx(0.35)
    assert [row["community"] for row in found.tables()["far-below-forecast"].records()] == [
        MARKUP
    ] * 6
    silence = rows(found, "silence", "group")
    assert [silence["After any post"][key] for key in ("threads", "never_again")] == [10, 0]
    assert silence["After a last comment that rose in tone"]["never_again"] == 1


def test_an_answer_belongs_to_its_parent_or_else_to_the_latest_reply():
    kind = {"reply": "specific"}
    turns = [(1, 0), (2, 1, kind), (3, 2, kind), (1, 3), (1, 4, {"parent_id": 2})]
    aside = (4, 5, kind | {"parent_id": 3})
    found = exchanges(thread(*turns, aside, (1, 6)))
    assert {each.reply.id: each.answer.id for each in found} == {2: 5, 3: 4}


def test_what_helps(store):
    plant_forum(store)
    found = helps.analyse_replies(AnalysisContext(store), HelpsParameters())
    words = rows(found, "words", "word")
    assert (words["exhausting"]["leans_to"], words["mate"]["people_second"]) == ("helpful", 11)
    you = rows(found, "categories", "feature")["you"]
    assert (you["helpful"], you["other"]) == (1, 0)
    specific = rows(found, "next-tone", "reply")["Helpful, specific"]
    assert (specific["answers"], specific["against_unhelpful"]) == (6, approx(0.8))
    assert rows(found, "answers", "reply")["Unhelpful"]["answered"] == approx(0.5)


def test_cohorts_list_no_rare_word_name_number_or_handle(store):
    plant_forum(store)
    found = cohorts.compare_cohorts(
        AnalysisContext(store), CohortParameters(cohorts=[LOW, {}], posts_only=True)
    )
    assert {"empty", "garden"} <= rows(found, "telling-words-1", "word").keys()
    written = found.model_dump_json()
    for word in ("quokka", "zebedee", '"0123"', "wombat"):
        assert word not in written
    absolutist = rows(found, "category-rates", "measure")["absolutist"]
    assert absolutist["mean_against"] == 0
    assert absolutist["hedges_g_low"] > 0
    assert "people" not in found.tables()


def test_unscored_people_count_once_however_much_they_write(sqlite_store):
    def writes(id_, author, community, body):
        return post(id_, body=body, thread=id_, author=author, community=community)

    messages = [writes(f"x{n}", "a0", "a", "me quokka") for n in range(30)]
    messages += [writes(f"a{n}", f"a{n}", "a", "you " * 50) for n in range(1, 5)]
    messages += [writes(f"b{n}", f"b{n}", "b", "we " * 50) for n in range(5)]
    messages += [writes(f"n{n}", None, "a", "quokka") for n in range(5)]
    add(sqlite_store, *messages, writes("both", "a1", "b", "they"))
    asked = CohortParameters(cohorts=[{"communities": ["a"]}, {"communities": ["b"]}])
    found = cohorts.compare_cohorts(AnalysisContext(sqlite_store, individuals=True), asked)
    assert [row[1:3] for row in found.tables()["activity"].rows] == [(5, 34), (5, 5)]
    assert rows(found, "category-tests", "measure")["I"]["mean"] == approx(0.2)
    assert "quokka" not in found.model_dump_json()
    person = rows(found, "people", "cohort")["b"]
    pooled = 0.1 * 250 / 510
    assert person["author"].startswith("member-")
    expected = -log2(pooled), -log2(0.9 + pooled)
    assert (person["kl_bits_1"], person["kl_bits_2"]) == approx(expected, rel=1e-4)
    assert cohorts.compare_cohorts(AnalysisContext(sqlite_store, individuals=True), asked) == found


def test_what_cohorts_leave_out_counts_once_and_the_legend_is_no_finding(sqlite_store):
    plant_forum(sqlite_store)
    add(sqlite_store, *(post(f"n{n}", author=None, community="low") for n in range(3)))
    asked = CohortParameters(cohorts=[LOW, {}])
    found = cohorts.compare_cohorts(AnalysisContext(sqlite_store), asked)
    assert "no known author (3)" in found.notes[-1]
    [chart] = [section.chart for section in found.sections if section.name == "topics"]
    keys = {t["name"]: t["marker"]["symbol"] for t in chart.traces if t.get("showlegend", True)}
    assert keys == {"low": "square", "p < 0.001": "circle", "other": "circle-open"}


@pytest.mark.parametrize(
    ("word", "category", "counts"),
    [("happiness", "sadness", 0), ("happiness", "joy", 1), ("grief", "sadness", 1)],
)
def test_a_feeling_does_not_count_its_opposite(sqlite_store, word, category, counts):
    lexicon = study_lexicon(sqlite_store.environment)
    assert lexicon.counts([word])[lexicon.names.index(category)] == counts


def test_too_little_data_says_how_much_is_needed(sqlite_store):
    add(sqlite_store, post("1", community="low"))
    for analyse, parameters in (
        (tone.analyse_tone, ToneParameters()),
        (helps.analyse_replies, HelpsParameters()),
        (cohorts.compare_cohorts, CohortParameters(cohorts=[LOW, {}])),
    ):
        with pytest.raises(TooLittleDataError, match=r"needs.* 5 "):
            analyse(AnalysisContext(sqlite_store), parameters)


@pytest.mark.parametrize(
    ("given", "refusal"),
    [
        ([LOW], "from 2 to 6"),
        ([{}, LOW], "Only the control"),
        ([{"labels": ["pink"]}, {}], "no label 'pink'"),
        ([{"communities": ["Low"]}, {}], "Did you mean 'low'"),
        ([{"people": "panel"}, {}], "no list 'panel'"),
        ([{"since": "2026-02-01", "until": "2026-01-01"}, {}], "comes after"),
    ],
)
def test_a_cohort_that_cannot_be_used_is_refused_by_cause(sqlite_store, given, refusal):
    add(sqlite_store, post("1", community="low"))
    with pytest.raises(LightkeeperError, match=refusal):
        cohorts.compare_cohorts(
            AnalysisContext(sqlite_store), CohortParameters.read({"cohorts": given})
        )
