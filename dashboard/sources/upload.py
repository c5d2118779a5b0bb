"""The Upload page: choose files, see how they were understood, import them or take them back."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar
from zoneinfo import available_timezones

import streamlit as st

from core.errors import LightkeeperError
from core.phrasing import counted
from core.sources import summary
from core.sources.advice import UPLOAD_TERMS
from core.sources.importing import ImportReport
from core.sources.live.admin import list_source_names
from core.sources.options import DEFAULT_SOURCE, DateOrder, Markup, ReadOptions, parse_typed_columns
from core.sources.taking_back import (
    PastImport,
    TakeBackEffects,
    list_imports,
    preview_take_back,
    take_back,
)
from core.sources.uploads import (
    Upload,
    UploadPreview,
    import_uploads,
    preview_uploads,
    recall_options,
)
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw, draw_notice
from dashboard.components.presses import confirmed, once
from dashboard.context import current_actor, current_store

Value = TypeVar("Value")
_Finished = ImportReport | tuple[PastImport, TakeBackEffects]

# Off the page's own thread, which stops at the next click or when the tab closes.
_WORKER = ThreadPoolExecutor(1, "upload")
_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Windows (cp1252)",
    "utf-16": "Unicode text (utf-16)",
    "mac-roman": "Old Mac (mac-roman)",
}


@dataclass
class _Running:
    doing: str
    share: float = 0.0
    outcome: Future[_Finished] = field(init=False)

    def advance(self, done: int, total: int) -> None:
        self.share = min(done / max(total, 1), 1.0)


def show() -> None:
    lead = "CSV, Excel, JSON or XML from your forum, up to 200 MB. Nothing is stored until you say."
    with admin_page("Upload", lead):
        try:
            if running := st.session_state.get("upload-running"):
                _follow(running)
            elif reviewed := st.session_state.get("upload-reviewed"):
                _review(reviewed)
            else:
                _prepare()
        except LightkeeperError as error:
            draw_notice(UPLOAD_TERMS.reword(str(error)), problem=True)


def _prepare() -> None:
    store, actor = current_store(), current_actor()
    round_ = st.session_state.setdefault("upload-round", 0)
    files = st.file_uploader("Files", accept_multiple_files=True, key=f"upload-files-{round_}")
    if not files:
        st.session_state.pop("upload-kept", None)
        _list_imports()
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sources = list_source_names(store, actor) or [DEFAULT_SOURCE]
        source = st.selectbox(
            "Forum",
            sources,
            0 if len(sources) == 1 else None,
            key=f"upload-forum-{round_}",
            placeholder="Choose one, or type a name",
            accept_new_options=True,
            help="Type a new name for another forum: each has its own ids and people.",
            width=280,
        )
        queue = st.checkbox("Open cases for old messages too")
    uploads = [Upload(file.name, file.getvalue()) for file in files]
    subject = ([file.file_id for file in files], source)
    encoding = st.session_state.get("upload-encoding")
    recalled = ReadOptions()
    if source:
        recall = partial(recall_options, store, actor, uploads, source, encoding)
        recalled = _cached("recalled", (subject, encoding), recall)
    options = _reading_options(recalled)
    # Settings that are on show can be cleared. Files of several kinds each keep their own.
    afresh = len(files) == 1 or replace(
        recalled, timezone=None, usual_date_order=None
    ) != ReadOptions(encoding=recalled.encoding)
    look = partial(
        preview_uploads, store, actor, uploads, options, source=None if afresh else source
    )
    preview = _cached("preview", (subject, options), look)
    _draw_preview(preview)
    ready = source and (preview.readable or not preview.whole)
    if st.button("Import", type="primary", disabled=not ready) and source and ready:
        work = partial(
            import_uploads,
            store,
            actor,
            uploads,
            options,
            source=source,
            queue=queue,
            afresh=afresh,
        )
        once(_start, "Importing", work)
        st.rerun()


def _cached(name: str, subject: object, work_out: Callable[[], Value]) -> Value:
    """Worked out again only for another `subject`, so that a click elsewhere is instant."""
    kept = st.session_state.setdefault("upload-kept", {})
    if name not in kept or kept[name][0] != subject:
        kept[name] = (subject, work_out())
    value: Value = kept[name][1]
    return value


def _reading_options(recalled: ReadOptions) -> ReadOptions:
    usual = recalled.usual_date_order
    _prefill("zone", recalled.timezone, None)
    _prefill("markup", recalled.markup, None)
    _prefill("columns", ", ".join(map("=".join, recalled.columns.items())), "")
    _prefill("ignored", ", ".join(recalled.ignored), "")
    _prefill("headless", not recalled.header, False)
    if recalled != ReadOptions(encoding=recalled.encoding):
        draw_notice("“How to read them” is filled in from this forum's earlier imports.")
    with st.expander("How to read them", key="upload-how"):
        with st.container(horizontal=True):
            encoding = st.selectbox(
                "Encoding",
                list(_ENCODINGS),
                format_func=lambda name: _ENCODINGS.get(name, name),
                key="upload-encoding",
                accept_new_options=True,
            )
            order = st.selectbox(
                "Order of dates",
                list(DateOrder),
                None,
                key="upload-order",
                placeholder=f"From the file, or else {usual}" if usual else "From the file",
            )
            zone = st.selectbox(
                "Time zone", _zones(), None, key="upload-zone", placeholder="UTC, unless stated"
            )
            markup = st.selectbox(
                "Markup", list(Markup), None, key="upload-markup", placeholder="From the file"
            )
        with st.container(horizontal=True):
            pairs = st.text_input(
                "Columns", key="upload-columns", placeholder="body=Story, author=Written by"
            )
            ignored = st.text_input(
                "Ignore columns",
                key="upload-ignored",
                help="Columns whose sentences are not members' words, with commas between.",
                width=260,
            )
        with st.container(horizontal=True, gap="medium"):
            headless = st.checkbox(
                "No header row", key="upload-headless", help="Give the columns by number: body=3"
            )
            labels = st.checkbox("Import labels", help="A label column becomes people's decisions.")
            private = st.checkbox("Include private messages", help="And restricted categories.")
    return ReadOptions(
        columns=parse_typed_columns(pairs),
        header=not headless,
        encoding=encoding,
        date_order=order,
        usual_date_order=usual,
        timezone=zone,
        markup=markup,
        labels=labels,
        ignored=tuple(filter(None, map(str.strip, ignored.split(",")))),
        private=private,
    )


def _prefill(name: str, value: object, blank: object) -> None:
    """Put a remembered setting in its field, unless the person has changed that."""
    key, state = f"upload-{name}", st.session_state
    offered = state.get(f"{key}-offered", blank)
    if key not in state or (value != offered and state[key] == offered):
        state[key] = value
    state[f"{key}-offered"] = value


@st.cache_resource(show_spinner=False)
def _zones() -> list[str]:
    return sorted(available_timezones())


def _draw_preview(preview: UploadPreview) -> None:
    report = preview.report
    found = counted(preview.readable, "message")
    _draw_report(
        report,
        f"{found} found" + ("" if preview.whole else " in the first rows"),
        [*summary.describe_formats(report), *summary.describe_skipped(report)],
        most_problems=10,
        preview=preview,
    )


def _draw_report(
    report: ImportReport,
    headline: str,
    lines: list[str],
    most_problems: int | None = None,
    preview: UploadPreview | None = None,
) -> None:
    draw(
        "sources/preview.html",
        headline=headline,
        lines=list(map(UPLOAD_TERMS.reword, lines)),
        warnings=list(map(UPLOAD_TERMS.reword, summary.describe_warnings(report))),
        problems=list(map(UPLOAD_TERMS.reword, report.problems[:most_problems])),
        problem_count=report.problem_count,
        messages=preview.shown if preview else [],
    )


def _list_imports() -> None:
    listed = list_imports(current_store(), current_actor())
    if listed:
        draw("sources/imports.html")
    for past in listed:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            draw("sources/import.html", past=past, brought=summary.describe_import(past))
            st.button(
                "Review", key=f"upload-review-{past.id}", on_click=_open_review, args=(past.id,)
            )


def _review(import_id: int) -> None:
    """Shows what taking the import back would do, and asks."""
    store, actor = current_store(), current_actor()
    st.button("Back", icon=":material/arrow_back:", on_click=_open_review, args=(None,))
    look = partial(preview_take_back, store, actor, import_id)
    past, effects = _cached("effects", import_id, look)
    draw("sources/import.html", past=past, brought=summary.describe_import(past))
    outlook, urgent = st.container(), effects.urgent_unattended
    if not (urgent and st.checkbox("Also remove the urgent cases that nobody has worked on")):
        urgent = set()
    if urgent:
        _, effects = _cached("effects-with-urgent", import_id, partial(look, urgent_cases=urgent))
    with outlook:
        _draw_effects(past, effects, "If you take it back", "Will go", "Will stay")
    cases = f" and {summary.name_urgent_cases(effects.urgent_going)}" if urgent else ""
    question = f"This removes {counted(len(effects.going), 'message')}{cases}, for good."
    nothing_left = bool(past.taken_back_at) and not effects.going
    key = f"upload-take-back-{import_id}"
    if confirmed("Take back", question, "Take it back", key=key, disabled=nothing_left):
        once(
            _start, "Taking back", partial(take_back, store, actor, import_id, urgent_cases=urgent)
        )
        st.rerun()


def _draw_effects(
    past: PastImport, effects: TakeBackEffects, headline: str, going: str, staying: str
) -> None:
    parts = {
        going: summary.describe_going(effects),
        staying: summary.describe_staying(past, effects),
    }
    draw("sources/take_back.html", headline=headline, parts=parts)


def _open_review(import_id: int | None) -> None:
    st.session_state["upload-reviewed"] = import_id
    for key in ("upload-running", "upload-kept"):
        st.session_state.pop(key, None)


def _start(doing: str, work: Callable[..., _Finished]) -> None:
    if "upload-running" not in st.session_state:
        st.session_state["upload-running"] = running = _Running(doing)
        running.outcome = _WORKER.submit(work, on_progress=running.advance)
        st.session_state["upload-round"] += 1  # lets go of the files


def _follow(running: _Running) -> None:
    st.session_state.pop("upload-kept", None)
    bar = st.empty()
    while not running.outcome.done():
        bar.progress(running.share, f"{running.doing}. It carries on if you leave this page.")
        time.sleep(0.2)
    bar.empty()
    result, buttons = st.container(), st.container(horizontal=True)
    buttons.button("Upload more", on_click=_open_review, args=(None,))  # also after a failure
    outcome = running.outcome.result()
    with result:
        if not isinstance(outcome, ImportReport):
            _draw_effects(*outcome, "Taken back", "Removed", "Kept")
            return
        remedy = "upload them again with --queue"
        headline, *lines = summary.describe_result(outcome) + summary.describe_age(outcome, remedy)
        _draw_report(outcome, headline.rstrip("."), lines)
    if outcome.import_id:
        buttons.button("Review or take back", on_click=_open_review, args=(outcome.import_id,))
