"""An OpenID Connect provider on loopback, with one registered client."""

from contextlib import contextmanager

import httpx
import pytest

from core.accounts.oidc import Provider

PROVIDERS_OWN_WARNINGS = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@contextmanager
def running_provider(callback):
    from oidc_provider_mock import run_server_in_thread

    with (
        pytest.MonkeyPatch.context() as patch,
        run_server_in_thread(require_client_registration=True, require_nonce=True) as server,
    ):
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        issuer = f"http://localhost:{server.server_port}"
        client = httpx.post(f"{issuer}/oauth2/clients", json={"redirect_uris": [callback]}).json()
        yield Provider(issuer, client["client_id"], client["client_secret"])
