"""The middleware through which every request and every WebSocket message passes."""

import asyncio
from collections.abc import Sequence
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from core.accounts.access import Actor, Permission
from core.accounts.credentials import hash_token
from core.accounts.sessions import find_actor
from core.errors import NotFoundError, UnavailableError
from dashboard.context import SESSION_HEADER, current_store
from dashboard.server.cookies import SESSION, read_cookie
from dashboard.server.origins import TrustedOrigins
from dashboard.server.rendering import explain_refusal

# All that a signed-in browser may ask of Streamlit itself. Its /media/ route, for one, hands any
# viewer's file to any other, and its metrics and agent routes have no use here.
_STREAMLIT_PATHS = ("/_stcore/stream", "/_stcore/health", "/_stcore/host-config", "/static/")
_UPLOAD_PATH = "/_stcore/upload_file/"
_RECHECK_SECONDS = 1.0
_POLICY_VIOLATION = 1008


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        origins: TrustedOrigins,
        open_routes: Sequence[BaseRoute],
        guarded_routes: Sequence[BaseRoute],
    ) -> None:
        self.app = app
        self.origins = origins
        self.open_routes = open_routes
        self.guarded_routes = guarded_routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        try:
            refusal = self._check_origin(connection) or await self._admit(connection)
        except UnavailableError:
            # Its cause can name the database's host, and we cannot tell who is asking.
            refusal = explain_refusal(connection, UnavailableError("The store cannot be reached."))
        if scope["type"] == "http":
            await (refusal or self.app)(scope, receive, send)
        elif refusal:
            await WebSocketClose(_POLICY_VIOLATION)(scope, receive, send)
        else:
            await self._serve_socket(connection.state.actor, scope, receive, send)

    def _check_origin(self, connection: HTTPConnection) -> Response | None:
        host = connection.headers.get("host", "")
        if not self.origins.accepts_host(host):
            return PlainTextResponse(
                "Lightkeeper does not know this host name. "
                "To serve it here, set LIGHTKEEPER_PUBLIC_URL to this address.",
                400,
            )
        if not self.origins.accepts_origin(connection.headers.get("origin"), host):
            return PlainTextResponse(
                "This request came from another site. "
                "Behind a proxy, set LIGHTKEEPER_PUBLIC_URL to the address that people open.",
                403,
            )
        return None

    async def _admit(self, connection: HTTPConnection) -> Response | None:
        connection.state.origins = self.origins
        if _matches(self.open_routes, connection.scope):
            return None
        token = read_cookie(connection, SESSION)
        actor = await _find_actor(hash_token(token)) if token else None
        if actor is None:
            return _ask_to_sign_in(connection)
        connection.state.actor = actor
        path = connection.scope["path"]
        if (
            path.startswith(_STREAMLIT_PATHS)
            or (path.startswith(_UPLOAD_PATH) and actor.can(Permission.IMPORT))
            or _matches(self.guarded_routes, connection.scope)
        ):
            return None
        return explain_refusal(connection, NotFoundError("There is no page at this address."))

    async def _serve_socket(self, actor: Actor, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass messages on for as long as the session lasts, and close the socket when it ends."""
        session_id = actor.session_id or ""
        # Streamlit puts this header in st.user, and resumes a page's state for that user alone.
        MutableHeaders(scope=scope)[SESSION_HEADER] = session_id

        async def receive_while_signed_in() -> Message:
            incoming = asyncio.ensure_future(receive())
            try:
                while True:
                    await asyncio.wait([incoming], timeout=_RECHECK_SECONDS)
                    if incoming.done() and incoming.result()["type"] != "websocket.receive":
                        return incoming.result()
                    if not await _is_signed_in(session_id):
                        await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
                        return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
                    if incoming.done():
                        return incoming.result()
            finally:
                incoming.cancel()

        await self.app(scope, receive_while_signed_in, send)


async def _find_actor(session_id: str) -> Actor | None:
    return await run_in_threadpool(find_actor, current_store(), session_id)


async def _is_signed_in(session_id: str) -> bool:
    try:
        return await _find_actor(session_id) is not None
    except UnavailableError:
        # The page can read nothing meanwhile. Left open, it says so and keeps what was typed.
        return True


def _matches(routes: Sequence[BaseRoute], scope: Scope) -> bool:
    # A match of the path alone would fall through to Streamlit's catch-all route.
    return any(route.matches(scope)[0] is Match.FULL for route in routes)


def _ask_to_sign_in(connection: HTTPConnection) -> Response:
    scope = connection.scope
    if scope.get("method") != "GET" or "text/html" not in connection.headers.get("accept", ""):
        return PlainTextResponse("Sign in first.", 401)
    wanted = f"{connection.url.path}?{connection.url.query}".removesuffix("?")
    query = "" if wanted == "/" else "?" + urlencode({"next": wanted})
    return RedirectResponse(f"/sign-in{query}", 303)
