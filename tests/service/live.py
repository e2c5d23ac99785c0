"""A real `wardrank` process on loopback, and a client of it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx
import psutil

from tests.service.commands import run_command

ADMIN_KEY = "admin-key-of-the-tests"
COMMAND = [sys.executable, "-P", "-m", "service.cli.main"]
ROOT = Path(__file__).parents[2]


def until(condition, seconds=60, pause=0.05):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)
    return value


def clean_environment():
    return {k: v for k, v in os.environ.items() if not k.startswith(("WARDRANK_", "AWS_"))}


class Service:
    """Keyword arguments are settings; `environment` holds other variables, such as a cluster's."""

    def __init__(self, folder, workers=1, command="serve", environment=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.log = self.folder / "service.log"
        self.arguments = [command, f"--workers={workers}", *["--port=0"] * (command == "serve")]
        settings = {"data_dir": self.data_dir, "admin_key": ADMIN_KEY} | settings
        settings.setdefault("idle_process_seconds", 3600)  # A child takes seconds to start again.
        self.environment = (
            clean_environment()
            | (environment or {})
            | {f"WARDRANK_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
        )
        self.launcher = []  # a program that sets something up and then runs the service
        self.apart = {"start_new_session": True}  # which on Linux also has its own share of CPU
        self.process = None
        self.url = ""

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log.open("a") as log:
            greetings = self._greetings()
            self.process = subprocess.Popen(
                self.launcher + COMMAND + self.arguments,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                **self.apart,
            )
        if self.arguments[0] == "serve":
            greeting = self.process.stdout.readline()
            assert "listening" in greeting, self.log.read_text()
            self.url = greeting.split()[-1]
            self.http = self.client(ADMIN_KEY)
        else:
            until(lambda: self.process.poll() is not None or self._greetings() > greetings)
            assert self.process.poll() is None, self.log.read_text()
        return self

    def _greetings(self):
        return self.log.read_text().count("waiting for jobs")

    def stop(self, how=signal.SIGTERM):
        """Stop it in good order, and return its exit status."""
        family = self.processes()
        self.process.send_signal(how)
        try:
            self.process.communicate(timeout=40)
        except subprocess.TimeoutExpired:
            self._kill(family)
            raise
        return self.process.returncode

    def kill(self):
        """`kill -9` of it and of all that it started."""
        self._kill(self.processes())

    def processes(self, program=""):
        """Its living processes; or those that run a `program`, such as `host job`."""
        found = []
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.process.poll() is None:
                root = psutil.Process(self.process.pid)
                for process in [root, *root.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        if (line := " ".join(process.cmdline())) and program in line:
                            found.append(process)
        return found

    def _kill(self, family):
        # Frozen first, so that none sees another die and tidies up.
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.send_signal(number)
        self.process.communicate()

    def events(self):
        """The lines of its log, without the sentence of any start that failed."""
        return [json.loads(line) for line in self.log.read_text().splitlines() if line[:1] == "{"]

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def call(self, method, path, **request):
        reply = self.http.request(method, path, **request)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text[:1000]}"
        return reply.json() if reply.content else None

    def command(self, *arguments, check=True, cwd=None, typed=""):
        """Run `wardrank ...` as a user of this service would."""
        environment = self.environment | {"WARDRANK_URL": self.url}
        done = run_command(list(map(str, arguments)), environment, cwd or self.folder, typed)
        assert not check or done.returncode == 0, done.stderr
        return done

    def upload(self, table, **options):
        """A data set's id, from a data frame or a file's bytes."""
        content = table if isinstance(table, bytes) else table.write_csv().encode()
        return self.call("POST", "/v1/datasets", files={"file": ("t.csv", content)}, data=options)[
            "id"
        ]

    def key(self, role, **fields):
        request = {"name": unique("key"), "role": role} | fields
        return self.call("POST", "/v1/keys", json=request)["key"]

    def submit(self, **request):
        return self.call("POST", "/v1/jobs", json=request)["id"]

    def job(self, id):
        return self.call("GET", f"/v1/jobs/{id}")

    def wait(self, id, seconds=240):
        until(lambda: self.job(id)["state"] not in ("queued", "running"), seconds, pause=0.1)
        return self.job(id)

    def run(self, **request):
        """Submit a job, and return it once it has succeeded."""
        job = self.wait(self.submit(**request))
        assert job["state"] == "succeeded", f"{job['error']}\n{self.log.read_text()[-3000:]}"
        return job

    def train(self, **request):
        """The reference of the model that a job made."""
        return "{name}@{version}".format(**self.run(**request)["model"])

    def rank(self, model, cases, **query):
        path = f"/v1/models/{model}/rank"
        return self.call("POST", path, json={"cases": cases}, params=query)["cases"]


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"
