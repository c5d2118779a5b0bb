import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from core import clock
from core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from core.ingest.forgetting.erasure import erase_author
from core.reporting.export.exporting import count_rows, export_table
from core.reporting.export.request import ExportRequest
from core.threads.agreement import alpha, cohen_kappa, measure_agreement
from core.threads.coding import (
    change_tags,
    code_message,
    delete_sample,
    draw_sample,
    get_sample,
    list_tags,
    next_item,
)
from db.threads.filters import Filters
from tests.support.accounts import add_team
from tests.support.exports import column, rows_of
from tests.support.forum import add, judge, post


def test_alpha_of_krippendorffs_four_observers_with_missing_data():
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    votes = np.array([[unit.count(v) for v in "12345"] for unit in zip(*observers, strict=True)])
    found = alpha(votes)
    assert found.value == pytest.approx(0.743, abs=0.0005)
    assert found.low < found.value < found.high
    assert alpha(np.array([[2, 0], [3, 0]])) is alpha(np.array([[1, 0]])) is None


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abd")), max_size=30))
def test_kappa_agrees_with_scikit_learn(pairs):
    first, second = [a for a, _ in pairs], [b for _, b in pairs]
    if len({*first, *second}) < 2:
        assert cohen_kappa(first, second) is None
    else:
        assert cohen_kappa(first, second).value == pytest.approx(cohen_kappa_score(first, second))


def test_two_coders_label_blind_and_then_see_their_agreement(store, actors):
    ids = add(store, *(post(str(n), n, f"Hello bo {n}", author="bo") for n in range(4)))
    judge(store, dict.fromkeys(ids.values(), "green"))
    first, second = actors.researcher, actors.moderator
    sample = draw_sample(store, first, "Pilot", Filters(), "triage", 10, seed=1)
    item = next_item(store, first, sample)
    assert item.passage.body.startswith("Hello ••")
    code_message(store, first, sample, item.message_id, "crisis")
    with pytest.raises(ConflictError):
        measure_agreement(store, first, sample)
    assert next_item(store, second, sample).own_label is None
    assert next_item(store, first, sample).previous_id == item.message_id
    code_message(store, first, sample, item.message_id, "green")
    for coder, labels in ((first, "green green red red"), (second, "green green red green")):
        given = dict(zip(ids.values(), labels.split(), strict=True))
        if coder == first:
            code_message(store, first, sample, item.message_id, given[item.message_id])
        while item := next_item(store, coder, sample):
            code_message(store, coder, sample, item.message_id, given[item.message_id])

    found = measure_agreement(store, first, sample)
    assert found.alpha.value == pytest.approx(1 - 7 * 2 / (2 * 5 * 3))
    assert [(p.same, p.kappa.value) for p in found.pairs] == [(3, 0.5), (3, 0), (2, 0)]
    assert [(d.message_id, d.labels) for d in found.disputes] == [(ids["3"], ("green", "red"))]
    assert measure_agreement(store, actors.admin, sample).disputes == ()
    assert set(column(store, "triage").values()) == {"green"}
    assert len(rows_of(store, ExportRequest("codings"))) == 8
    with pytest.raises(ConflictError):
        code_message(store, first, sample, ids["3"], "green")
    with pytest.raises(ForbiddenError):
        delete_sample(store, second, sample)
    delete_sample(store, first, sample)
    with pytest.raises(NotFoundError):
        get_sample(store, first, sample)


def test_blind_labels_are_exported_only_to_those_who_will_give_no_more(store, actors):
    add(store, post("1"), post("2", 1))
    lead, coder, late = actors.researcher, actors.moderator, actors.second_moderator
    pilot, main = (draw_sample(store, lead, name, Filters(), "triage", 2, 1) for name in "PM")

    def label(actor, sample, times):
        for _ in range(times):
            code_message(store, actor, sample, next_item(store, actor, sample).message_id, "red")

    def exported(actor):
        file = b"".join(export_table(store, actor, ExportRequest("codings"))).decode()
        samples = [row["sample"] for row in csv.DictReader(file.splitlines())]
        assert count_rows(store, actor, ExportRequest("codings")) == len(samples)
        return "".join(sorted(samples))

    label(coder, main, 1)
    for blind in (coder, late):
        with pytest.raises(ConflictError, match="labelled all of it"):
            exported(blind)
    label(coder, pilot, 2)
    assert (exported(coder), exported(lead), exported(actors.admin)) == ("PP", "MPP", "MPP")
    label(actors.admin, main, 1)
    assert exported(actors.admin) == "PP"


def test_a_seed_decides_the_draw_within_the_filters(sqlite_store):
    store, coder = sqlite_store, add_team(sqlite_store).admin
    add(store, *(post(str(n), n, str(n), author=f"a{n}", community="xy"[n % 2]) for n in range(40)))

    def drawn(name, seed):
        sample = draw_sample(store, coder, name, Filters(communities=("x",)), "reply", 6, seed)
        numbers = []
        while item := next_item(store, coder, sample):
            assert [passage.body for passage in item.context] == ["0"]
            numbers.append(int(item.passage.body))
            code_message(store, coder, sample, item.message_id, "generic")
        return numbers

    numbers = drawn("a", 1)
    assert numbers == drawn("b", 1) != drawn("c", 2)
    assert len(set(numbers) & set(range(2, 40, 2))) == 6
    with pytest.raises(ConflictError):
        drawn("a", 3)
    with pytest.raises(InvalidInputError, match="No message"):
        draw_sample(store, coder, "d", Filters(labels=("red",)), "triage", 6, 1)


def test_an_edit_drops_blind_labels_and_erasure_drops_tags_too(store, actors):
    message, coder = post("1"), actors.researcher
    ids = add(store, message)
    change_tags(store, coder, ids["1"], add=["Grief", "grief ", "work"])
    change_tags(store, actors.moderator, ids["1"], add=["grief"], remove=["work"])
    sample = draw_sample(store, coder, "Pilot", Filters(), "triage", 1, 1)
    code_message(store, coder, sample, ids["1"], "red")
    add(store, replace(message, body="Other words.", edited_at=clock.now()))
    assert (get_sample(store, coder, sample).size, rows_of(store, ExportRequest("codings"))) == (
        0,
        [],
    )
    assert measure_agreement(store, coder, sample).alpha is None
    assert [row["tag"] for row in rows_of(store, ExportRequest("tags"))] == ["grief"]
    erase_author(store, actors.admin, "ann")
    assert list_tags(store, coder) == {}
