"""Where the dashboard listens, and the address that links to it carry."""

import http.client
import socket
from contextlib import closing
from dataclasses import dataclass

from core.errors import InvalidInputError
from core.store import Store
from core.stored_settings import StoredSettings

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True, slots=True)
class ListenAddress:
    host: str
    port: int
    configured_url: str | None = None  # LIGHTKEEPER_PUBLIC_URL

    @property
    def public_url(self) -> str:
        """For links."""
        host = self._reachable_host
        return self.configured_url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    def check_free(self) -> None:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            socket.create_server((self.host, self.port), family=family).close()
        except OSError as error:
            cause = (error.strerror or "").partition(" (")[0]
            raise InvalidInputError(
                f"Cannot listen on {self.host}, port {self.port}: {cause}. "
                "Choose another with --port or --host."
            ) from None

    def answers(self) -> bool:
        """Whether the dashboard gives any answer at all."""
        connection = http.client.HTTPConnection(self._reachable_host, self.port, timeout=5)
        with closing(connection):
            try:
                connection.request("GET", "/healthz")
                connection.getresponse().read()
            except (OSError, http.client.HTTPException):
                return False
        return True

    @property
    def _reachable_host(self) -> str:
        return _LOOPBACK_FOR.get(self.host, self.host)


class Listening(StoredSettings):
    """Where `serve` last listened, for the doctor, which cannot see its options."""

    key = "listening"

    host: str | None = None
    public_url: str = ""


def note_listening(store: Store, address: ListenAddress) -> None:
    now = Listening(host=address.host, public_url=address.public_url)
    with store.read() as session:
        if Listening.load(session) == now:
            return
    with store.write() as session:
        now.save(session)
