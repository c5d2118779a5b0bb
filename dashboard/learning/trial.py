"""The Model page's trial: each sensitivity on labelled messages, the choice, and the misses."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.accounts.access import Permission
from core.errors import LightkeeperError
from core.scoring.learning.sensitivity import (
    MOST_LABELS,
    MissedWords,
    choose_sensitivity,
    get_sensitivity,
    read_misses,
    try_team_labels,
)
from core.scoring.learning.trial import Sensitivity, Trial
from core.sources.advice import OptionWording
from core.sources.options import DateOrder, ReadOptions, parse_typed_columns
from core.sources.uploads import Upload
from dashboard.components.html import draw, draw_notice
from dashboard.components.results import attempt
from dashboard.context import current_actor, current_store
from dashboard.queue.state import queue_state

if TYPE_CHECKING:
    from core.research.evaluation_trial import FileTrial

MEANINGS = {
    Sensitivity.HIGH: "Raises more of the doubtful messages.",
    Sensitivity.STANDARD: "The default. Errs on the side of a false alarm.",
    Sensitivity.LOW: "Fewer cases, and more risk of a missed crisis.",
}
_MISSES_AT_ONCE = 10
_FILE_TERMS = OptionWording(
    controls={
        "--encoding": "“Encoding”",
        "--date-order day-first or --date-order month-first": "“Order of dates”",
        "--date-order": "“Order of dates”",
    },
    fields={"--map": "“Columns”"},
)


def draw_trial(days: int, on_file: bool, version: int) -> None:
    store, actor = current_store(), current_actor()
    in_use, team = get_sensitivity(store, actor), try_team_labels(store, actor, days)
    file = _try_file(version) if on_file else None
    if on_file and file is None:
        return
    trial = file.trial if file else team.trial
    evidence = {"in your file": file.trial} if file else {}
    evidence["that your moderators labelled"] = team.trial
    for column, sensitivity in zip(st.columns(len(Sensitivity)), Sensitivity, strict=True):
        with column.container(border=True, height="stretch", key=f"sensitivity-{sensitivity}"):
            draw(
                "learning/sensitivity.html",
                sensitivity=sensitivity,
                meaning=MEANINGS[sensitivity],
                in_use=in_use,
                trial=trial,
                team=None if file else team,
            )
            may_choose = actor.can(Permission.MANAGE_SETTINGS) and sensitivity != in_use
            if may_choose and st.button(f"Use {sensitivity.capitalize()}"):
                _confirm(sensitivity, in_use, evidence)
    draw("learning/evidence.html", trial=trial, team=team, file=file, most_labels=MOST_LABELS)
    if trial.misses:
        _draw_misses(trial, file)
    if trial.labels:
        draw("learning/specialists.html", trial=trial)


def _try_file(version: int) -> "FileTrial | None":
    from core.research.evaluation_trial import try_upload  # few visits need its libraries

    draw("learning/own_file.html")
    upload = st.file_uploader("Labelled file", label_visibility="collapsed")
    with st.expander("How to read it"), st.container(horizontal=True):
        columns = st.text_input("Columns", placeholder="label=Our verdict, body=Story")
        order = st.selectbox("Order of dates", list(DateOrder), None, placeholder="From the file")
        encoding = st.text_input("Encoding", placeholder="utf-8")
    if upload is None:
        st.session_state.pop("file-trial", None)
        return None
    subject = (upload.file_id, columns, order, encoding, version)
    if st.session_state.get("file-trial", [None])[0] != subject:
        bar = st.empty()
        try:
            options = ReadOptions(
                parse_typed_columns(columns), encoding=encoding.strip() or None, date_order=order
            )
            tried = try_upload(
                current_store(),
                current_actor(),
                Upload(upload.name, upload.getvalue()),
                options,
                partial(_show_progress, bar),
            )
        except LightkeeperError as error:
            draw_notice(_FILE_TERMS.reword(str(error)), problem=True)
            return None
        finally:
            bar.empty()
        st.session_state["file-trial"] = (subject, tried)
    file: FileTrial = st.session_state["file-trial"][1]
    if file.refused_rows:
        problems = list(map(_FILE_TERMS.reword, file.problems[:5]))
        draw("learning/refused.html", count=file.refused_rows, problems=problems)
    return file


def _show_progress(bar: DeltaGenerator, step: str, done: float) -> None:
    bar.progress(done, f"{step}. Stay on this page.")


def _draw_misses(trial: Trial, file: "FileTrial | None") -> None:
    store, actor = current_store(), current_actor()
    misses = trial.misses[: st.session_state.setdefault("misses-shown", _MISSES_AT_ONCE)]
    words: Mapping[int, MissedWords] = {}
    if file:
        words = file.words
    elif actor.can(Permission.READ_TEXT):
        words = read_misses(store, actor, [miss.id for miss in misses])
    draw(
        "learning/misses.html",
        misses=misses,
        count=len(trial.misses),
        texts=words,
        may_read=actor.can(Permission.READ_TEXT),
        collapsed=queue_state().collapsed,
    )
    if len(misses) < len(trial.misses):
        more = {"misses-shown": len(misses) + _MISSES_AT_ONCE}
        st.button("Show more misses", on_click=st.session_state.update, args=(more,))


@st.dialog("Change the sensitivity")
def _confirm(chosen: Sensitivity, in_use: Sensitivity, evidence: dict[str, Trial]) -> None:
    lost = sum(trial.crises_lost(in_use, chosen) for trial in evidence.values())
    order = list(Sensitivity)
    is_lower = order.index(chosen) > order.index(in_use)
    draw("learning/choice.html", chosen=chosen, in_use=in_use, evidence=evidence, is_lower=is_lower)
    name = chosen.capitalize()
    with st.container(horizontal=True):
        if st.button(f"Keep {in_use.capitalize()}", type="primary" if is_lower else "secondary"):
            st.rerun()
        answer = f"Accept the risk and use {name}" if is_lower else f"Change to {name}"
        if st.button(answer, type="secondary" if is_lower else "primary"):
            store, actor = current_store(), current_actor()
            choose = partial(choose_sensitivity, store, actor, chosen, in_use, lost)
            attempt(choose, f"The sensitivity is now {name}.")
            st.rerun()
