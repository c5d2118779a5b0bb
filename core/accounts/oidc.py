"""Single sign-on by OpenID Connect: the authorisation code flow, with PKCE.

The provider says who someone is. Whether they may come in, and as what, is decided here: it opens
only accounts that an admin has invited.
"""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
from authlib.oauth2 import OAuth2Client, OAuth2Error
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import InvalidClaimError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from core.accounts.audit import record
from core.accounts.credentials import canonical_username
from core.accounts.links import use_link
from core.accounts.pseudonyms import load_pseudonyms
from core.accounts.sessions import actor_of, start_session
from core.errors import InvalidInputError, SignInError, UnavailableError
from core.settings import LOOPBACK_NAMES, Environment
from core.store import Store
from db import accounts

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"]
_CLOCK_SKEW_SECONDS = 60
_TIMEOUT_SECONDS = 10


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
    if not issuer.startswith("https://") and urlsplit(issuer).hostname not in LOOPBACK_NAMES:
        raise InvalidInputError("LIGHTKEEPER_OIDC_ISSUER must be an https:// address.")
    return Provider(issuer, client, secret.get_secret_value())


def authorisation_url(store: Store, provider: Provider, attempt: str, redirect_uri: str) -> str:
    """Where to send the browser. `attempt` is a new token, which that browser alone keeps."""
    state, nonce, verifier = _secrets_of(store, attempt)
    endpoint = _discover(provider)["authorization_endpoint"]
    client = _client(None, provider, redirect_uri)
    url, _ = client.create_authorization_url(endpoint, state, verifier, nonce=nonce)
    return str(url)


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
    metadata = _discover(provider)
    id_token = _redeem(provider, metadata, code, verifier, redirect_uri)
    return _open_account(store, _checked_claims(provider, metadata, id_token, nonce), link_token)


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


def _client(http: httpx.Client | None, provider: Provider, redirect_uri: str) -> OAuth2Client:
    """Not Authlib's own httpx client, which is built on httpx2 in later versions."""
    return OAuth2Client(
        http,
        provider.client_id,
        scope="openid email",
        redirect_uri=redirect_uri,
        code_challenge_method="S256",
    )


def _redeem(
    provider: Provider, metadata: dict[str, Any], code: str, verifier: str, redirect_uri: str
) -> str:
    """The ID token for a code. The secret goes in a header where the provider takes it there."""
    credentials = {"client_id": provider.client_id, "client_secret": provider.client_secret}
    basic = "client_secret_basic"
    if basic in metadata.get("token_endpoint_auth_methods_supported", [basic]):
        quoted = (quote(part, safe="") for part in credentials.values())  # RFC 6749, 2.3.1
        proof: dict[str, Any] = {"auth": httpx.BasicAuth(*quoted)}
    else:
        proof = {"auth": httpx.Auth(), **credentials}
    with _connection() as http:
        tokens = _client(http, provider, redirect_uri).fetch_token(
            metadata["token_endpoint"], code=code, code_verifier=verifier, **proof
        )
        return str(tokens.get("id_token", ""))


def _checked_claims(
    provider: Provider, metadata: dict[str, Any], id_token: str, nonce: str
) -> dict[str, Any]:
    published: Any = _get(metadata["jwks_uri"])
    expected: Any = {"iss": {"value": metadata["issuer"]}, "aud": {"value": provider.client_id}}
    # Providers add headers of their own, some as long as a chain of certificates.
    registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
    registry.max_header_length = 16_384
    try:
        keys = KeySet.import_key_set(published)
        token = jwt.decode(
            id_token,
            lambda it: keys if it.headers().get("kid") else keys.keys[0],
            registry=registry,
        )
        asked = {"nonce": nonce, "client_id": provider.client_id}
        claims = CodeIDToken(token.claims, token.header, expected, asked)
        claims.validate(leeway=_CLOCK_SKEW_SECONDS)
    except InvalidClaimError as error:
        if error.claim == "nonce":
            raise SignInError(
                "Your sign-on provider's answer belongs to another sign-in."
            ) from None
        cause = f"wrong {error.claim}"
    except (JoseError, KeyError, TypeError, ValueError) as error:
        cause = type(error).__name__
    else:
        return dict(claims)
    raise SignInError(f"Your sign-on provider's answer is not valid ({cause}).")


def _discover(provider: Provider) -> dict[str, Any]:
    issuer = provider.issuer.rstrip("/")
    metadata = _get(f"{issuer}/.well-known/openid-configuration")
    endpoints = {"authorization_endpoint", "token_endpoint", "jwks_uri"}
    if str(metadata.get("issuer")).rstrip("/") != issuer or not endpoints <= metadata.keys():
        raise UnavailableError("LIGHTKEEPER_OIDC_ISSUER is not the issuer that the provider names.")
    return metadata


def _get(url: str) -> dict[str, Any]:
    with _connection() as http:
        return dict(http.get(url).json())


@contextmanager
def _connection() -> Iterator[httpx.Client]:
    """Its failures are put in our own words, since the libraries' can quote the provider."""
    hooks = {"response": [httpx.Response.raise_for_status]}
    try:
        with httpx.Client(timeout=_TIMEOUT_SECONDS, event_hooks=hooks) as http:
            yield http
    except httpx.HTTPStatusError as error:
        cause = f"refused (HTTP {error.response.status_code})"
    except OAuth2Error:
        cause = "refused"
    except (httpx.HTTPError, ValueError, TypeError, AttributeError):
        cause = "did not answer"
    else:
        return
    raise UnavailableError(f"The sign-on provider {cause}. Try again, or use a password.")


def _secrets_of(store: Store, attempt: str) -> tuple[str, str, str]:
    """The state, nonce and PKCE verifier: derived, so that the server need keep none."""
    digest = load_pseudonyms(store).digest
    return digest("state", attempt), digest("nonce", attempt), digest("verifier", attempt)
