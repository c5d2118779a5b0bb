"""The settings' section on other languages: the choice, beside each language's figures."""

from functools import partial

import streamlit as st

from core.cases.languages import AcceptedLanguages, Language, change_languages, list_languages
from dashboard.components.forms import EditForm
from dashboard.components.html import draw
from dashboard.components.results import attempt, draw_result
from dashboard.context import current_actor, current_store


def draw_languages() -> None:
    store, actor = current_store(), current_actor()
    languages = {each.code: each for each in list_languages(store, actor)}
    form = EditForm("languages", [code for code, each in languages.items() if each.accepted])
    with st.form(form.key, border=False, enter_to_submit=False):
        chosen = st.multiselect(
            AcceptedLanguages.model_fields["accepted"].title or "",
            sorted(languages, key=lambda code: not languages[code].is_measured),
            form.shown,
            format_func=lambda code: _option(languages[code]),
            placeholder="None",
            select_all=False,
            key=f"{form.key}-accepted",
        )
        saved = form.submit()
    if saved:
        accept, withdraw = set(chosen) - set(form.shown), set(form.shown) - set(chosen)
        change = partial(change_languages, store, actor, sorted(accept), sorted(withdraw))
        attempt(change, "Saved.")
        form.saved()
        st.rerun()
    draw_result()
    listed = [each for each in languages.values() if each.is_measured or each.accepted]
    draw("learning/languages.html", languages=listed)


def _option(language: Language) -> str:
    return language.name if language.is_measured else f"{language.name} (not measured)"
