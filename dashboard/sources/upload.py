"""The Upload page: choose files, see how they were understood, import them."""

import re
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from zoneinfo import available_timezones

import streamlit as st

from core.sources import summary
from core.sources.importing import Report
from core.sources.live.admin import list_source_names
from core.sources.options import DEFAULT_SOURCE, DateOrder, Markup, ReadOptions, parse_column_map
from core.sources.uploads import Preview, Upload, import_uploads, preview_uploads
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store
from dashboard.errors import reporting

# Off the page's own thread, which stops at the next click or when the tab closes.
_IMPORTS = ThreadPoolExecutor(1, "upload")
_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Windows (cp1252)",
    "utf-16": "Unicode text (utf-16)",
    "mac-roman": "Old Mac (mac-roman)",
}
# The readers' advice names the command's options; here they are these controls.
_CONTROLS = {
    "--encoding": "“Encoding”",
    "--date-order day-first or --date-order month-first": "“Order of dates”",
    "--timezone": "“Time zone”",
    "--map": "“Columns”:",
    "--no-header": "“No header row”",
    "--labels": "“Import labels”",
    "--source": "“Forum”",
}
_OPTION = re.compile("|".join(_CONTROLS))


@dataclass
class _Running:
    share: float = 0.0
    report: Future[Report] = field(init=False)

    def advance(self, done: int, total: int) -> None:
        self.share = min(done / max(total, 1), 1.0)


def show() -> None:
    lead = "CSV, Excel, JSON or XML from your forum, up to 200 MB. Nothing is stored until you say."
    with admin_page("Upload", lead), reporting():
        if running := st.session_state.get("upload-running"):
            _follow(running)
        else:
            _prepare()


def _prepare() -> None:
    store, actor = current_store(), current_actor()
    round_ = st.session_state.setdefault("upload-round", 0)
    files = st.file_uploader("Files", accept_multiple_files=True, key=f"upload-files-{round_}")
    if not files:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sources = list_source_names(store, actor) or [DEFAULT_SOURCE]
        source = st.selectbox(
            "Forum",
            sources,
            0 if len(sources) == 1 else None,
            placeholder="Choose one, or type a name",
            accept_new_options=True,
            help="Type a new name for another forum: each has its own ids and people.",
            width=280,
        )
        queue = st.checkbox("Open cases for old messages too")
    options = _reading_options()
    uploads = [Upload(file.name, file.getvalue()) for file in files]
    preview = preview_uploads(store, actor, uploads, options)
    _draw_preview(preview)
    ready = source and (preview.readable or not preview.whole)
    if st.button("Import", type="primary", disabled=not ready):
        running = _Running()
        running.report = _IMPORTS.submit(
            import_uploads,
            store,
            actor,
            uploads,
            options,
            source=source or "",
            queue=queue,
            on_progress=running.advance,
        )
        st.session_state["upload-running"] = running
        st.session_state["upload-round"] += 1  # lets go of the files
        st.rerun()


def _reading_options() -> ReadOptions:
    with st.expander("How to read them"):
        with st.container(horizontal=True):
            encoding = st.selectbox(
                "Encoding",
                list(_ENCODINGS),
                format_func=lambda name: _ENCODINGS.get(name, name),
                accept_new_options=True,
            )
            order = st.selectbox(
                "Order of dates", list(DateOrder), None, placeholder="From the file"
            )
            zone = st.selectbox("Time zone", _zones(), None, placeholder="UTC, unless stated")
            markup = st.selectbox("Markup", list(Markup), None, placeholder="From the file")
        pairs = st.text_input("Columns", placeholder="body=Story, author=Written by")
        with st.container(horizontal=True, gap="medium"):
            headless = st.checkbox("No header row", help="Give the columns by number: body=3")
            labels = st.checkbox("Import labels", help="A label column becomes people's decisions.")
    return ReadOptions(
        columns=parse_column_map(re.split(r",(?=\s*\w+\s*=)", pairs)),
        header=not headless,
        encoding=encoding,
        date_order=order,
        timezone=zone,
        markup=markup,
        labels=labels,
    )


@st.cache_resource(show_spinner=False)
def _zones() -> list[str]:
    return sorted(available_timezones())


def _draw_preview(preview: Preview) -> None:
    report = preview.report
    found = summary.counted(preview.readable, "message")
    draw(
        "sources/preview.html",
        headline=f"{found} found" + ("" if preview.whole else " in the first rows"),
        lines=_in_page_terms(
            [*summary.describe_layouts(report), *summary.describe_skipped(report)]
        ),
        problems=_in_page_terms(report.problems[:10]),
        problem_count=report.problem_count,
        messages=preview.shown,
    )


def _follow(running: _Running) -> None:
    bar = st.empty()
    while not running.report.done():
        bar.progress(running.share, "Importing. It carries on if you leave this page.")
        time.sleep(0.2)
    bar.empty()
    with reporting():
        report = running.report.result()
        remedy = "upload them again with “Open cases for old messages too”"
        headline, *lines = summary.describe_result(report) + summary.describe_age(report, remedy)
        draw(
            "sources/preview.html",
            headline=headline.rstrip("."),
            lines=lines,
            problems=_in_page_terms(report.problems),
            problem_count=report.problem_count,
            messages=[],
        )
    st.button("Upload more", on_click=st.session_state.pop, args=("upload-running", None))


def _in_page_terms(lines: list[str]) -> list[str]:
    return [_OPTION.sub(lambda option: _CONTROLS[option[0]], line) for line in lines]
