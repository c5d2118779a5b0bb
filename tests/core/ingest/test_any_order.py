"""However messages are shuffled, split and repeated, the export ends the same."""

from dataclasses import replace
from datetime import timedelta
from functools import cache
from types import SimpleNamespace

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from core.scoring import scorer
from core.scoring.scorer import score_pending
from tests.support.exports import exported
from tests.support.forum import START, post, take_in

BODIES = (
    "I cannot go on like this, and I have the pills here.",
    "That sounds exhausting. What happened today?",
    "Thanks, I feel a little better.",
    "Me too.",
    "",
)


@st.composite
def forums(draw, dated=False):
    """Every copy of a few messages: originals, edits and deletions, some parents missing.

    An original without a time of change might be the newer wording, and leads if it is graver.
    """
    copies, threads = [], {}
    for number in range(draw(st.integers(2, 12))):
        id_ = str(number * 3)
        parent = draw(st.sampled_from([None, "missing", *threads, *threads]))
        threads[id_] = threads.get(parent) or draw(st.sampled_from([id_, "flat"]))
        original = post(
            id_,
            minute=draw(st.integers(0, 6)),
            body=draw(st.sampled_from(BODIES)),
            thread=draw(st.sampled_from([threads[id_], None])),
            parent=parent,
            author=draw(st.sampled_from(["ann", "bo", None])),
            community=draw(st.sampled_from(["one", "two", None])),
            edited_at=START + timedelta(hours=1) if dated else None,
        )
        edit = replace(original, body=draw(st.sampled_from(BODIES)), edited_at=START + timedelta(1))
        deletion = replace(original, body="", deleted=True, edited_at=START + timedelta(2))
        copies += [original, *draw(st.sampled_from([[], [], [original], [edit], [edit, deletion]]))]
    return copies


def shuffled_parts(data, copies):
    shuffled = data.draw(st.permutations(copies))
    cuts = sorted(data.draw(st.sets(st.integers(1, len(copies)), max_size=6)))
    return [shuffled[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def rows_of(store, source):
    return [{**row, "source": ""} for row in exported(store) if row["source"] == source]


@settings(max_examples=40, phases=[Phase.generate])
@given(copies=forums(), data=st.data())
def test_threads_end_the_same(new_store, copies, data):
    with new_store() as store:
        take_in(store, *copies, source="whole")
        for part in shuffled_parts(data, copies):
            assert not take_in(store, *part, source="parts").refusals
        assert rows_of(store, "parts") == rows_of(store, "whole")


@settings(max_examples=6, phases=[Phase.generate])  # shrinking would take minutes
@given(copies=forums(dated=True), data=st.data())
def test_scores_end_the_same(new_store, backend, models, monkeypatch, copies, data):
    monkeypatch.setattr(scorer, "PAUSE_SECONDS", 0.001)
    remembering = replace(models, reader=SimpleNamespace(read=cache(models.read)))
    with new_store(backend) as store:
        take_in(store, *copies, source="whole", live=False)
        for part in shuffled_parts(data, copies):
            take_in(store, *part, source="parts", queue=True, live=False)
            score_pending(store, remembering)
        whole = rows_of(store, "whole")
        assert "pending" not in {row["unread_reason"] for row in whole}
        assert rows_of(store, "parts") == whole
