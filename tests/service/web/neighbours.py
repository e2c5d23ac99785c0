"""A site's own web server on loopback: a folder at /exports/, and Wardrank behind the rest."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Neighbour(ThreadingHTTPServer):
    def __init__(self, folder, upstream=None):
        (folder / "exports").mkdir()
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream = upstream  # None is a service that has stopped
        self.cookie = None  # the last that a browser sent with a request for an export

    def __enter__(self):
        self.client = httpx.Client(trust_env=False, timeout=120)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.client.close()


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/exports/"):
            self.server.cookie = self.headers["Cookie"]
            super().do_GET()
        else:
            self.do_POST()

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.upstream is None:
            self.send_error(502)
            return
        url = self.server.upstream + self.path
        request = httpx.Request(self.command, url, headers=self.headers.items(), content=content)
        reply = self.server.client.send(request)
        self.send_response_only(reply.status_code)
        for name, value in reply.headers.multi_items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.content)

    def log_message(self, *_):
        pass
