"""A loopback proxy before a service, which notes what is sent and can spoil an exchange."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOST = "the service acts, and its reply is lost"


class Relay(ThreadingHTTPServer):
    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = service.client()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts = []  # each as its path and body
        self.faults = []  # for the next POSTs: LOST, a function, or a status, code and Retry-After

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.upstream.close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        relay, fault = self.server, None
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.command == "POST":
            relay.posts.append((self.path, body))
            fault = relay.faults.pop(0) if relay.faults else None
        if isinstance(fault, tuple):
            status, code, seconds = fault
            problem = json.dumps({"code": code, "detail": "Not now."}).encode()
            self._answer(status, "application/problem+json", problem, seconds)
            return
        reply = relay.upstream.request(
            self.command, self.path, content=body, headers=dict(self.headers)
        )
        if callable(fault):
            fault()
        if fault != LOST:
            self._answer(reply.status_code, reply.headers.get("content-type", ""), reply.content)

    do_POST = do_PUT = do_DELETE = do_GET

    def _answer(self, status, media_type, body, retry_after=0):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", len(body))
        self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
