"""The HTML that starts Streamlit's front end, with our title, icon, styles and scripts."""

import re
from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from core.accounts.access import check_role
from core.reporting.files import SHARED_ASSETS
from dashboard.navigation import PAGES, Page, home_page
from dashboard.server.rendering import render
from dashboard.theme import ASSETS


def page_routes() -> list[Route]:
    return [Route("/", _go_home), *(_page_route(page) for page in PAGES)]


def _go_home(request: Request) -> Response:
    return RedirectResponse(f"/{home_page(request.state.actor).path}", 303)


def _page_route(page: Page) -> Route:
    def start_page(request: Request) -> Response:
        actor = request.state.actor
        check_role(actor, page.permission)
        return render("shell.html", name=actor.name, bundles=_streamlit_bundles(), assets=_assets())

    return Route(f"/{page.path}", start_page)


@cache
def _streamlit_bundles() -> list[str]:
    stock = (files("streamlit") / "static" / "index.html").read_text("utf-8")
    return re.findall(r'<(?:script|link)\b[^>]*"\./static/[^>]*>(?:</script>)?', stock)


def _assets() -> list[str]:
    return sorted(path.name for path in (*ASSETS.iterdir(), *SHARED_ASSETS.iterdir()))
