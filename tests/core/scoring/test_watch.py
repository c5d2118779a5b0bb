import pytest

from classifiers.records import Text
from core.accounts.admin_settings import change_settings
from core.cases.watch_phrases import WatchPhrases
from core.errors import InvalidInputError
from db.settings import write_setting
from tests.support.accounts import add_team
from tests.support.exports import exported
from tests.support.forum import add, judge, post

WATCH = WatchPhrases(crisis=("the blue door", "🌉"), red=("can't stay", "a.b"), amber=("tired",))


@pytest.mark.parametrize(
    ("label", "body", "raised"),
    [
        ("green", "Off to THE  blue\ndoor, tired.", "crisis"),
        ("green", "I can’t stay", "red"),
        ("green", "i cant stay", "red"),
        ("green", "see you🌉", "crisis"),
        ("green", "so _tired_", "amber"),
        ("green", "I retired", None),
        ("green", "axb", None),
        ("green", "> the blue door\nlol", "crisis"),
        ("green", "the *blue*-door", "crisis"),
        ("green", "the blue. Door", None),
        ("crisis", "tired", None),
        ("unread", "tired", None),
        ("unread", "can't stay", "red"),
    ],
)
def test_a_phrase_raises_and_never_lowers(label, body, raised):
    found = WATCH.raise_label(label, Text("", body))
    assert (found and found[0]) == raised


def test_the_highlight_is_the_phrase():
    body = "> quoted\nSo tired."
    _, (part, start, end) = WATCH.raise_label("green", Text("", body))
    assert (part, body[start:end]) == ("body", "tired")


def test_a_stored_phrase_sets_the_label_and_says_so(store):
    with store.write() as session:
        WATCH.save(session)
    judge(store, {add(store, post("1", title="The blue door"))["1"]: "green"})
    [row] = exported(store)
    assert (row["triage"], row["reasons"], row["p_green"]) == ("crisis", "watch_phrase", "0.8500")


@pytest.mark.parametrize(
    "typed",
    ['"old mill"', "“Old Mill”", "'old mill',", "- old-mill.", "2. old\u200b mill", "old mi*"],
)
def test_a_phrase_works_however_it_was_listed(typed):
    watch = WatchPhrases(red=(typed,))
    assert watch.raise_label("green", Text("", "At the old mill now")) == ("red", ("body", 7, 15))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        *((each, "line of its own") for each in ("old mill, the weir", "a;b", '"a" "b"', "a | b")),
        *((each, "needs a word") for each in ("'", '""', "-", "*", "...", "\u200b")),
        ("*mill", "end of a word"),
    ],
)
def test_a_line_that_could_not_work_is_refused(sqlite_store, typed, cause):
    admin = add_team(sqlite_store).admin
    with pytest.raises(InvalidInputError, match=f"at least red, entry 2: .*{cause}"):
        change_settings(sqlite_store, admin, WatchPhrases(), {"red": ["the weir", typed]})


def test_lines_that_were_stored_unchecked_do_no_harm(store):
    with store.write() as session:
        write_setting(session, WatchPhrases.key, {"crisis": ["'"], "red": ['"goodbye, all"']})
    ids = add(store, post("1", body="It's fine"), post("2", 1, "Goodbye all"))
    judge(store, dict.fromkeys(ids.values(), "green"))
    assert [row["triage"] for row in exported(store)] == ["green", "red"]
