import json

from core.accounts.access import COMMAND_LINE
from core.sources import limits
from core.sources.live import admin, tokens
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
        assert client.post("/api/messages", content="{", headers=bearer).status_code == 400
        huge = b" " * (limits.REQUEST_BYTES + 1)
        reply = client.post("/api/messages", content=huge, headers=bearer)
        assert (reply.status_code, "16 MB" in reply.json()["error"]) == (413, True)
    listed = tokens.list_tokens(site.store, site.actors.admin)[-1]
    tokens.revoke_token(site.store, site.actors.admin, listed.id)  # and with it, the banner
    assert len(listed.refusals) == 3
    assert token not in site.log.read_text()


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
