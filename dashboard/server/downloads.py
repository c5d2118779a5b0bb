"""The routes that give files: exports, reports, incident records and the audit trail."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import tzinfo
from itertools import chain
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import TrailFilter, list_topics
from core.errors import InvalidInputError, NotFoundError
from core.reporting.audit_file import trail_as_csv
from core.reporting.export.dictionary import data_dictionary
from core.reporting.export.download_process import Download
from core.reporting.export.exporting import start_download
from core.reporting.export.request import DEFAULT_STUDY, ExportRequest
from core.reporting.incident_record import make_record
from core.reporting.monthly import report_files
from core.research.runs import download_files
from core.threads.filters import from_parameters, to_parameters
from core.typed_input import LARGEST_ID, zone_named
from dashboard.components import links
from dashboard.context import current_store, is_demo

EXPORT_PATH = "/export/{table}.{ending}"
DICTIONARY = "md"
_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    DICTIONARY: "text/markdown",
}

RESEARCH_PATH = "/research/{name}/{run_id:int}/{file}"
REPORT_PATH = "/report/{month}/{file}"
RECORD_PATH = "/record/{person_id:int}.html"
TRAIL_PATH = "/audit.csv"


def export_url(export: ExportRequest, ending: str | None = None) -> str:
    options = {
        "study": export.study,
        "text": export.text and "yes",
        "identified": export.identified and "yes",
        "messages": ",".join(map(str, export.message_ids)),
        "sample": export.sample_id and str(export.sample_id),
    }
    wanted = to_parameters(export.filters) | {name: [v] for name, v in options.items() if v}
    return f"/export/{export.table}.{ending or export.format}?{urlencode(wanted, doseq=True)}"


def chosen_messages(parameter: str) -> tuple[int, ...]:
    return tuple(map(links.id_of, parameter.split(","))) if parameter else ()


def download_export(request: Request) -> Response:
    """Streamed, so that its size does not matter."""
    _refuse_other_sites(request)
    store, actor, query = current_store(), request.state.actor, request.query_params
    ending = request.path_params["ending"]
    export = ExportRequest(
        table=request.path_params["table"],
        filters=from_parameters({name: query.getlist(name) for name in query}),
        format="csv" if ending == DICTIONARY else ending,
        study=query.get("study", DEFAULT_STUDY),
        text=query.get("text") == "yes",
        identified=query.get("identified") == "yes",
        excel=True,
        message_ids=chosen_messages(query.get("messages", "")),
        sample_id=links.id_of(query["sample"]) if "sample" in query else None,
    )
    marks = {
        "fictional": is_demo(),
        "identified": export.identified,
        "dictionary": ending == DICTIONARY,
    }
    parts = [export.table, *(mark for mark in marks if marks[mark]), f"{clock.now():%Y-%m-%d}"]
    headers = {"Content-Disposition": f'attachment; filename="{"-".join(parts)}.{ending}"'}
    if ending == DICTIONARY:
        return Response(data_dictionary(store, actor, export), 200, headers, _TYPES[ending])
    headers |= {
        "Content-Encoding": "identity",  # or Streamlit gzips it, which takes longer than making it
        "X-Accel-Buffering": "no",  # or nginx spools it to a file of its own
    }
    return _Streamed(actor, start_download(store, actor, export), headers, _TYPES[ending])


def research_url(name: str, run_id: int, file: str) -> str:
    return f"/research/{name}/{run_id}/{file}"


def download_research(request: Request) -> Response:
    _refuse_other_sites(request)
    name, run_id, file = (request.path_params[key] for key in ("name", "run_id", "file"))
    if run_id > LARGEST_ID:
        raise NotFoundError("There is no such run.")
    content = download_files(current_store(), request.state.actor, name, run_id, file)[file]
    return _attachment(f"{name}-{run_id}-{file}", content)


def report_url(month: str, zone: str, file: str) -> str:
    return f"/report/{month}/{file}?{urlencode({'zone': zone})}"


def download_report(request: Request) -> Response:
    _refuse_other_sites(request)
    month, file = request.path_params["month"].strip(), request.path_params["file"]
    zone = request.query_params.get("zone", "UTC")
    files = report_files(current_store(), request.state.actor, month, zone, only=file)
    return _attachment(f"{month}-{file}", files[file])


def record_url(person_id: int, zone: tzinfo) -> str:
    return links.to(f"record/{person_id}.html", zone=getattr(zone, "key", None))


def download_record(request: Request) -> Response:
    """One member's incident record."""
    _refuse_other_sites(request)
    person_id, zone = request.path_params["person_id"], request.query_params.get("zone", "UTC")
    content = make_record(current_store(), request.state.actor, person_id, zone_named(zone))
    return _attachment(f"incident-record-{person_id}-{clock.now():%Y-%m-%d}.html", content)


def trail_url(wanted: TrailFilter) -> str:
    return links.to("audit.csv", **asdict(wanted))


def download_trail(request: Request) -> Response:
    """The audit trail, or the part of it that the filters leave."""
    _refuse_other_sites(request)
    query = request.query_params
    actor_id, person_id, case_id = (
        links.id_of(query[name]) if name in query else None
        for name in ("actor_id", "person_id", "case_id")
    )
    store, actor = current_store(), request.state.actor
    if (topic := query.get("topic")) not in (None, *list_topics(store, actor)):
        raise InvalidInputError("The audit trail has no such topic.")
    pieces = trail_as_csv(store, actor, TrailFilter(actor_id, person_id, case_id, topic))
    headers = _saved_as(f"audit-trail-{clock.now():%Y-%m-%d}.csv")
    return StreamingResponse(chain([BOM_UTF8], pieces), 200, headers, "text/csv")


class _Streamed(StreamingResponse):
    """Ends the download's process however the response ends, as when the browser cancels."""

    def __init__(
        self, actor: Actor, download: Download, headers: dict[str, str], type_: str
    ) -> None:
        super().__init__(_while_signed_in(actor, download), 200, headers, type_)
        self._download = download

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._download.close()


def _while_signed_in(actor: Actor, pieces: Iterable[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        # Raising breaks the connection, so the browser shows a failure and not a short file.
        require(current_store(), actor, Permission.EXPORT)
        yield piece


def _refuse_other_sites(request: Request) -> None:
    """A link in a forum post must not put a file on the disk of whoever follows it."""
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise InvalidInputError("Start a download from its page in Lightkeeper.")


def _saved_as(name: str) -> dict[str, str]:
    """`name` must be one of our own making, since it goes into a header."""
    return {"Content-Disposition": f'attachment; filename="{"fictional-" * is_demo()}{name}"'}


def _attachment(name: str, content: bytes) -> Response:
    if name.endswith(".csv") and not content.isascii():
        content = BOM_UTF8 + content  # or Excel would not read it as UTF-8
    return Response(
        content,
        media_type="text/html" if name.endswith(".html") else "text/csv",
        headers=_saved_as(name),
    )
