"""The download of an export, streamed so that its size does not matter."""

from collections.abc import Iterable, Iterator
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from core import clock
from core.accounts.access import Actor, Permission, require
from core.reporting.export.dictionary import data_dictionary
from core.reporting.export.download_process import Download
from core.reporting.export.exporting import start_download
from core.reporting.export.request import DEFAULT_STUDY, ExportRequest
from core.threads.filters import from_parameters, to_parameters
from dashboard.context import current_store, is_demo
from dashboard.server.downloads import refuse_other_sites

EXPORT_PATH = "/export/{table}.{ending}"
DICTIONARY = "md"
_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    DICTIONARY: "text/markdown",
}


def export_url(order: ExportRequest, ending: str | None = None) -> str:
    options = {
        "study": order.study,
        "text": order.text and "yes",
        "identified": order.identified and "yes",
    }
    wanted = to_parameters(order.filters) | {name: [v] for name, v in options.items() if v}
    return f"/export/{order.table}.{ending or order.format}?{urlencode(wanted, doseq=True)}"


def download_export(request: Request) -> Response:
    refuse_other_sites(request)
    store, actor, query = current_store(), request.state.actor, request.query_params
    ending = request.path_params["ending"]
    order = ExportRequest(
        table=request.path_params["table"],
        filters=from_parameters({name: query.getlist(name) for name in query}),
        format="csv" if ending == DICTIONARY else ending,
        study=query.get("study", DEFAULT_STUDY),
        text=query.get("text") == "yes",
        identified=query.get("identified") == "yes",
        excel=True,
    )
    marks = {
        "fictional": is_demo(),
        "identified": order.identified,
        "dictionary": ending == DICTIONARY,
    }
    parts = [order.table, *(mark for mark in marks if marks[mark]), f"{clock.now():%Y-%m-%d}"]
    headers = {"Content-Disposition": f'attachment; filename="{"-".join(parts)}.{ending}"'}
    if ending == DICTIONARY:
        return Response(data_dictionary(store, actor, order), 200, headers, _TYPES[ending])
    headers |= {
        "Content-Encoding": "identity",  # or Streamlit gzips it, which takes longer than making it
        "X-Accel-Buffering": "no",  # or nginx spools it to a file of its own
    }
    return _Streamed(actor, start_download(store, actor, order), headers, _TYPES[ending])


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
