"""The cookies that scripts cannot read: the session, and a single sign-on under way."""

from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response

from core.errors import InvalidInputError
from core.settings import LOOPBACK_NAMES
from dashboard.context import is_demo

SESSION = "session"
SIGN_ON = "sign_on"


def read_cookie(connection: HTTPConnection, purpose: str) -> str | None:
    return connection.cookies.get(_name(connection, purpose))


def write_cookie(
    connection: HTTPConnection,
    response: Response,
    purpose: str,
    value: str,
    seconds: int | None = None,
) -> None:
    # Lax, not Strict: the link in an alert must open the case without another sign-in.
    response.set_cookie(
        _name(connection, purpose),
        value,
        max_age=seconds,
        httponly=True,
        samesite="lax",
        secure=_is_secure(connection),
    )


def drop_cookie(connection: HTTPConnection, response: Response, purpose: str) -> None:
    write_cookie(connection, response, purpose, "", seconds=0)


def require_cookies_kept(connection: HTTPConnection) -> None:
    """Over plain HTTP a browser drops a Secure cookie, and signing in would just start again."""
    origin = urlsplit(connection.headers.get("origin", ""))
    if _is_secure(connection) and origin.scheme == "http" and origin.hostname not in LOOPBACK_NAMES:
        raise InvalidInputError(f"Sign in at {connection.state.origins.public_origin} instead.")


def _name(connection: HTTPConnection, purpose: str) -> str:
    # The prefix stops a sibling domain, such as the forum's own, from planting the cookie.
    prefix = "__Host-" if _is_secure(connection) else ""
    # Cookies ignore the port, and a demo may run beside the real thing.
    return f"{prefix}lightkeeper_{'demo_' if is_demo() else ''}{purpose}"


def _is_secure(connection: HTTPConnection) -> bool:
    public_origin = connection.state.origins.public_origin or ""
    return public_origin.startswith("https:") or connection.url.is_secure
