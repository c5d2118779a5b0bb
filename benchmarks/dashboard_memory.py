"""Whether the dashboard's memory stays flat with Streamlit's collection after each run turned off.

    python benchmarks/dashboard_memory.py [--runs N] [--port P]

It draws the demo forum's pages in turn over the WebSocket, as a browser would ask for them, and
prints the server's resident memory ten times along the way.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from core.accounts.links import demo_link, enter_demo
from core.demo.forum import fill
from core.scoring.active import current_models
from core.scoring.pending import score_pending
from core.serving.address import Address
from core.store import Store

PAGES = ("queue", "browse", "queue", "overview", "queue", "handover")


def draw(socket: ClientConnection, page: str) -> None:
    request = BackMsg()
    request.rerun_script.page_name = page
    socket.send(request.SerializeToString())
    while True:
        reply = ForwardMsg.FromString(bytes(socket.recv(timeout=60, decode=False)))
        if "Something went wrong" in reply.delta.new_element.html.body:
            sys.exit(f"The {page} page failed.")
        finished = reply.WhichOneof("type") == "script_finished"
        if finished and reply.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            return


def measure(pid: int, port: int, token: str, runs: int) -> None:
    cookie = {"Cookie": f"lightkeeper_demo_session={token}"}
    address = f"ws://127.0.0.1:{port}/_stcore/stream"
    with connect(address, additional_headers=cookie, proxy=None, max_size=None) as socket:
        for run, page in zip(range(1, runs + 1), cycle(PAGES)):
            draw(socket, page)
            if run % max(runs // 10, 1) == 0:
                kilobytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))
                print(f"{run:>7,} pages: {kilobytes / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--port", type=int, default=8599)
    arguments = parser.parse_args()
    address = Address("127.0.0.1", arguments.port)
    address.check_free()
    with tempfile.TemporaryDirectory() as folder, Store.open(f"sqlite:///{folder}/d.db") as store:
        fill(store)
        score_pending(store, current_models(store))
        token = enter_demo(store, demo_link(store, "").partition("token=")[2])
        command = [sys.executable, "-P", "-m", "dashboard", "--port", str(address.port)]
        with subprocess.Popen(command, env={**os.environ, "LIGHTKEEPER_DB": store.url}) as server:
            try:
                while server.poll() is None and not address.answers():
                    time.sleep(0.2)
                measure(server.pid, address.port, token, arguments.runs)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
