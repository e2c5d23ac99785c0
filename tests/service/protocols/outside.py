"""Other people's programs, and a web server on loopback that stands in for a hospital's."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from tests.service.live import ROOT
from tests.service.servers import find_program, go_without

VALIDATORS = ROOT / ".tools/validators"


def run_script(script, question):
    """Run a script, by its name in `scripts` or its whole path. It reads JSON and writes JSON."""
    if not (VALIDATORS / "installed").exists():
        go_without("the set of validators", ".ci/install-validators")
    runner = VALIDATORS / "python/bin/python" if script.endswith(".py") else find_program("node")
    done = subprocess.run(
        [runner, Path(__file__).parent / "scripts" / script],
        input=json.dumps(question),
        env=os.environ | {"NODE_PATH": str(VALIDATORS / "node_modules")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout)


class MockServer:
    """`pages` holds, by path, JSON to answer with, or a status and headers, or seconds to stall.

    Or it holds a function, which makes one of those from the query.
    """

    def __init__(self):
        self.pages, self.requests = {}, []
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                mock.requests.append((self.path, self.headers.get("Authorization")))
                path, _, query = self.path.partition("?")
                page = mock.pages.get(path, (404, {}))
                if set(query) & set('"<>[\\]^`{|}'):  # as Tomcat does
                    page = (400, {})
                elif callable(page):
                    page = page(dict(parse_qsl(query)))
                if isinstance(page, float):
                    time.sleep(page)
                    return
                status, headers = page if isinstance(page, tuple) else (200, {})
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(page).encode())

            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.do_GET()

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

            def handle_error(self, *_):
                if not isinstance(sys.exception(), ConnectionError):  # The client gave up.
                    super().handle_error(*_)

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
