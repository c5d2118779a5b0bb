"""The few plain HTML pages that stand outside the Streamlit app."""

from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from core.errors import (
    ForbiddenError,
    LightkeeperError,
    NotFoundError,
    SignInError,
    UnavailableError,
)
from dashboard.context import is_demo

_TEMPLATES = Environment(loader=PackageLoader("dashboard.server"), autoescape=True)
_REFUSALS = (
    (SignInError, 401, "You are not signed in"),
    (ForbiddenError, 403, "Not for your role"),
    (NotFoundError, 404, "Not found"),
    (UnavailableError, 503, "Not available just now"),
    (LightkeeperError, 400, "That did not work"),
)


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(demo=is_demo(), **values), status)


def explain_refusal(_request: HTTPConnection, error: LightkeeperError) -> HTMLResponse:
    _, status, heading = next(row for row in _REFUSALS if isinstance(error, row[0]))
    return render("refusal.html", status, heading=heading, explanation=str(error))
