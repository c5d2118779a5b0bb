"""The addresses under which this server agrees to be reached."""

import socket
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit


@dataclass(frozen=True)
class TrustedOrigins:
    host: str  # what the server listens on
    public_url: str | None  # what people type, when a proxy stands in front

    @property
    def public_origin(self) -> str | None:
        """The public address as a browser writes it in an Origin header."""
        if self.public_url is None:
            return None
        url = urlsplit(self.public_url.lower())
        default_port = ":443" if url.scheme == "https" else ":80"
        return f"{url.scheme}://{url.netloc.removesuffix(default_port)}"

    def accepts_host(self, header: str) -> bool:
        """Refuse a stranger's name that has been pointed here (DNS rebinding)."""
        try:
            name = urlsplit(f"//{header}").hostname
        except ValueError:
            return False
        known = {"localhost", self.host.lower(), socket.gethostname().lower()}
        if self.public_url:
            known.add(urlsplit(self.public_url).hostname or "")
        return name is not None and (name in known or _is_ip_address(name))

    def accepts_origin(self, origin: str | None, host: str) -> bool:
        """Refuse a request that another site's page made. Browsers always name that site."""
        return origin is None or origin in (self.public_origin, f"http://{host}", f"https://{host}")


def _is_ip_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
