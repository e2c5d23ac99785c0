"""A real nginx with TLS on loopback, set up as docs/deployment.md shows."""

import contextlib
import re
import signal
import ssl
import subprocess

import httpx

from tests.service.live import ROOT
from tests.service.servers import Server, find_program, free_ports


class Nginx(Server):
    """Only the example's addresses and paths are changed. `screen` may read the `exports`."""

    crash = signal.SIGKILL

    def __init__(self, upstream, screen="127.0.0.1"):
        nginx, openssl = find_program("nginx"), find_program("openssl")
        super().__init__()
        (port,) = free_ports(1)
        self.url, self.exports = f"https://127.0.0.1:{port}", self.folder / "exports"
        self.exports.mkdir()
        certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        certify += " -subj /CN=wardrank -addext subjectAltName=IP:127.0.0.1"
        certify += " -keyout wardrank.key -out wardrank.pem"
        subprocess.run(
            [openssl, *certify.split()], cwd=self.folder, capture_output=True, check=True
        )
        self.trust = ssl.create_default_context(cafile=self.folder / "wardrank.pem")

        manual = (ROOT / "docs/deployment.md").read_text()
        (server,) = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
        ours = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/ssl/": f"{self.folder}/",
            "http://127.0.0.1:8000": upstream,
            "/srv/exports/": f"{self.exports}/",
            "192.0.2.10": screen,
        }
        for example, own in ours.items():
            assert example in server
            server = server.replace(example, own)
        assert server.count("listen ") == 1
        user = f"{self.folder.owner()} {self.folder.group()}"
        kinds = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
        scratch = "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            f"user {user}; daemon off; master_process off; pid nginx.pid; events {{}}\n"
            f"http {{ access_log off; {scratch}\n{server}}}\n"
        )
        self.command = [nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def get(self, path):
        return httpx.get(self.url + path, verify=self.trust, trust_env=False)

    def answers(self):
        with contextlib.suppress(httpx.TransportError):
            return self.get("/healthz").is_success
        return False
