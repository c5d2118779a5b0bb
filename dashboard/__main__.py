"""The dashboard's process, as `lightkeeper serve` starts it."""

import argparse
import gc
import sys

from core.errors import LightkeeperError
from core.service.processes import end_with_parent

parser = argparse.ArgumentParser(prog="python -m dashboard", description=__doc__)
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=8501)
parser.add_argument("--supervised", action="store_true", help="end when standard input closes")
arguments = parser.parse_args()
if arguments.supervised:
    end_with_parent()

# What the imports make is there to stay. Searching it for garbage slows the start, and later pages.
gc.disable()
from dashboard.server.app import serve  # noqa: E402

gc.freeze()
gc.enable()

try:
    serve(arguments.host, arguments.port)
except LightkeeperError as error:
    sys.exit(f"Error: {error}")
