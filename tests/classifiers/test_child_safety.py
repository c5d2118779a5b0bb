import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.child_safety import written_cases
from classifiers.records import Text
from classifiers.text.child_safety import find_child_cues

CASES = list(written_cases("dev"))


@pytest.mark.parametrize("section", sorted({case.section for case in CASES}))
def test_the_written_cases(section):
    is_wanted = not section.startswith("no ")
    assert [c.words for c in CASES if c.section == section and c.is_found() != is_wanted] == []


def test_quoted_words_are_not_the_writers():
    body = "> I'm 14. Add me on snap.\nPlease don't."
    assert find_child_cues(Text("", body, (("body", 2, 25),))) == {}


def test_typography_changes_nothing_and_the_sentence_is_marked():
    body = "Hello there. I’M 14! Add  me on *Snap*."
    cues = find_child_cues(Text("", body))
    [(_, start, end)] = cues["spans"]
    assert (cues["age"].youngest, body[start:end]) == (14, "Add  me on *Snap*.")


@given(st.lists(st.sampled_from([w for case in CASES for w in case.words.split()] + ["٤١", "²"])))
def test_any_words_give_a_plausible_age_or_none(words):
    age = find_child_cues(Text("", " ".join(words))).get("age")
    assert age is None or 8 <= age.youngest <= age.oldest < 90
