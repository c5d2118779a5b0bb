"""A webhook on loopback that keeps the alerts that it is sent."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status = 200
        self.received = []  # the JSON of each request that it accepted
        self.tried = 0
        self.delay = 0  # seconds between taking a message and saying so
        self.arrival = threading.Event()
        self.awake = threading.Event()  # cleared, it hangs
        self.awake.set()
        self.url = f"json://127.0.0.1:{self.server_port}/hook/s3cret-token"

    @property
    def messages(self):
        return [payload["message"] for payload in self.received]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.tried += 1
        self.server.awake.wait(10)
        if self.server.status == 200:
            self.server.received.append(payload)
            self.server.arrival.set()
        time.sleep(self.server.delay)
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def running_receiver():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.awake.set()
            receiver.shutdown()
