"""Against a real provider on loopback (oidc-provider-mock, which is built on Authlib)."""

import json
from base64 import b64decode, urlsafe_b64encode
from dataclasses import replace
from hashlib import sha256
from types import SimpleNamespace
from urllib.parse import parse_qsl

import httpx
import pytest
from joserfc import jws, jwt
from joserfc.jwk import OctKey, RSAKey

from core.accounts import oidc, people
from core.accounts.access import COMMAND_LINE, Role
from core.accounts.credentials import new_token
from core.errors import InvalidInputError, SignInError, UnavailableError
from core.settings import Environment
from tests.support.accounts import actor_for, token_in
from tests.support.oidc import PROVIDERS_OWN_WARNINGS, running_provider

pytestmark = PROVIDERS_OWN_WARNINGS

CALLBACK = "http://127.0.0.1/sign-in/oidc/callback"
EMAIL = "kit@example.org"


@pytest.fixture(scope="module")
def oidc_provider():
    with running_provider(CALLBACK) as provider:
        yield provider


@pytest.fixture
def store(sqlite_store):
    return sqlite_store


@pytest.fixture
def invitation(store):
    return token_in(people.invite(store, COMMAND_LINE, EMAIL, "Kit", Role.RESEARCHER, ""))


@pytest.fixture
def begin(store, oidc_provider):
    """Visits the provider as `subject`; returns what the browser then brings back."""

    def visit(subject="kit", form=None, **claims):
        claims = {"email": EMAIL.upper(), "email_verified": True, **claims}
        httpx.put(f"{oidc_provider.issuer}/users/{subject}", json=claims).raise_for_status()
        attempt = new_token()
        url = oidc.authorisation_url(store, oidc_provider, attempt, CALLBACK)
        back = httpx.URL(httpx.post(url, data=form or {"sub": subject}).headers["location"]).params
        state = httpx.URL(url).params["state"]
        return {"attempt": attempt, "state": state, "code": back.get("code", "")}

    return visit


@pytest.fixture
def finish(store, oidc_provider):
    def call(answer, provider=oidc_provider, **more):
        token = oidc.finish_sign_on(store, provider, redirect_uri=CALLBACK, **answer | more)
        return actor_for(store, token)

    return call


def test_a_verified_address_opens_its_invited_account_and_then_the_subject_does(
    invitation, begin, finish
):
    assert finish(begin()).role is Role.RESEARCHER
    assert finish(begin(email="renamed@example.org")).name == "Kit"
    with pytest.raises(SignInError, match="No account"):
        finish(begin("heir-to-the-address"))


@pytest.mark.parametrize("claims", [{"email_verified": False}, {"email": "lee@example.org"}])
def test_others_are_not_let_in(invitation, begin, finish, claims):
    with pytest.raises(SignInError, match="No account"):
        finish(begin(**claims))


def test_an_invitation_joins_an_identity_without_a_verified_address(invitation, begin, finish):
    assert finish(begin(email_verified=False), link_token=invitation).name == "Kit"
    assert finish(begin(email_verified=False)).name == "Kit"
    with pytest.raises(SignInError, match="has been used"):
        finish(begin("lee"), link_token=invitation)


def test_a_disabled_account_stays_shut(store, invitation, begin, finish):
    people.disable_account(store, COMMAND_LINE, finish(begin()).id)
    with pytest.raises(SignInError, match="disabled"):
        finish(begin())


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(invitation, begin, finish):
    ours, theirs = begin(), begin()
    with pytest.raises(SignInError, match="this browser"):
        finish(theirs, attempt=ours["attempt"])
    with pytest.raises(SignInError, match="another sign-in"):
        finish(ours, code=theirs["code"])
    finish(ours)
    with pytest.raises(UnavailableError, match="refused"):
        finish(ours)


def test_declining_at_the_provider_or_a_wrong_secret_is_explained(
    invitation, begin, finish, oidc_provider
):
    with pytest.raises(SignInError, match="did not sign you in"):
        finish(begin(form={"action": "deny"}))
    with pytest.raises(UnavailableError, match="refused"):
        finish(begin(), replace(oidc_provider, client_secret="wrong"))


@pytest.fixture
def traffic(monkeypatch):
    """`sent` has our requests to the provider, and `alter` may change each of its JSON replies."""
    seen, send = (
        SimpleNamespace(sent=[], alter=lambda reply: None),
        httpx.HTTPTransport.handle_request,
    )

    def tapped(transport, request):
        response = send(transport, request)
        if response.headers.get("content-type") != "application/json":
            return response
        seen.sent.append(request)
        seen.alter(reply := json.loads(response.read()))
        return httpx.Response(response.status_code, json=reply)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", tapped)
    return seen


def token_request(traffic):
    return next(request for request in traffic.sent if request.method == "POST")


def test_the_secret_is_sent_as_the_provider_asks(invitation, begin, finish, oidc_provider, traffic):
    odd = replace(oidc_provider, client_secret="a+b:c")
    with pytest.raises(UnavailableError, match="refused"):
        finish(begin(), odd)
    header = token_request(traffic).headers["Authorization"]
    assert b64decode(header.removeprefix("Basic ")).endswith(b":a%2Bb%3Ac")
    assert "client_secret" not in token_request(traffic).content.decode()

    traffic.sent.clear()
    traffic.alter = lambda reply: reply.update(
        token_endpoint_auth_methods_supported=["client_secret_post"]
    )
    with pytest.raises(UnavailableError, match="refused"):
        finish(begin(), odd)
    assert dict(parse_qsl(token_request(traffic).content.decode()))["client_secret"] == "a+b:c"
    assert "Authorization" not in token_request(traffic).headers


def test_the_code_is_redeemed_with_the_verifier_of_its_challenge(
    store, invitation, begin, finish, oidc_provider, traffic
):
    # This provider ignores PKCE, so check the pair against RFC 7636 here.
    answer = begin()
    finish(answer)
    sent = dict(parse_qsl(token_request(traffic).content.decode()))
    url = httpx.URL(oidc.authorisation_url(store, oidc_provider, answer["attempt"], CALLBACK))
    digest = urlsafe_b64encode(sha256(sent["code_verifier"].encode()).digest())
    assert url.params["code_challenge"] + "=" == digest.decode()
    assert sent["code_verifier"] not in str(url)


@pytest.fixture(scope="module")
def keys():
    return {name: RSAKey.generate_key(2048) for name in ("published", "spare", "other")} | {
        "shared": OctKey.generate_key(256)
    }


def resigned(keys, signer, changes):
    """Alters the provider's replies: its key is "published", and the ID token is `signer`'s."""

    def alter(reply):
        if "keys" in reply:
            reply["keys"] = [keys[name].as_dict(private=False) for name in ("published", "spare")]
        if "id_token" in reply:
            claims = json.loads(jws.extract_compact(reply["id_token"].encode()).payload) | changes
            claims = {name: value for name, value in claims.items() if value is not None}
            if signer is None:
                parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
                reply["id_token"] = "".join(
                    urlsafe_b64encode(p).decode().rstrip("=") + "." for p in parts
                )
            else:
                header = {"alg": "HS256" if signer == "shared" else "RS256", "ver": "2" * 3000}
                registry = jws.JWSRegistry(strict_check_header=False)
                reply["id_token"] = jwt.encode(header, claims, keys[signer], registry=registry)

    return alter


def test_an_id_token_may_name_no_key_and_have_headers_of_the_providers_own(
    invitation, begin, finish, keys, traffic
):
    traffic.alter = resigned(keys, "published", {})
    assert finish(begin()).name == "Kit"


@pytest.mark.parametrize(
    ("signer", "changes", "cause"),
    [
        ("other", {}, "BadSignature"),
        (None, {}, "UnsupportedAlgorithm"),
        ("shared", {}, "UnsupportedAlgorithm"),
        ("published", {"aud": "another-client"}, "wrong aud"),
        ("published", {"iss": "https://elsewhere.example"}, "wrong iss"),
        ("published", {"exp": 1}, "ExpiredToken"),
        ("published", {"exp": None}, "MissingClaim"),
        ("published", {"nonce": None}, "MissingClaim"),
    ],
)
def test_a_faulty_id_token_is_refused(
    invitation, begin, finish, keys, traffic, signer, changes, cause
):
    traffic.alter = resigned(keys, signer, changes)
    with pytest.raises(SignInError, match=cause):
        finish(begin())


def test_half_a_configuration_or_plain_http_is_refused(monkeypatch):
    assert oidc.configured_provider(Environment()) is None
    monkeypatch.setenv("LIGHTKEEPER_OIDC_ISSUER", "http://id.example")
    with pytest.raises(InvalidInputError, match="needs all"):
        oidc.configured_provider(Environment())
    monkeypatch.setenv("LIGHTKEEPER_OIDC_CLIENT_ID", "keeper")
    monkeypatch.setenv("LIGHTKEEPER_OIDC_CLIENT_SECRET", "secret")
    with pytest.raises(InvalidInputError, match="https"):
        oidc.configured_provider(Environment())
