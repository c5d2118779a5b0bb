from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.actions import resolve_case
from core.cases.detail import thread_cases
from core.cases.labels import label_message, label_reply
from core.errors import InvalidInputError
from core.ingest.forgetting.erasure import erase_author
from core.reporting.monthly import monthly_report, report_files
from core.reporting.small_counts import HIDDEN, Count, rounded, suppressed
from tests.support.forum import START, add, judge, judgement, post

APRIL = datetime(2026, 4, 2, tzinfo=UTC)


def figures(store, month="2026-03", zone="UTC"):
    findings = monthly_report(store, COMMAND_LINE, month, zone).findings
    tables = {name: {row[0]: row[1:] for row in t.rows} for name, t in findings.tables().items()}
    return [headline.value for headline in findings.headlines], tables


def resolve(store, actor, thread_id):
    [case] = thread_cases(store, actor, thread_id)
    resolve_case(store, actor, case.seen, "No action needed")


def test_the_report_outlasts_rescoring_corrections_edits_and_erasure(store, actors):
    labels = ["red"] * 10 + ["green"] * 12
    posts = [post(str(n), n, thread=str(n), author=f"a{n % 16}") for n in range(22)]
    with clock.stopped_at(START + timedelta(hours=1)):
        ids = list(map(add(store, *posts).get, map(str, range(22))))
        judge(store, dict(zip(ids, labels, strict=True)))
        for thread_id in range(1, 6):
            resolve(store, actors.moderator, thread_id)
    with clock.stopped_at(APRIL):
        before = report_files(store, COMMAND_LINE, "2026-03")
        headlines, tables = figures(store)
    assert headlines == ["16", "22", "10"]
    assert (tables["labels"]["red"], tables["labels"]["green"]) == ((10, 10), (12, 6))
    assert list(tables["outcomes"].values()) == [(5,), (5,)]

    with clock.stopped_at(APRIL + timedelta(days=1)):
        resolve(store, actors.moderator, 7)
        judge(store, dict.fromkeys(ids, "crisis"), rescore=True)
        label_message(store, actors.moderator, ids[0], "amber")
        add(store, replace(posts[1], body="Edited.", edited_at=clock.now()))
        erase_author(store, actors.admin, "a2", despite_urgent_case=True)
        assert report_files(store, COMMAND_LINE, "2026-03") == before


def test_a_person_s_rating_of_a_reply_wins_and_outlasts_an_edit_and_erasure(store, actors):
    replies = [post(str(n), n, parent="0", thread="0", author=f"a{n}") for n in range(1, 11)]
    ids = add(store, post("0", thread="0"), *replies)
    judge(store, {ids[str(n)]: judgement(reply="specific") for n in range(1, 11)})

    def kinds():
        with clock.stopped_at(APRIL):
            counts = figures(store)[1]["replies"]
        return counts["specific"], counts["harmful"]

    assert kinds() == ((10,), (0,))
    for n in range(1, 6):
        label_reply(store, actors.moderator, ids[str(n)], "harmful")
    assert kinds() == ((5,), (5,))
    add(store, replace(replies[0], body="Edited.", edited_at=APRIL))
    erase_author(store, actors.admin, "a2", despite_urgent_case=True)
    assert kinds() == ((5,), (5,))


def test_the_zone_decides_the_month_and_few_people_are_never_counted(sqlite_store):
    late = datetime(2026, 3, 31, 23, 30, tzinfo=UTC)  # in London's summer time, April
    posts = [post(str(n), author=f"a{n}", created_at=late, community="wide") for n in range(5)]
    posts += [post(f"b{n}", author="busy", community="tiny") for n in range(20)]
    add(sqlite_store, *posts)
    with clock.stopped_at(APRIL):
        headlines, tables = figures(sqlite_store)
        assert headlines == ["5", "25", "0"]
        assert tables["communities"] == {"wide": (5,), "All others": (HIDDEN,)}
        assert figures(sqlite_store, zone="europe/london")[0] == [HIDDEN, HIDDEN, "0"]
        april = monthly_report(sqlite_store, COMMAND_LINE, "2026-4", "Europe/London")
        assert ("Time zone", "Europe/London") in april.facts
        assert [note[:11] for note in april.findings.notes[:2]] == ["Provisional"] * 2
        for month, zone in (("2026-13", "UTC"), ("2026-05", "UTC"), ("2026-03", "../Mars")):
            with pytest.raises(InvalidInputError):
                figures(sqlite_store, month, zone)


def test_large_counts_show_beside_a_small_one(sqlite_store):
    labels = ["crisis"] * 42 + ["red"] * 4 + ["green"] * 61
    with clock.stopped_at(START + timedelta(hours=3)):
        posts = [post(str(n), n, thread=str(n), author=f"a{n}") for n in range(len(labels))]
        ids = add(sqlite_store, *posts)
        judge(sqlite_store, {ids[str(n)]: label for n, label in enumerate(labels)})
    with clock.stopped_at(APRIL):
        headlines, tables = figures(sqlite_store)
    assert headlines == ["105", "105", "45"]
    people = {label: row[1] for label, row in tables["labels"].items() if row[1]}
    assert people == {"crisis": 40, "red": HIDDEN, "green": 65}
    assert (tables["cases"]["crisis"], tables["cases"]["red"]) == ((40,), (HIDDEN,))
    assert tables["days"]["2026-03-01"] == (105,)


def published(numbers):
    column = [Count(number, set(range(number))) for number in numbers]
    return (*suppressed(column), rounded(sum(numbers)))


@given(st.lists(st.integers(0, 40), max_size=8))
def test_only_small_counts_are_hidden_and_the_rest_are_close(numbers):
    for number, cell in zip(numbers, published(numbers), strict=False):
        assert (cell == HIDDEN, cell == 0) == (0 < number < 5, number == 0)
        assert cell == HIDDEN or abs(cell - number) <= 5


@pytest.mark.parametrize("hidden", [1, 2, 4])
def test_no_small_count_can_be_worked_out_even_by_someone_who_knows_the_rule(hidden):
    behind = {}
    for small in product(range(1, 5), repeat=hidden):
        for large in product(range(5, 16), range(15, 36)):
            behind.setdefault(published((*small, *large)), set()).add(small[0])
    # Other large counts, beyond those tried, give the figures at the edges too.
    inner = [small for cells, small in behind.items() if cells[-3] <= 10 and 20 <= cells[-2] <= 30]
    assert inner and min(map(len, inner)) > 1
