"""Puts the server together, and closes what Streamlit leaves open."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from core.accounts.oidc import configured_provider
from core.errors import LightkeeperError
from core.logs import configure_logging
from core.service.address import ListenAddress
from dashboard.context import SESSION_HEADER, current_store, is_demo
from dashboard.errors import show_error
from dashboard.frame import run_page
from dashboard.server.guard import Guard
from dashboard.server.headers import SecurityHeaders
from dashboard.server.origins import TrustedOrigins
from dashboard.server.rendering import explain_refusal
from dashboard.server.routes import GUARDED_ROUTES, OPEN_ROUTES
from dashboard.theme import THEME

# These win over any config.toml or STREAMLIT_* variable on the machine.
CONFIG: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.allowedOrigins": [],
    "client.disableDataExport": True,  # exports go through our route, and are audited
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "logger.enableRich": False,  # it prints exceptions' messages past our logging
    "logger.hideWelcomeMessage": True,  # it asks an outside host for our address
    "logger.level": "warning",
    "runner.postScriptGC": False,  # about 90 ms an action
    "server.allowedHosts": [],  # the guard checks Host, and on every request
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": 200,
    "server.trustedUserHeaders": {SESSION_HEADER: "session"},
}


def serve(host: str, port: int) -> None:
    configure_logging()
    # A wrong setting or store stops the start, rather than the first visitor.
    store = current_store()
    configured_provider(store.environment)
    is_demo()
    origins = TrustedOrigins(host, store.environment.public_url)
    # A test alert must carry the same link as the workers' real ones.
    link = ListenAddress(host, port, store.environment.public_url).public_url
    store.environment = store.environment.changed(public_url=link)
    app = st.App(
        run_page,
        routes=[*OPEN_ROUTES, *GUARDED_ROUTES],
        middleware=[
            Middleware(SecurityHeaders),
            Middleware(Guard, origins, OPEN_ROUTES, GUARDED_ROUTES),
        ],
        lifespan=_restore_import_path,
        on_script_error=show_error,
        exception_handlers={LightkeeperError: explain_refusal},
    )
    app.run(
        config={
            **CONFIG,
            **THEME,
            "server.address": host,
            "server.port": port,
            # For an origin that it does not know, Streamlit looks up our outside address. The
            # guard lets only this one through, besides the request's own.
            "server.corsAllowedOrigins": [origins.public_origin] if origins.public_origin else [],
        }
    )


@asynccontextmanager
async def _restore_import_path(_app: st.App) -> AsyncIterator[None]:
    # Streamlit puts this package's folder first, where its modules would hide others' (queue).
    package = str(Path(__file__).resolve().parents[1])
    sys.path[:] = [entry for entry in sys.path if entry != package]
    yield
