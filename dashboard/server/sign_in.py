"""The routes that begin and end a session. Streamlit's scripts cannot set cookies."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from core.accounts import links, oidc, sessions
from core.accounts.credentials import MIN_PASSWORD_LENGTH, new_token, require_same
from core.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    SignInError,
    TooManyAttemptsError,
)
from dashboard.context import current_store
from dashboard.server.cookies import (
    SESSION,
    SIGN_ON,
    drop_cookie,
    read_cookie,
    require_cookies_kept,
    write_cookie,
)
from dashboard.server.rendering import render

_FormValues = dict[str, str]

_MAX_FORM_BYTES = 16_384
_SIGN_ON_SECONDS = 600
# Browsers read "//" and "/\" as the start of another host, and drop tabs and line breaks first.
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")


def local_path(wanted: str | None) -> str:
    """Where to go after signing in: never to another site."""
    return wanted if wanted and _LOCAL_PATH.fullmatch(wanted) else "/"


def sign_out(request: Request) -> Response:
    sessions.sign_out(current_store(), request.state.actor)
    response = RedirectResponse("/sign-in", 303)
    drop_cookie(request, response, SESSION)
    return response


def _ask_for_password(request: Request) -> Response:
    return _sign_in_page(request.query_params.get("next"))


def _check_password(request: Request, form: _FormValues) -> Response:
    username, wanted = form.get("username", ""), form.get("next")
    try:
        token = _sign_in(request, form)
    except SignInError as error:
        status = 429 if isinstance(error, TooManyAttemptsError) else 401
        return _sign_in_page(wanted, status, error=str(error), username=username)
    return _enter(request, token, wanted)


def _sign_in(request: Request, form: _FormValues) -> str:
    username, password = form.get("username", ""), form.get("password", "")
    address = request.client.host if request.client else ""
    return sessions.sign_in(current_store(), username, password, address)


def _ask_for_new_password(request: Request) -> Response:
    return _welcome_page(request.query_params.get("token", ""))


def _set_password(request: Request, form: _FormValues) -> Response:
    token, password = form.get("token", ""), form.get("password", "")
    username, name = form.get("username", ""), form.get("name", "")
    try:
        require_same(password, form.get("again", ""))
        return _enter(request, links.accept_link(current_store(), token, password, username, name))
    except (InvalidInputError, ConflictError) as error:
        return _welcome_page(token, 400, error=str(error), username=username, name=name)
    except SignInError:
        # If the form is sent twice, the first uses the link and the browser awaits the second.
        with suppress(SignInError):
            return _enter(request, _sign_in(request, form))
        raise


def _enter_demo(request: Request) -> Response:
    return _enter(request, links.enter_demo(current_store(), request.query_params.get("token", "")))


def _begin_sign_on(request: Request) -> Response:
    attempt = new_token()
    response = RedirectResponse(
        oidc.authorisation_url(current_store(), _provider(), attempt, _callback(request)), 303
    )
    kept = {name: request.query_params.get(name, "") for name in ("next", "token")}
    cookie = urlencode({"attempt": attempt, **kept})
    write_cookie(request, response, SIGN_ON, cookie, _SIGN_ON_SECONDS)
    return response


def _finish_sign_on(request: Request) -> Response:
    kept = dict(parse_qsl(read_cookie(request, SIGN_ON) or ""))
    token = oidc.finish_sign_on(
        current_store(),
        _provider(),
        kept.get("attempt", ""),
        _callback(request),
        state=request.query_params.get("state", ""),
        code=request.query_params.get("code", ""),
        link_token=kept.get("token"),
    )
    response = _enter(request, token, kept.get("next"))
    drop_cookie(request, response, SIGN_ON)
    return response


def _provider() -> oidc.Provider:
    provider = oidc.configured_provider(current_store().environment)
    if provider is None:
        raise NotFoundError("Single sign-on is not set up here.")
    return provider


def _callback(request: Request) -> str:
    origin = request.state.origins.public_origin or str(request.base_url).rstrip("/")
    return f"{origin}/sign-in/oidc/callback"


def _enter(request: Request, token: str, wanted: str | None = None) -> Response:
    response = RedirectResponse(local_path(wanted), 303)
    write_cookie(request, response, SESSION, token)
    return response


def _sign_in_page(wanted: str | None, status: int = 200, **shown: str) -> Response:
    return render(
        "sign_in.html",
        status,
        next=local_path(wanted),
        needs_admin=links.needs_admin(current_store()),
        single_sign_on=oidc.configured_provider(current_store().environment) is not None,
        **shown,
    )


def _welcome_page(token: str, status: int = 200, **shown: str) -> Response:
    return render(
        "welcome.html",
        status,
        token=token,
        link=links.describe_link(current_store(), token),
        min_length=MIN_PASSWORD_LENGTH,
        single_sign_on=oidc.configured_provider(current_store().environment) is not None,
        **shown,
    )


def _with_form(
    handler: Callable[[Request, _FormValues], Response],
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        require_cookies_kept(request)
        form = await request.form(max_files=0)
        return await run_in_threadpool(handler, request, {key: str(form[key]) for key in form})

    return endpoint


SIGN_IN_ROUTES = [
    Route("/sign-in", _ask_for_password),
    Route("/sign-in", _with_form(_check_password), methods=["POST"], max_body_size=_MAX_FORM_BYTES),
    Route("/welcome", _ask_for_new_password),
    Route("/welcome", _with_form(_set_password), methods=["POST"], max_body_size=_MAX_FORM_BYTES),
    Route("/demo", _enter_demo),
    Route("/sign-in/oidc", _begin_sign_on),
    Route("/sign-in/oidc/callback", _finish_sign_on),
]
