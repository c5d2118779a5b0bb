"""The list of routes. The guard refuses whatever is not on it."""

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from core.service.health import health
from dashboard.context import current_store
from dashboard.server.api import API_ROUTES
from dashboard.server.downloads import (
    EXPORT_PATH,
    RECORD_PATH,
    REPORT_PATH,
    RESEARCH_PATH,
    TRAIL_PATH,
    download_export,
    download_record,
    download_report,
    download_research,
    download_trail,
)
from dashboard.server.openapi import OPENAPI_PATH, describe_routes
from dashboard.server.shell import page_routes
from dashboard.server.sign_in import SIGN_IN_ROUTES, sign_out
from dashboard.theme import ASSETS


def _report_health(_request: Request) -> Response:
    """For a monitor: 200 while the whole pipeline works, 503 with the causes otherwise."""
    state = health(current_store())
    return JSONResponse({"ok": state.ok, "problems": state.problems}, 200 if state.ok else 503)


def _describe_routes(_request: Request) -> Response:
    return JSONResponse(describe_routes(OPEN_ROUTES, GUARDED_ROUTES))


# These need no sign-in: they hold nothing private, or check a credential of their own.
OPEN_ROUTES: list[BaseRoute] = [
    *SIGN_IN_ROUTES,
    *API_ROUTES,
    Route("/healthz", _report_health),
    Route(OPENAPI_PATH, _describe_routes),
    Route("/favicon.png", lambda _request: FileResponse(ASSETS / "icon.svg")),
    Mount("/assets", StaticFiles(directory=ASSETS, packages=[("core.reporting", "assets")])),
]

GUARDED_ROUTES: list[BaseRoute] = [
    *page_routes(),
    Route(EXPORT_PATH, download_export),
    Route(REPORT_PATH, download_report),
    Route(RECORD_PATH, download_record),
    Route(TRAIL_PATH, download_trail),
    Route(RESEARCH_PATH, download_research),
    Route("/sign-out", sign_out, methods=["POST"]),
]
