"""A local server that answers as Discourse's API is documented to."""

import hashlib
import hmac
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from core import clock

JSON = {"Content-Type": "application/json"}
NOT_FOUND = (404, JSON, json.dumps({"errors": ["Not found"], "error_type": "not_found"}))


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


class Forum:
    def __init__(self):
        self.url = ""
        self.posts = {}
        self.replies = []  # (status, headers, body), served ahead of any real answer
        self.requests = []
        self.windowed = False  # as old versions page: by fifty ids, not fifty posts
        self.listed_from = 0

    def add(self, *posts):
        self.posts.update({each["id"]: each for each in posts})

    def answer(self, path, query):
        if self.replies:
            return self.replies.pop(0)
        name = path.removesuffix(".json").rpartition("/")[2]
        if path == "/categories.json":
            found = {"category_list": {"categories": [{"id": 4, "slug": "low-days"}]}}
        elif path == "/posts.json":
            before = int(query.get("before", max(self.posts, default=0) + 1))
            lowest = before - 50 if self.windowed else self.listed_from
            ids = sorted((id_ for id_ in self.posts if lowest <= id_ < before), reverse=True)
            found = {"latest_posts": [self.posts[id_] for id_ in ids[:50]]}
        elif path.startswith("/posts/") and int(name) in self.posts:
            found = _without_title(self.posts[int(name)])
        elif path.startswith("/t/"):
            posts = [each for each in self.posts.values() if each["topic_id"] == int(name)]
            stream = {"posts": [_without_title(each) for each in posts[:20]]}
            found = {"title": "A topic", "archetype": "regular", "post_stream": stream}
        else:
            return NOT_FOUND
        return 200, JSON, json.dumps(found)


def _without_title(each):
    return {key: value for key, value in each.items() if key != "topic_title"}


@contextmanager
def running_forum():
    forum = Forum()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            forum.requests.append((self.path, self.headers))
            status, headers, body = forum.answer(address.path, dict(parse_qsl(address.query)))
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
        yield forum
        server.shutdown()
