"""`lightkeeper serve` and `lightkeeper demo`."""

import os
import sys
from typing import Annotated

import typer

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]

LOOPBACK = "127.0.0.1"
PORT = 8501


def serve(host: Host = LOOPBACK, port: Port = PORT) -> None:
    """Run the dashboard and its workers."""
    from core.accounts.links import setup_link
    from core.logs import configure_logging
    from core.service.address import ListenAddress, note_listening
    from core.service.supervisor import supervise
    from core.settings import Environment
    from core.store import Store

    def announce() -> None:
        typer.echo(f"Lightkeeper is running at {address.public_url}. Ctrl+C stops it.")
        if link := setup_link(store, address.public_url):
            typer.echo(f"Create the first admin with this link, which works once:\n\n  {link}\n")

    configure_logging()
    environment = Environment()
    address = ListenAddress(host, port, environment.public_url)
    address.check_free()
    with Store.open(environment=environment) as store:
        note_listening(store, address)
        supervise(store, address, announce)


def demo(
    host: Host = LOOPBACK,
    port: Port = PORT,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
) -> None:
    """Serve a fictional forum from a store of its own."""
    import threading
    import webbrowser

    from core.accounts.links import demo_link
    from core.cli.scoring import score_with_progress
    from core.logs import configure_logging
    from core.service.address import ListenAddress
    from core.service.demo import code_earlier, demo_store, queue_analyses, work_earlier_shifts
    from core.service.supervisor import supervise

    def announce() -> None:
        link = demo_link(store, address.public_url)
        typer.echo(f"The demo is running. Ctrl+C stops it. This link signs you in:\n\n  {link}\n")
        if browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    configure_logging()
    address = ListenAddress(host, port)
    address.check_free()
    with demo_store() as store:
        typer.echo("Scoring the fictional forum.")
        score_with_progress(store)
        work_earlier_shifts(store)
        queue_analyses(store)
        code_earlier(store)
        supervise(store, address, announce)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform != "linux" or bool(os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY"))
