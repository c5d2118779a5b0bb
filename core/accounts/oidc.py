"""Single sign-on by OpenID Connect: the authorisation code flow, with PKCE.

The provider says who someone is. Whether they may come in, and as what, is decided here: it opens
only accounts that an admin has invited.
"""

import hmac
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from urllib.parse import quote

import httpx
import jwt

from core.accounts.audit import record
from core.accounts.credentials import canonical_username
from core.accounts.links import use_link
from core.accounts.pseudonyms import load_pseudonyms
from core.accounts.sessions import actor_of, start_session
from core.errors import InvalidInputError, SignInError, UnavailableError
from core.settings import Environment
from core.store import Store
from db import accounts

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"]
_CLOCK_SKEW_SECONDS = 60


@dataclass(frozen=True, repr=False)
class Provider:
    issuer: str
    client_id: str
    client_secret: str


def configured_provider(environment: Environment) -> Provider | None:
    issuer, client, secret = (
        environment.oidc_issuer,
        environment.oidc_client_id,
        environment.oidc_client_secret,
    )
    if not (issuer or client or secret):
        return None
    if not (issuer and client and secret):
        raise InvalidInputError(
            "Single sign-on needs all of LIGHTKEEPER_OIDC_ISSUER, LIGHTKEEPER_OIDC_CLIENT_ID "
            "and LIGHTKEEPER_OIDC_CLIENT_SECRET."
        )
    if not issuer.startswith("https://") and httpx.URL(issuer).host not in LOOPBACK_NAMES:
        raise InvalidInputError("LIGHTKEEPER_OIDC_ISSUER must be an https:// address.")
    return Provider(issuer, client, secret.get_secret_value())


def authorisation_url(store: Store, provider: Provider, attempt: str, redirect_uri: str) -> str:
    """Where to send the browser. `attempt` is a new token, which that browser alone keeps."""
    state, nonce, verifier = _secrets_of(store, attempt)
    challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
    query = {
        "response_type": "code",
        "scope": "openid email",
        "client_id": provider.client_id,
        "redirect_uri": redirect_uri,
        "state": state,
        "nonce": nonce,
        "code_challenge": challenge,
        "code_challenge_method": "S256",
    }
    return str(httpx.URL(_discover(provider)["authorization_endpoint"]).copy_merge_params(query))


def finish_sign_on(
    store: Store,
    provider: Provider,
    attempt: str,
    redirect_uri: str,
    state: str,
    code: str,
    link_token: str | None = None,
) -> str:
    """The token of a new session. With an invitation's token, that account becomes theirs."""
    our_state, nonce, verifier = _secrets_of(store, attempt)
    if not attempt or not hmac.compare_digest(state.encode(), our_state.encode()):
        raise SignInError("This sign-in was not begun in this browser, or took too long.")
    if not code:
        raise SignInError("Your sign-on provider did not sign you in.")
    claims = _fetch_claims(provider, code, verifier, redirect_uri)
    if claims.get("nonce") != nonce:
        raise SignInError("Your sign-on provider's answer belongs to another sign-in.")
    return _open_account(store, claims, link_token)


def _open_account(store: Store, claims: dict[str, Any], link_token: str | None) -> str:
    subject = f"{claims['iss']} {claims['sub']}"
    with store.write() as session:
        account = known = accounts.account_of_subject(session, subject)
        if link_token:
            account = use_link(session, link_token)
            if known and known is not account:
                raise SignInError("That identity already has another account here.")
        elif known is None and claims.get("email_verified") is True:
            account = accounts.account_named(session, canonical_username(claims.get("email") or ""))
        # An address can pass to someone else; the subject never does.
        if account is None or account.oidc_subject not in (None, subject):
            raise SignInError(
                "No account here belongs to that identity. Ask an admin for an invitation link, "
                "open it, and choose single sign-on there."
            )
        if account.oidc_subject is None:
            account.oidc_subject = subject
            accounts.delete_links(session, account.id)
            record(session, actor_of(account), "account.link_identity")
        return start_session(session, account, "oidc")


def _fetch_claims(provider: Provider, code: str, verifier: str, redirect: str) -> dict[str, Any]:
    metadata = _discover(provider)
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": redirect,
        "code_verifier": verifier,
    }
    credentials = {"client_id": provider.client_id, "client_secret": provider.client_secret}
    basic = "client_secret_basic"
    if basic in metadata.get("token_endpoint_auth_methods_supported", [basic]):
        auth = tuple(quote(part, safe="") for part in credentials.values())  # RFC 6749, 2.3.1
        tokens = _ask("POST", metadata["token_endpoint"], data=form, auth=auth)
    else:
        tokens = _ask("POST", metadata["token_endpoint"], data=form | credentials)
    try:
        id_token = tokens.get("id_token", "")
        keys = jwt.PyJWKSet.from_dict(_ask("GET", metadata["jwks_uri"]))
        key_id = jwt.get_unverified_header(id_token).get("kid")
        claims: dict[str, Any] = jwt.decode(
            id_token,
            (keys[key_id] if key_id else keys.keys[0]).key,
            algorithms=_ALGORITHMS,
            audience=provider.client_id,
            issuer=metadata["issuer"],
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat", "sub"]},
        )
    except (jwt.PyJWTError, KeyError, TypeError) as error:
        cause = type(error).__name__
        raise SignInError(f"Your sign-on provider's answer is not valid ({cause}).") from None
    return claims


def _discover(provider: Provider) -> dict[str, Any]:
    issuer = provider.issuer.rstrip("/")
    metadata = _ask("GET", f"{issuer}/.well-known/openid-configuration")
    endpoints = {"authorization_endpoint", "token_endpoint", "jwks_uri"}
    if str(metadata.get("issuer")).rstrip("/") != issuer or not endpoints <= metadata.keys():
        raise UnavailableError("LIGHTKEEPER_OIDC_ISSUER is not the issuer that the provider names.")
    return metadata


def _ask(method: str, url: str, **request: Any) -> dict[str, Any]:
    try:
        return dict(httpx.request(method, url, timeout=10, **request).raise_for_status().json())
    except httpx.HTTPStatusError as error:
        cause = f"refused (HTTP {error.response.status_code})"
    except (httpx.HTTPError, ValueError, TypeError):
        cause = "did not answer"
    raise UnavailableError(f"The sign-on provider {cause}. Try again, or use a password.")


def _secrets_of(store: Store, attempt: str) -> tuple[str, str, str]:
    digest = load_pseudonyms(store).digest
    return digest("state", attempt), digest("nonce", attempt), digest("verifier", attempt)
