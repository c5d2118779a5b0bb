"""A local server that answers as Discourse's API is documented to."""

import hashlib
import hmac
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from core import clock

JSON = {"Content-Type": "application/json"}
NOT_FOUND = (404, JSON, json.dumps({"errors": ["Not found"], "error_type": "not_found"}))
FORBIDDEN = (403, JSON, json.dumps({"errors": ["No"], "error_type": "invalid_access"}))
PENDING, APPROVED, REJECTED = 0, 1, 2


def post(post_id, text="Hello", *, topic=None, number=1, at=None, **fields):
    time = (at or clock.now()).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {
        "id": post_id,
        "topic_id": topic or post_id,
        "post_number": number,
        "reply_to_post_number": None,
        "post_type": 1,
        "username": f"member{post_id}",
        "created_at": time,
        "updated_at": time,
        "cooked": f"<p>{text}</p>",
        "topic_title": "A topic",
        "category_id": 4,
        **fields,
    }


def signature(body, secret):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def held(reviewable_id, text, *, writer=900, status=PENDING, title="Held", **fields):
    """A post that awaits approval, as a webhook has it: with no name for its writer."""
    return {
        "id": reviewable_id,
        "type": "ReviewableQueuedPost",
        "status": status,
        "category_id": 4,
        "created_at": post(0)["created_at"],
        "created_by_id": -1,
        "target_created_by_id": writer,
        "payload": {"raw": text, **({} if "topic_id" in fields else {"title": title})},
        **fields,
    }


def flag(post_id, **fields):
    return {
        "id": 500 + post_id,
        "type": "ReviewableFlaggedPost",
        "status": PENDING,
        "post_id": post_id,
        "topic_id": 1,
        "category_id": 4,
        "target_url": "https://forum.example.org/t/a-topic/1/3",
        "target_created_by_id": 8,
        **fields,
    }


class Forum:
    """Any API key is a member's. The username "mod" makes it a moderator's."""

    def __init__(self):
        self.url = ""
        self.posts = {}
        self.reviewables = {}
        self.flags = []  # the reviewables' scores
        self.categories = {4: ("low-days", None), 5: ("members", "member"), 6: ("staff", "mod")}
        self.muted = set()  # categories that the list leaves out
        self.unlisted = set()  # topics
        self.replies = []  # (status, headers, body), served ahead of any real answer
        self.requests = []
        self.windowed = False  # as old versions page: by fifty ids, not fifty posts
        self.listed_from = 0
        self.awake = threading.Event()  # cleared, it hangs
        self.awake.set()

    def add(self, *posts):
        self.posts.update({each["id"]: each for each in posts})

    def change(self, post_id, **fields):
        self.posts[post_id] = self.posts[post_id] | fields

    def review(self, *reviewables):
        self.reviewables.update({each["id"]: each for each in reviewables})

    def flag(self, post_id, type_id, by=77):
        """Returns the post's reviewable, which all its flags share."""
        self.flags.append(
            {"id": len(self.flags), "score_type_id": type_id, "user_id": by, "status": PENDING}
        )
        earlier = self.reviewables.get(flag(post_id)["id"], {}).get("reviewable_score_ids", [])
        self.review(
            reviewable := flag(post_id, reviewable_score_ids=[*earlier, len(self.flags) - 1])
        )
        return reviewable

    def _beside(self, reviewables):
        return {"users": _writers(reviewables), "reviewable_scores": self.flags}

    def answer(self, path, query, username):
        self.awake.wait()
        if self.replies:
            return self.replies.pop(0)
        rights = {None, username and "member", username}
        match path.removesuffix(".json").split("/")[1:]:
            case ["categories"]:
                listed = (
                    self._category(id_, rights) for id_ in self.categories.keys() - self.muted
                )
                found = {"category_list": {"categories": list(filter(None, listed))}}
            case ["c", id_, "show"] if category := self._category(int(id_), rights):
                found = {"category": category}
            case ["posts"]:
                found = {"latest_posts": self._latest(query, rights)}
            case ["posts", id_] if int(id_) in self.posts:
                found = self._shown(self.posts[int(id_)], rights)
            case ["t", id_]:
                found = self._topic(int(id_), rights)
            case ["review", *_] if "mod" not in rights:
                found = FORBIDDEN
            case ["review"]:
                pending = [each for each in self.reviewables.values() if each["status"] == PENDING]
                page = pending[::-1][int(query.get("offset", 0)) :][:10]
                meta = {"total_rows_reviewables": len(pending)}
                found = {"reviewables": page, "meta": meta, **self._beside(page)}
            case ["review", id_] if one := self.reviewables.get(int(id_)):
                found = {"reviewable": one, **self._beside([one])}
            case _:
                found = NOT_FOUND
        return found if isinstance(found, tuple) else (200, JSON, json.dumps(found))

    def _category(self, id_, rights):
        slug, right = self.categories.get(id_, ("", "nobody"))
        return (
            {"id": id_, "slug": slug, "read_restricted": bool(right)} if right in rights else None
        )

    def _latest(self, query, rights):
        before = int(query.get("before", max(self.posts, default=0) + 1))
        lowest = before - 50 if self.windowed else self.listed_from
        listed = (
            each
            for id_, each in sorted(self.posts.items(), reverse=True)
            if lowest <= id_ < before
            and not (each.get("hidden") or self._is_deleted(each))
            and each["topic_id"] not in self.unlisted
            and self._category(each["category_id"], rights)
        )
        return list(islice(listed, 50))

    def _is_deleted(self, each):
        opener = self.posts.get(each["topic_id"], {})  # as `post` numbers topics
        return each.get("deleted_at") or opener.get("deleted_at")

    def _shown(self, each, rights):
        if self._is_deleted(each) and "mod" not in rights:
            return NOT_FOUND
        if not self._category(each["category_id"], rights):
            return FORBIDDEN
        if each.get("hidden") and "mod" not in rights:
            each = each | {"cooked": "<p>Hidden</p>", "cooked_hidden": True, "raw": None}
        return {key: each[key] for key in each.keys() - {"topic_title", "category_id"}}

    def _topic(self, topic_id, rights):
        posts = [each for each in self.posts.values() if each["topic_id"] == topic_id]
        shown = [one for each in posts if isinstance(one := self._shown(each, rights), dict)]
        if not shown:
            return NOT_FOUND
        return {
            "title": posts[0]["topic_title"],
            "archetype": "regular",
            "category_id": posts[0]["category_id"],
            "deleted_at": self.posts.get(topic_id, {}).get("deleted_at"),
            "post_stream": {"posts": shown[:20]},
        }


def _writers(reviewables):
    ids = {each["target_created_by_id"] for each in reviewables}
    return [{"id": id_, "username": f"user{id_}"} for id_ in ids]


@contextmanager
def running_forum():
    forum = Forum()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            forum.requests.append((self.path, self.headers))
            query, username = dict(parse_qsl(address.query)), self.headers["Api-Username"]
            status, headers, body = forum.answer(address.path, query, username)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        forum.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield forum
        finally:
            forum.awake.set()
            server.shutdown()
