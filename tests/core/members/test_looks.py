"""The list of members who need a look, and the clusters on it."""

import numpy as np
import pytest

from core.cases.labels import label_message
from core.cases.notes import watch_person
from core.ingest.forgetting.erasure import erase_author
from core.members.looks import count_looks, list_looks, mark_looked_at, refresh_signs
from core.members.page import get_member
from core.sources.importing import import_files
from core.sources.taking_back import take_back
from db.tables.accounts import AuditRow
from db.tables.forum import ImportRow, PersonRow
from db.tables.members import SignRow
from db.tables.scoring import ReadingRow

ABOUT_ONE_DEATH = {
    "ash": "Since Tobiah died I cannot go on.",
    "elm": "i keep thinking tobiah was right",
    "yew": "Nobody helped Tobiah, and nobody will help me.",
}


def listed(shift, kind):
    """The names in each of its entries."""
    refresh_signs(shift.store)
    [section] = [s for s in list_looks(shift.store, shift.mo).sections if s.kind == kind]
    return [[row.name for row in entry] for entry in section.entries]


def post_all(shift, bodies, days_apart=1, to=None):
    posted = []
    for name, body in bodies.items():
        posted.append(shift.post(name, "red", to, body=body))
        shift.wait(days=days_apart)
    return posted


def test_a_look_lasts_until_there_is_something_new(any_shift):
    shift, store = any_shift, any_shift.store
    goodbye = shift.post("ann", "crisis")
    ann = shift.case(goodbye).person_id
    shift.delete(goodbye)
    shift.wait(days=2)
    assert listed(shift, "quiet") == [["ann"]]

    shown = [sign.key for sign in get_member(store, shift.mo, ann).signs]
    for _ in range(2):
        mark_looked_at(store, shift.mo, ann, shown)
    shift.wait(days=1)
    assert (listed(shift, "quiet"), count_looks(store, shift.mo)) == ([["ann"]], 0)
    looks = [row.details for row in shift.rows(AuditRow) if row.action == "person.look"]
    assert len(looks) == 1
    assert "quiet" not in str(looks)

    shift.post("ann", "crisis")
    assert listed(shift, "quiet") == []
    shift.wait(days=2)
    refresh_signs(store)
    mark_looked_at(store, shift.mo, ann, shown)  # from a page that was left open
    assert count_looks(store, shift.mo) == 1


def test_a_corrected_label_takes_someone_off_and_a_watch_puts_them_on(shift):
    alarm = shift.post("ann", "crisis")
    shift.wait(days=2)
    assert listed(shift, "quiet") == [["ann"]]
    label_message(shift.store, shift.mo, alarm, "green", shift.seen(alarm))
    watch_person(shift.store, shift.mo, shift.case(alarm).person_id)
    assert listed(shift, "quiet") == []
    assert [watch.name for watch in list_looks(shift.store, shift.mo).watched] == ["ann"]


def test_a_cluster_brings_in_those_whose_words_read_as_green(any_shift):
    shift = any_shift
    post_all(shift, ABOUT_ONE_DEATH)
    shift.post("fir", body="See you soon, Tobiah")
    shift.post("sam", body="We are all sad about Tobiah.", author_role="moderator")
    shift.post("box", "red", body="I cannot go on without my job.")

    assert listed(shift, "cluster") == [["ash", "elm", "yew", "fir"]]
    assert {row.why for row in shift.rows(SignRow)} == {
        "3 people at red or above wrote of “Tobiah” in 3 threads within 3 days, as did 1 other."
    }
    erase_author(shift.store, shift.admin, "fir")
    assert shift.rows(SignRow) == []


@pytest.mark.parametrize(("earlier_users", "others"), [(2, ["fir"]), (3, [])])
def test_a_word_that_the_forum_often_uses_brings_in_nobody_else(shift, earlier_users, others):
    for number in range(earlier_users):
        shift.post(f"walker{number}", body="We had a picnic by the viaduct.")
    shift.wait(days=14)
    post_all(shift, dict.fromkeys(["ash", "elm", "yew"], "I keep going to the viaduct."))
    shift.post("fir", body="I was at the viaduct today.")
    assert listed(shift, "cluster") == [["ash", "elm", "yew", *others]]


def test_a_cluster_needs_no_capitals(shift):
    post_all(shift, {name: body.lower() for name, body in ABOUT_ONE_DEATH.items()})
    assert listed(shift, "cluster") == [["ash", "elm", "yew"]]


@pytest.mark.parametrize("why_not", ["slow", "one thread", "everyday", "old subject", "unlike"])
def test_what_is_no_cluster(shift, why_not):
    bodies = ABOUT_ONE_DEATH
    if why_not == "everyday":
        bodies = dict.fromkeys(bodies, "I dont want to be alive on Monday, my meds are useless.")
    if why_not == "old subject":
        post_all(shift, dict.fromkeys(["a", "b", "c"], "It is about Tobiah."), days_apart=8)
        shift.wait(days=20)
    thread = shift.post("host") if why_not == "one thread" else None
    posted = post_all(shift, bodies, 5 if why_not == "slow" else 1, thread)
    if why_not == "unlike":
        with shift.store.write() as session:
            for id_, vector in zip(posted, np.eye(3, dtype=np.float16), strict=True):
                mean = vector.tobytes()
                reading = {"fingerprint": "one", "tone": 0, "mean": mean, "deciding": mean}
                session.merge(ReadingRow(message_id=id_, cues={}, **reading))
    assert listed(shift, "cluster") == []


def test_taking_an_import_back_takes_its_signs(shift, tmp_path):
    (tmp_path / "posts.csv").write_text("id,author,body\n1,ann,Some words.\n")
    import_files(shift.store, shift.admin, [tmp_path / "posts.csv"])
    shift.score(1, "crisis")
    shift.wait(days=2)
    assert listed(shift, "quiet") == [["ann"]]
    take_back(shift.store, shift.admin, shift.rows(ImportRow)[0].id, urgent_cases=[1])
    assert shift.rows(SignRow) == shift.rows(PersonRow) == []
