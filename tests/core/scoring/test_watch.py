import pytest

from core.scoring.watch import WatchPhrases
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
        ("green", "> the blue door\nPlease don't.", None),
        ("crisis", "tired", None),
        ("unread", "tired", None),
        ("unread", "can't stay", "red"),
    ],
)
def test_a_phrase_raises_and_never_lowers(label, body, raised):
    found = WATCH.raise_label(label, "", body)
    assert (found and found[0]) == raised


def test_the_highlight_is_the_phrase():
    body = "> quoted\nSo tired."
    _, (part, start, end) = WATCH.raise_label("green", "", body)
    assert (part, body[start:end]) == ("body", "tired")


def test_a_stored_phrase_sets_the_label_and_says_so(store):
    with store.write() as session:
        WATCH.save(session)
    judge(store, {add(store, post("1", title="The blue door"))["1"]: "green"})
    [row] = exported(store)
    assert (row["triage"], row["reasons"], row["p_green"]) == ("crisis", "watch_phrase", "0.8500")
