"""/healthz, for a monitor: 200 while the whole pipeline works, 503 with the causes otherwise."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from core.service.health import health
from dashboard.context import current_store


def report_health(_request: Request) -> Response:
    state = health(current_store())
    return JSONResponse({"ok": state.ok, "problems": state.problems}, 200 if state.ok else 503)
