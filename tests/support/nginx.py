"""A real nginx on loopback, with the configuration that the docs ship."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.commands import free_port
from tests.support.scoring import wait_until

SHIPPED = Path(__file__).parents[2] / "docs" / "deploy" / "nginx.conf"

# It logs all that Debian's own does. With a level, a temporary file leaves its folder behind.
_MAIN = """
daemon off;
pid nginx.pid;
error_log main-error.log;
events {}
http {
    access_log main-access.log;
    gzip on;
    client_body_temp_path temporary/body 1;
    proxy_temp_path temporary/proxy 1;
    fastcgi_temp_path temporary/fastcgi;
    scgi_temp_path temporary/scgi;
    uwsgi_temp_path temporary/uwsgi;
    include lightkeeper.conf;
}
"""


@dataclass
class Nginx:
    folder: Path
    plain_url: str

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))

    def temporary_files(self):
        return list(self.folder.glob("temporary/*/*"))


@contextmanager
def running_nginx(port, upstream_port):
    """It serves https://localhost:PORT. Only the file's names, paths and ports are changed."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        raise RuntimeError("The tests need nginx. `make test` installs it on Debian.")
    # Not under pytest's folder, which the workers of a root's nginx could not reach.
    with tempfile.TemporaryDirectory(prefix="lightkeeper-nginx-", dir="/tmp") as name:
        folder, plain_port = Path(name), free_port()
        folder.chmod(0o711)
        (folder / "temporary").mkdir()
        write_certificate(folder / "keeper.pem")
        ours = {
            "listen 443 ssl;": f"listen 127.0.0.1:{port} ssl;",
            "listen 80;": f"listen 127.0.0.1:{plain_port};",
            "listen [::]:443 ssl;": "",
            "listen [::]:80;": "",
            "keeper.example.org": "localhost",
            "/etc/ssl/keeper/fullchain.pem": "keeper.pem",
            "/etc/ssl/keeper/key.pem": "keeper.pem",
            "/var/log/nginx/": "",
            "127.0.0.1:8501": f"127.0.0.1:{upstream_port}",
        }
        configuration = SHIPPED.read_text()
        for theirs in ours:
            assert theirs in configuration
            configuration = configuration.replace(theirs, ours[theirs])
        (folder / "lightkeeper.conf").write_text(configuration)
        (folder / "nginx.conf").write_text(_MAIN)
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                wait_until(lambda: nginx.poll() is not None or _listens(plain_port))
                assert nginx.returncode is None
                yield Nginx(folder, f"http://localhost:{plain_port}")
            finally:
                nginx.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_certificate(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=localhost"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    pem = serialization.Encoding.PEM
    path.write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
