import json
import re
from pathlib import Path

from jsonschema import validate

from core.accounts.access import COMMAND_LINE
from core.sources import limits
from core.sources.live import admin, tokens
from dashboard.server.routes import GUARDED_ROUTES, OPEN_ROUTES
from tests.support.browser import running_site
from tests.support.discourse import post, running_forum, signature
from tests.support.reading import bodies


def test_posting_messages(site):
    token = tokens.create_token(site.store, site.actors.admin, "posted")
    bearer = {"Authorization": f"Bearer {token}"}
    good = {"id": "posted-1", "community": "posted", "body": "Hello"}
    with site.client() as client, site.client("admin") as signed_in:
        for refused in (
            client.post("/api/messages", json=good),
            client.post("/api/messages", json=good, headers={"Authorization": "Bearer lk_x"}),
            signed_in.post("/api/messages", json=good),
        ):
            assert refused.status_code == 401
        assert "posted-1" not in bodies(site.store)

        reply = client.post("/api/messages", json=[{"id": "posted-2"}, good], headers=bearer)
        assert (reply.status_code, reply.json()["new"]) == (422, 1)
        assert [each["record"] for each in reply.json()["refused"]] == [1]
        reply = client.post("/api/messages", json=good, headers=bearer)
        assert (reply.status_code, reply.json()["unchanged"]) == (200, 1)
        report = {"message_id": "posted-1", "reason": "spam"}
        assert client.post("/api/reports", json=report).status_code == 401
        for sent, status in ((report, 200), ({"message_id": "posted-9"}, 404)):
            reply = client.post("/api/reports", json=sent, headers=bearer)
            assert reply.status_code == status and answered_as_described(client, reply)
        assert client.post("/api/messages", content="{", headers=bearer).status_code == 400
        huge = b" " * (limits.REQUEST_BYTES + 1)
        reply = client.post("/api/messages", content=huge, headers=bearer)
        assert (reply.status_code, "16 MB" in reply.json()["error"]) == (413, True)
    listed = tokens.list_tokens(site.store, site.actors.admin)[-1]
    tokens.revoke_token(site.store, site.actors.admin, listed.id)  # and with it, the banner
    assert len(listed.refusals) == 4
    assert token not in site.log.read_text()


def answered_as_described(client, reply):
    """The reply's JSON, once it and any request that was accepted fit the OpenAPI description."""
    api, request = client.get("/openapi.json").json(), reply.request
    operation = api["paths"][request.url.path][request.method.lower()]
    checked = [(reply.json(), operation["responses"][str(reply.status_code)])]
    if reply.is_success and request.content:
        checked.append((json.loads(request.content), operation["requestBody"]))
    for value, described in checked:
        schema = described["content"]["application/json"]["schema"]
        validate(value, schema | {"components": api["components"]})
    return reply.json()


def test_the_description_has_every_route(site):
    with site.client() as client:
        paths = client.get("/openapi.json").json()["paths"]
        assert "ok" in answered_as_described(client, client.get("/healthz"))
    assert set(paths) == {route.path_format for route in (*OPEN_ROUTES, *GUARDED_ROUTES)}
    for path, item in paths.items():
        assert [each["name"] for each in item["parameters"]] == re.findall(r"{(\w+)}", path)
        assert all(item[method]["summary"] for method in item.keys() - {"parameters"}), path
    assert paths["/queue"]["get"]["security"] == [{"session": []}]


def test_scoring_takes_its_own_token_and_keeps_nothing(site, models):
    def bearer(kind):
        token = tokens.create_token(site.store, site.actors.admin, "checked", kind)
        return {"Authorization": f"Bearer {token}"}

    def send(path, body, headers):
        reply = client.post(path, json=body, headers=headers)
        return reply.status_code, answered_as_described(client, reply)

    scoring, posting = bearer(tokens.TokenKind.SCORE), bearer(tokens.TokenKind.MESSAGES)
    post = {"id": 1, "author": "kit", "body": "Quillwort, I am going to kill myself tonight."}
    with site.client() as client, site.client("admin") as signed_in:
        assert send("/api/messages", {"id": "checked-1", "body": "Hi"}, posting)[0] == 200
        before = Path(site.store.engine.url.database + "-wal").read_bytes()
        assert send("/api/score", post, posting)[0] == send("/api/score", post, {})[0] == 401
        assert send("/api/messages", post, scoring)[0] == 401
        assert send("/api/score", post, scoring)[1]["triage"] == "crisis"
        reply = {"body": "Are you safe right now?", "earlier": [post]}
        assert send("/api/score", reply, scoring)[1]["helpfulness"] > 0
        _, batch = send("/api/score", {"messages": [post, ""]}, scoring)
        assert [each["triage"] for each in batch["scores"]] == ["crisis", "unread"]
        assert send("/api/score", {"words": post["body"]}, scoring)[0] == 400
        assert send("/api/score", ["x"] * 201, scoring)[0] == 413
        assert send("/api/score", {"body": " " * 2**21}, scoring)[0] == 413
        assert Path(site.store.engine.url.database + "-wal").read_bytes() == before
        assert signed_in.post("/api/score", json=post).status_code == 401
        for listed in tokens.list_tokens(site.store, site.actors.admin)[-2:]:
            tokens.revoke_token(site.store, site.actors.admin, listed.id)
        assert send("/api/score", post, scoring)[0] == 401
    assert "Quillwort" not in site.log.read_text()


def test_a_signed_webhook(sqlite_store, tmp_path):
    body = json.dumps({"post": post(1, "Low", topic_archetype="regular")}).encode()
    with (
        running_forum() as forum,
        running_site(sqlite_store, tmp_path, LIGHTKEEPER_SECRET_HOOK="right") as site,
        site.client() as client,
    ):
        config = {"kind": "discourse", "address": forum.url}
        config["webhook_secret_variable"] = "LIGHTKEEPER_SECRET_HOOK"
        admin.save_feed(sqlite_store, COMMAND_LINE, "our forum", config)
        for secret, status, held in (("wrong", 401, {}), ("right", 200, {"1": "Low"})):
            headers = {
                "X-Discourse-Event": "post_created",
                "X-Discourse-Event-Signature": signature(body, secret),
                "Content-Type": "application/x-www-form-urlencoded",  # yet the body is JSON
            }
            reply = client.post("/webhooks/discourse/our%20forum", content=body, headers=headers)
            assert (reply.status_code, bodies(sqlite_store)) == (status, held)

        forum.replies = [(502, {}, "")]
        for fields, status in (({"created_at": "never"}, 422), ({"category_id": 9}, 503)):
            body = json.dumps({"post": post(2, topic_archetype="regular", **fields)}).encode()
            headers["X-Discourse-Event-Signature"] = signature(body, "right")
            reply = client.post("/webhooks/discourse/our%20forum", content=body, headers=headers)
            assert reply.status_code == status
