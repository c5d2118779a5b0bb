"""What the server gives to whom, over plain HTTP and WebSocket clients."""

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from core.accounts import people
from core.accounts.sessions import sign_out
from dashboard.navigation import PAGES
from dashboard.server.origins import TrustedOrigins
from dashboard.server.routes import GUARDED_ROUTES, OPEN_ROUTES
from dashboard.server.sign_in import local_path
from tests.support.accounts import PASSWORD, TEAM, actor_for, join, session_token
from tests.support.browser import COOKIE

HTML = {"accept": "text/html"}
STREAMLIT_PATHS = [
    "/index.html",
    "/media/0123abcd.csv",
    "/component/any/index.html",
    "/app/static/any.txt",
    "/auth/login",
    "/oauth2callback",
    "/_stcore/metrics",
    "/_stcore/agent/openapi.json",
    "/_stcore/bidi-components/any/index.js",
]


def open_socket(site, token=None, **options):
    headers = {"Cookie": f"{COOKIE}={token}"} if token else {}
    address = site.url.replace("http", "ws") + "/_stcore/stream"
    return connect(address, additional_headers=headers, proxy=None, **options)


def test_only_these_routes_are_open():
    assert {route.path for route in OPEN_ROUTES} == {
        "/api/messages",
        "/api/reports",
        "/api/score",
        "/assets",
        "/demo",
        "/favicon.png",
        "/healthz",
        "/openapi.json",
        "/sign-in",
        "/sign-in/oidc",
        "/sign-in/oidc/callback",
        "/webhooks/discourse/{source:path}",
        "/welcome",
    }


@pytest.mark.parametrize("cookies", [{}, {COOKIE: "made-up"}])
def test_nothing_else_answers_without_sign_in(site, cookies):
    others = ["/_stcore/health", "/_stcore/host-config", "/_stcore/upload_file/a/b", "/static/js"]
    with site.client() as client:
        client.cookies.update(cookies)
        for path in [*(route.path for route in GUARDED_ROUTES), *STREAMLIT_PATHS, *others]:
            for method in ("GET", "POST", "PUT"):
                assert client.request(method, path).status_code == 401, (method, path)
            assert client.get(path, headers=HTML).headers["location"].startswith("/sign-in")


def test_an_open_path_leads_nowhere_else(site):
    with site.client() as client:
        assert client.get("/assets/icon.svg").status_code == 200
        assert client.get("/assets/%2e%2e/context.py").status_code == 400
        assert client.put("/sign-in").status_code == 401


def test_streamlits_other_routes_are_closed_even_to_an_admin(site):
    with site.client("admin") as client:
        assert {client.get(path).status_code for path in STREAMLIT_PATHS} == {404}
    with site.client("moderator") as client:
        assert client.put("/_stcore/upload_file/a/b").status_code == 404


@pytest.mark.parametrize("username", TEAM)
def test_a_page_opens_only_for_its_roles(site, username):
    actor = getattr(site.actors, username)
    with site.client(username) as client:
        for page in PAGES:
            wanted = 200 if actor.can(page.permission) else 403
            assert client.get(f"/{page.path}").status_code == wanted, page.path
        assert client.get("/", follow_redirects=True).status_code == 200


def test_another_host_name_is_refused_on_every_kind_of_request(site):
    with site.client("admin", headers={"host": "rebound.example"}) as client:
        for path in ("/", "/sign-in", "/healthz", "/assets/icon.svg", "/export/messages.csv"):
            reply = client.get(path)
            assert (reply.status_code, "LIGHTKEEPER_PUBLIC_URL" in reply.text) == (400, True)


def test_the_names_that_an_operator_would_use_are_known():
    address = TrustedOrigins("0.0.0.0", "https://Keeper.example:443")
    for host in ("localhost:8501", "[::1]:8501", "192.0.2.7:8501", "KEEPER.example"):
        assert address.accepts_host(host)
    for host in ("", "keeper.example.other.example", "[", "localhost.other.example"):
        assert not address.accepts_host(host)
    assert address.accepts_origin("https://keeper.example", "127.0.0.1:8501")


@pytest.mark.parametrize("origin", ["https://forum.example", "http://127.0.0.1:1", "null"])
def test_another_sites_page_cannot_post_or_connect(site, origin):
    with site.client("admin", headers={"origin": origin}) as client:
        assert client.post("/sign-out").status_code == 403
        assert client.post("/sign-in").status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site, session_token(site.store, "admin"), origin=origin)


@pytest.mark.parametrize("token", [None, "made-up"])
def test_the_websocket_needs_a_sign_in(site, token):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site, token)


def test_a_message_sent_after_signing_out_is_not_answered(site):
    token, rerun = session_token(site.store, "analyst"), b"\x5a\x00"  # BackMsg(rerun_script={})
    with open_socket(site, token) as live, open_socket(site, token) as late:
        live.send(rerun)
        assert live.recv(timeout=30)
        sign_out(site.store, actor_for(site.store, token))
        with pytest.raises(ConnectionClosed, match="1008"):
            late.send(rerun)
            late.recv(timeout=30)


def test_a_silent_websocket_is_closed_when_its_account_is_disabled(site):
    leaver = join(site.store, "silent-leaver")
    with open_socket(site, session_token(site.store, "silent-leaver")) as socket:
        people.disable_account(site.store, site.actors.admin, leaver.id)
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(timeout=30)


def test_every_reply_carries_the_content_security_policy(site):
    with site.client("admin") as client:
        for path in ("/sign-in", "/account", "/nowhere", "/export/messages.csv"):
            headers = client.get(path).headers
            assert headers["content-security-policy"].startswith("default-src 'none'")
            assert headers["cache-control"] == "no-store"


def test_the_sign_in_form_sets_a_guarded_cookie_and_limits_guesses(site):
    join(site.store, "guessed")
    form = {"username": "guessed", "password": PASSWORD, "next": "//other.example"}
    with site.client() as client:
        reply = client.post("/sign-in", data=form)
        assert reply.headers["location"] == "/"
        assert "HttpOnly" in reply.headers["set-cookie"]
        assert "SameSite=lax" in reply.headers["set-cookie"]
        assert client.post("/sign-in", data=form | {"password": "x" * 20_000}).status_code == 413
        guesses = [client.post("/sign-in", data=form | {"password": "no"}) for _ in range(6)]
        assert [guess.status_code for guess in guesses] == [401] * 5 + [429]


@pytest.mark.parametrize(
    "wanted",
    ["https://other.example", "//other.example", "/\\other.example", "/\t/other", "", None],
)
def test_signing_in_never_leads_to_another_site(wanted):
    assert local_path(wanted) == "/"
