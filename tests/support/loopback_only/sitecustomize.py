"""On a process's PYTHONPATH, this stops and reports any try at reaching another host."""

import sys


def _refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in (None, "127.0.0.1", "::1", "localhost"):
        print(f"OUTSIDE REQUEST to {host}", file=sys.stderr, flush=True)
        raise OSError("Tests may reach loopback only.")


sys.addaudithook(_refuse_other_hosts)
