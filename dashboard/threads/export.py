"""The Export page. The file itself streams from our own route, which checks the role again."""

from dataclasses import replace

import streamlit as st

from core.accounts.access import Permission
from core.reporting.export.columns import TABLES
from core.reporting.export.dictionary import caution, type_of
from core.reporting.export.exporting import count_rows, list_studies
from core.reporting.export.request import DEFAULT_STUDY, FORMATS, ExportRequest, check_request
from core.threads.coding import get_sample, list_samples
from core.threads.name_finding import count_unread_for_names
from core.threads.search import search_messages
from dashboard.components import links
from dashboard.components.filters import current_filters, draw_filters
from dashboard.components.fresh_links import link_updates
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals
from dashboard.server.downloads import DICTIONARY, chosen_messages, export_url

_PLAIN, _MASKED, _IDENTIFIED = "Pseudonyms, no text", "Pseudonyms and masked text", "Identified"
_END = "1"  # of a search's results: past it, nothing is searched


def show() -> None:
    actor = current_actor()
    lead = "A table of what the filters leave, for R, pandas or a spreadsheet."
    draw("components/heading.html", heading="Export", text=lead)
    if not (request := _asked_for_by_a_link()):
        filters = current_filters()
        draw_filters(filters, "Label")
    choices, columns = st.columns([2, 3], gap="large")
    with choices:
        request = request or ExportRequest(_choose_table(), filters)
        table = TABLES[request.table]
        allowed = {
            _PLAIN: True,
            _MASKED: table.has_words and actor.can(Permission.READ_TEXT),
            _IDENTIFIED: actor.can(Permission.EXPORT_IDENTIFIED),
        }
        details = [detail for detail in allowed if allowed[detail]]
        detail = st.radio("Detail", details) if len(details) > 1 else _PLAIN
        study = _choose_study(disabled=detail == _IDENTIFIED)
        request = replace(
            request, study=study, text=detail == _MASKED, identified=detail == _IDENTIFIED
        )
    with columns:
        draw("threads/columns.html", table=table, request=request, type_of=type_of)
    with choices, showing_refusals():  # last, as counting a large store takes a moment
        _offer(check_request(actor, request))


def _asked_for_by_a_link() -> ExportRequest | None:
    """The rows that another page showed. No filter applies to them, not even the last one used."""
    if (sample_id := links.id_in_address("sample")) is not None:
        sample = get_sample(current_store(), current_actor(), sample_id)
        request = ExportRequest("codings", sample_id=sample_id)
        chosen = f"the labels of the sample “{sample.name}”"
    elif message_ids := chosen_messages(st.query_params.get("messages", "")):
        request = ExportRequest("messages", message_ids=message_ids)
        chosen = "the similar messages that were listed"
    else:
        return None
    draw("threads/chosen.html", chosen=chosen, table=request.table)
    return request


def _choose_study(disabled: bool) -> str:
    """A text box, since a list of choices throws away what is typed in it without Enter."""
    typed = st.text_input(
        "Study",
        placeholder=DEFAULT_STUDY,
        disabled=disabled,
        autocomplete="off",
        key="export-study",
        persist_state="session",
    )
    st.caption(
        "Each study has pseudonyms of its own. Type a new name for each project or recipient."
    )
    if earlier := list_studies(current_store(), current_actor()):
        st.text(f"Used before: {', '.join(earlier)}")
    return typed if typed.strip() and not disabled else DEFAULT_STUDY


def _offer(request: ExportRequest) -> None:
    store, actor = current_store(), current_actor()
    updates = link_updates()
    with st.spinner("Counting the rows"):
        rows = count_rows(store, actor, request)
    is_of_every_sample = request.table == "codings" and request.sample_id is None
    samples = list_samples(store, actor) if is_of_every_sample else []
    draw(
        "threads/export.html",
        request=request,
        caution=caution(request),
        rows=rows,
        unread_for_names=request.is_masked and count_unread_for_names(store, actor),
        withheld=[sample.name for sample in samples if sample.coders and not sample.shows_labels],
        updates=updates,
        downloads={label: export_url(request, ending) for ending, label in FORMATS.items()},
        dictionary=export_url(request, DICTIONARY),
        is_indexing=request.filters.search
        and search_messages(store, actor, request.filters, _END).waiting,
    )


def _choose_table() -> str:
    names = [name for name, table in TABLES.items() if current_actor().can(table.permission)]
    asked = st.query_params.get("table")
    chosen = st.session_state["export-table"] = asked if asked in names else names[0]
    st.pills(
        "Table",
        names,
        format_func=lambda name: TABLES[name].title,
        required=True,
        wrap=True,
        key="export-table",
        on_change=lambda: st.query_params.update(table=st.session_state["export-table"]),
    )
    return str(chosen)
