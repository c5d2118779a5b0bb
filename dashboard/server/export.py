"""The download of the export, streamed so that its size does not matter."""

from collections.abc import Iterator
from datetime import date
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.errors import InvalidInputError
from core.export.messages import export_messages
from core.threads.filters import Filters
from dashboard.context import current_store, is_demo

EXPORT_PATH = "/export/messages.csv"


def export_url(filters: Filters, identified: bool = False) -> str:
    wanted = {
        "label": filters.labels,
        "community": filters.communities,
        "since": filters.since,
        "until": filters.until,
        "identified": identified and "yes",
    }
    query = urlencode({name: value for name, value in wanted.items() if value}, doseq=True)
    return f"{EXPORT_PATH}?{query}".removesuffix("?")


def download_messages(request: Request) -> Response:
    # A link in a forum post must not put an export on the disk of whoever follows it.
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise InvalidInputError("Start a download from the Export page.")
    query, actor = request.query_params, request.state.actor
    identified = query.get("identified") == "yes"
    filters = Filters(
        labels=tuple(query.getlist("label")),
        communities=tuple(query.getlist("community")),
        since=_day(query, "since"),
        until=_day(query, "until"),
    )
    pieces = export_messages(current_store(), actor, filters, identified)
    marks = f"{'-fictional' if is_demo() else ''}{'-identified' if identified else ''}"
    name = f"messages{marks}-{clock.now():%Y-%m-%d}.csv"
    return StreamingResponse(
        _while_signed_in(actor, pieces),
        media_type="text/csv",
        headers={
            "Content-Disposition": f'attachment; filename="{name}"',
            "X-Accel-Buffering": "no",  # or nginx spools it to a file of its own
        },
    )


def _while_signed_in(actor: Actor, pieces: Iterator[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        # Raising breaks the connection, so the browser shows a failure and not a short file.
        require(current_store(), actor, Permission.EXPORT)
        yield piece


def _day(query: QueryParams, name: str) -> date | None:
    try:
        return date.fromisoformat(query[name]) if query.get(name) else None
    except ValueError:
        raise InvalidInputError(f'"{name}" must be a day such as 2026-03-31.') from None
