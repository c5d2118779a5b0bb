"""The Model page: how the model compares with people's labels, and its versions."""

from functools import partial
from typing import TypeVar

import streamlit as st

from core.accounts.access import Permission
from core.scoring.learning.agreement import ModelAgreement, get_agreement
from core.scoring.learning.runs import PARTS
from core.scoring.learning.versions import ModelVersion, ModelVersions, list_versions, use_version
from dashboard.admin.layout import admin_page
from dashboard.components.charts import draw_chart
from dashboard.components.html import draw
from dashboard.components.results import attempt, draw_result
from dashboard.context import current_actor, current_store
from dashboard.learning.charts import agreement_figure, calibration_figure
from dashboard.learning.second_reader import draw_second_reader
from dashboard.learning.trial import draw_trial

PERIODS = {30: "30 days", 90: "90 days", 365: "12 months"}
EVIDENCE = {"team": "Moderators' labels", "file": "Your own file"}
SIDES = {"triage": "urgent", "reply": "helpful"}

Choice = TypeVar("Choice")


def show() -> None:
    store, actor = current_store(), current_actor()
    versions = list_versions(store, actor)
    lead = "What the model finds, what it misses and how much work it makes, by your own labels."
    with admin_page("Model", lead):
        if versions.retired:
            draw("learning/retired.html", versions=versions)
        draw_result()
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            may_upload = actor.can(Permission.TRAIN)
            on_file = may_upload and _choose("Try it on", EVIDENCE, "team") == "file"
            days = _choose("Period", PERIODS, 90)
        draw("learning/section.html", heading="Sensitivity", text="")
        with st.container():  # so that the rest keeps its place while this grows
            draw_trial(days, on_file, versions.in_use.number)
        text = "What the model said at the time, beside the label that a person then gave."
        draw("learning/section.html", heading="Agreement with your moderators", text=text)
        task = _choose("Labels", {task: PARTS[task] for task in SIDES}, "triage")
        agreement = get_agreement(store, actor, task, days)
        draw("learning/figures.html", agreement=agreement, task=task, side=SIDES[task])
        if agreement.total.labels:
            _draw_agreement(agreement, versions, task)
        with st.container():
            draw_second_reader(days)
        _draw_versions(versions, actor.can(Permission.TRAIN))


def _choose(label: str, options: dict[Choice, str], default: Choice) -> Choice:
    return st.segmented_control(
        label,
        options,
        default=default,
        required=True,
        format_func=options.__getitem__,
        label_visibility="collapsed",
    )


def _draw_agreement(agreement: ModelAgreement, versions: ModelVersions, task: str) -> None:
    side, period = SIDES[task], "day" if agreement.period_days == 1 else "week"
    text = "A dotted line marks a new version." if len(versions.all) > 1 else ""
    draw("learning/section.html", heading=f"Agreement by {period}", text=text)
    draw_chart(
        *agreement_figure(agreement, versions, side),
        height=260,
        key="agreement",
        alt=f"The share of labels on which the model and a person agreed, by {period}",
    )
    confusion, calibration = st.columns(2, gap="large")
    with confusion:
        draw("learning/confusion.html", confusion=agreement.confusion, task=task)
    with calibration:
        text = f"On the diagonal, a 70% chance of “{side}” comes true 7 times in 10."
        if agreement.calibration_error is not None:
            text += f" The calibration error is {agreement.calibration_error:.2f}."
        draw("learning/section.html", heading="Do its chances come true?", text=text)
        draw_chart(
            *calibration_figure(agreement, side),
            height=260,
            key="calibration",
            alt=f"The share of messages that people called {side}, by the model's chance",
        )


def _draw_versions(versions: ModelVersions, may_switch: bool) -> None:
    draw("learning/versions.html", rescoring=versions.rescoring, may_train=may_switch)
    for version in versions.all:
        with st.container(border=True, horizontal=True, key=f"version-{version.number}"):
            draw("learning/version.html", version=version, parts=PARTS)
            if may_switch and version.usable and not version.in_use:
                verb = "Roll back" if version.number < versions.in_use.number else "Switch"
                if st.button(f"{verb} to this", key=f"use-{version.number}"):
                    _confirm(version, verb)


@st.dialog("Change the model in use")
def _confirm(version: ModelVersion, verb: str) -> None:
    draw("learning/switch.html", version=version)
    if st.button(verb, type="primary"):
        switch = partial(use_version, current_store(), current_actor(), version.number)
        attempt(switch, f"{version.name} is now in use.")
        st.rerun()
