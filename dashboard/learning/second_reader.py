"""The second reader: an admin's consent in the settings, and its figures on the Model page."""

from functools import partial

import streamlit as st

from core.accounts.access import Permission
from core.accounts.admin_settings import read_settings
from core.scoring.second_reader.client import SecondReaderConsent, configured_reader, set_consent
from core.scoring.second_reader.comparison import (
    ask_for_behaviour_run,
    cancel_behaviour_run,
    get_behaviour_run,
    get_report,
)
from dashboard.components.html import draw
from dashboard.components.jobs import follow_job
from dashboard.components.presses import confirmed
from dashboard.components.results import attempt, draw_result
from dashboard.context import current_actor, current_store


def draw_consent() -> None:
    store, actor = current_store(), current_actor()
    reader = configured_reader(store.environment)
    consented = read_settings(store, actor, SecondReaderConsent).address
    draw("learning/consent.html", reader=reader, consented=consented)
    if reader and not reader.is_local and consented != reader.address:
        give = partial(set_consent, store, actor, reader.address, given=True)
        confirmed(
            "Consent",
            f"Send members' masked words to {reader.address}, starting with the last 7 days' "
            "messages? What has been sent cannot be called back.",
            "Yes, send them",
            key="reader-consent",
            on_click=partial(attempt, give, "Your consent is in the audit trail."),
        )
    elif consented:
        withdraw = partial(set_consent, store, actor, consented, given=False)
        confirmed(
            "Withdraw consent",
            f"Send nothing more to {consented}? Labels that it has raised stay raised.",
            "Yes, withdraw it",
            key="reader-withdraw",
            on_click=partial(attempt, withdraw, "Nothing more is sent there."),
        )
    draw_result()


def draw_second_reader(days: int) -> None:
    store, actor = current_store(), current_actor()
    if (report := get_report(store, actor, days)) is None:
        return
    may_measure = actor.can(Permission.TRAIN)
    draw("learning/second_reader.html", report=report)
    if may_measure and report.latest_job and report.latest_job.unfinished:
        follow_job(
            partial(get_behaviour_run, store, actor, report.latest_job.id),
            partial(cancel_behaviour_run, store, actor),
        )
    elif may_measure:
        ask = partial(attempt, partial(ask_for_behaviour_run, store, actor), "Started.")
        st.button("Run the behaviour suite", on_click=ask)
