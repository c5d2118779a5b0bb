"""Downloads of the monthly report and its tables."""

from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from core.reporting.monthly import report_files
from dashboard.context import current_store
from dashboard.server.research import attachment, refuse_other_sites

REPORT_PATH = "/report/{month}/{file}"


def report_url(month: str, zone: str, file: str) -> str:
    return f"/report/{month}/{file}?{urlencode({'zone': zone})}"


def download_report(request: Request) -> Response:
    refuse_other_sites(request)
    month, file = request.path_params["month"].strip(), request.path_params["file"]
    zone = request.query_params.get("zone", "UTC")
    files = report_files(current_store(), request.state.actor, month, zone, only=file)
    return attachment(f"{month}-{file}", files[file])
