"""The list of routes. The guard refuses whatever is not on it."""

from starlette.responses import FileResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from dashboard.server.export import EXPORT_PATH, download_export
from dashboard.server.health import report_health
from dashboard.server.ingest import INGEST_ROUTES
from dashboard.server.report import REPORT_PATH, download_report
from dashboard.server.research import RESEARCH_PATH, download_research
from dashboard.server.shell import page_routes
from dashboard.server.sign_in import SIGN_IN_ROUTES, sign_out
from dashboard.theme import ASSETS

# These need no sign-in: they hold nothing private, or check a credential of their own.
OPEN_ROUTES: list[BaseRoute] = [
    *SIGN_IN_ROUTES,
    *INGEST_ROUTES,
    Route("/healthz", report_health),
    Route("/favicon.png", lambda _request: FileResponse(ASSETS / "icon.svg")),
    Mount("/assets", StaticFiles(directory=ASSETS)),
]

GUARDED_ROUTES: list[BaseRoute] = [
    *page_routes(),
    Route(EXPORT_PATH, download_export),
    Route(REPORT_PATH, download_report),
    Route(RESEARCH_PATH, download_research),
    Route("/sign-out", sign_out, methods=["POST"]),
]
