"""Downloads of reports and their tables: an analysis's, and the month's."""

from codecs import BOM_UTF8
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from core.errors import InvalidInputError, NotFoundError
from core.reporting.monthly import report_files
from core.research.runs import download_files
from core.typed_input import LARGEST_ID
from dashboard.context import current_store, is_demo

RESEARCH_PATH = "/research/{name}/{run_id:int}/{file}"
REPORT_PATH = "/report/{month}/{file}"


def research_url(name: str, run_id: int, file: str) -> str:
    return f"/research/{name}/{run_id}/{file}"


def download_research(request: Request) -> Response:
    refuse_other_sites(request)
    name, run_id, file = (request.path_params[key] for key in ("name", "run_id", "file"))
    if run_id > LARGEST_ID:
        raise NotFoundError("There is no such run.")
    content = download_files(current_store(), request.state.actor, name, run_id, file)[file]
    return attachment(f"{name}-{run_id}-{file}", content)


def report_url(month: str, zone: str, file: str) -> str:
    return f"/report/{month}/{file}?{urlencode({'zone': zone})}"


def download_report(request: Request) -> Response:
    refuse_other_sites(request)
    month, file = request.path_params["month"].strip(), request.path_params["file"]
    zone = request.query_params.get("zone", "UTC")
    files = report_files(current_store(), request.state.actor, month, zone, only=file)
    return attachment(f"{month}-{file}", files[file])


def refuse_other_sites(request: Request) -> None:
    """A link in a forum post must not put a file on the disk of whoever follows it."""
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise InvalidInputError("Start a download from its page in Lightkeeper.")


def attachment(name: str, content: bytes) -> Response:
    """`name` must be one of our own making, since it goes into a header."""
    name = f"fictional-{name}" if is_demo() else name
    if name.endswith(".csv") and not content.isascii():
        content = BOM_UTF8 + content  # or Excel would not read it as UTF-8
    return Response(
        content,
        media_type="text/html" if name.endswith(".html") else "text/csv",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
