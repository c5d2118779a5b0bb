"""The `lightkeeper` command. It parses, calls and prints.

To keep `--help` quick, a command's module imports the rest of the product inside its functions.
"""

import sys

from core.errors import LightkeeperError


def main() -> None:
    from core.cli.app import app

    try:
        app(prog_name="lightkeeper")
    except LightkeeperError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        from core.logs import describe

        sys.exit(f"{describe(error)}\nThis is a fault in Lightkeeper. Its message is withheld.")
