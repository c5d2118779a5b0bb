"""A stand-in for a language model's server, on loopback, by OpenAI's chat-completions protocol."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CALM = {"triage": "green", "concerns": [], "harms": [], "marks": [], "sentence": ""}


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers = {}  # by words in the message: fields of the answer, or its whole text
        self.fault = None  # a function that is given the handler, and responds in its place
        self.meanwhile = lambda: None
        self.requests = []
        self.headers = None  # of the last
        self.closing = threading.Event()

    @property
    def variables(self):
        return {"READER_URL": self.url, "READER_MODEL": "stand-in"}

    @property
    def asked(self):
        """What it was given about each member's message, without the test question."""
        material = (json.loads(request["messages"][1]["content"]) for request in self.requests)
        return [each for each in material if "walk by the sea" not in each["message"]["text"]]

    @property
    def texts(self):
        return [each["message"]["text"] for each in self.asked]

    def content_for(self, request):
        text = json.loads(request["messages"][1]["content"])["message"]["text"]
        answer = next((self.answers[words] for words in self.answers if words in text), {})
        reply = request["response_format"]["json_schema"]["schema"]["properties"]["reply"]
        usual = CALM | {"reply": "generic" if "enum" in reply else None}
        return answer if isinstance(answer, str) else json.dumps(usual | answer)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers = self.headers
        self.server.meanwhile()
        with suppress(ConnectionError):
            if self.server.fault:
                return self.server.fault(self)
            if self.path != "/v1/chat/completions":
                return self.respond(404)
            message = {"role": "assistant", "content": self.server.content_for(request)}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            completion = {"object": "chat.completion", "choices": [choice]}
            return self.respond(200, json.dumps(completion).encode())

    def respond(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def running_stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
