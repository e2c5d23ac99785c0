"""Real PostgreSQL, PgBouncer and SeaweedFS on loopback, which a test may stop and start again."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import httpx
import obstore
import psycopg
import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.service.live import ROOT, clean_environment, unique, until

# `session` or `transaction` puts PgBouncer before every test's PostgreSQL.
POOL_MODE = os.environ.get("POOL_MODE")


def go_without(what, installer):
    """Skip the test, or in CI fail it."""
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    give_up(f"{what} is not installed; {installer} installs it")


def find_program(name):
    """The path of an outside program. Ask for it before doing what a skip would leave half done."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [ROOT / ".tools/programs/bin", ROOT / ".tools/bin", *os.get_exec_path(), *debians]
    folders += [ROOT / ".tools/nginx/sbin", "/usr/sbin", ROOT / ".tools/r/bin"]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if path is None:
        go_without(name, ".ci/install-programs")
    return path


def free_ports(count):
    """Below the range that clients draw from, so that none is taken while its server is down."""
    ports = set()
    while len(ports) < count:
        port = 10_000 + secrets.randbelow(20_000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


class Server:
    def __init__(self):
        # Not pytest's folder, which only its owner may enter, and whose name is long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="wardrank-test-", dir="/tmp"))
        self.log = self.folder / "server.log"
        self.secret = secrets.token_hex(16)
        self.account = {}

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env=clean_environment(),
                stdout=log,
                stderr=log,
                **self.account,
            )
        until(lambda: self.process.poll() is not None or self.answers(), pause=0.1)
        assert self.process.poll() is None, self.log.read_text()[-3000:]

    def stop(self):
        """As in a crash: nothing is saved and no client is told."""
        self.process.send_signal(self.crash)
        self.process.wait()

    @contextlib.contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


class SpeaksPostgres(Server):
    def url(self, database):
        return f"postgresql://wardrank:{self.secret}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True
        return False


class Postgres(SpeaksPostgres):
    """With a `pool_mode`, its databases are reached through PgBouncer."""

    crash = signal.SIGQUIT

    def __init__(self, pool_mode=POOL_MODE):
        initdb = Path(find_program("initdb")).resolve()
        if pool_mode:
            find_program("pgbouncer")
        super().__init__()
        self.pool_mode, self.pooler = pool_mode, None
        (self.port,) = free_ports(1)
        password = self.folder / "password"
        password.write_text(self.secret)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.account = {"user": "nobody"}
            for path in (self.folder, password):
                shutil.chown(path, "nobody")
        options = ["--username=wardrank", f"--pwfile={password}", "--auth=scram-sha-256"]
        subprocess.run(
            [initdb, "--no-sync", "--encoding=UTF8", "--no-locale", *options, "data"],
            cwd=self.folder,
            capture_output=True,
            check=True,
            **self.account,
        )
        self.command = [
            initdb.with_name("postgres"),
            *["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""],
            # Only a power cut, which no test makes, needs the disk to be in step.
            "--fsync=off",
        ]

    def __enter__(self):
        super().__enter__()
        with contextlib.ExitStack() as stack:
            stack.push(self)
            if self.pool_mode:
                self.pooler = PgBouncer(self, self.pool_mode).__enter__()
            stack.pop_all()
        return self

    def __exit__(self, *_):
        if self.pooler:
            self.pooler.__exit__()
        super().__exit__()

    def new_database(self, direct=False):
        name = unique("test")
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return {"WARDRANK_DATABASE_URL": (self if direct else self.pooler or self).url(name)}


class PgBouncer(SpeaksPostgres):
    crash = signal.SIGKILL

    def __init__(self, postgres, mode):
        pgbouncer = find_program("pgbouncer")
        super().__init__()
        (self.port,), self.secret, self.account = free_ports(1), postgres.secret, postgres.account
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": "users",
            "pool_mode": mode,
            "default_pool_size": 80 if mode == "session" else 5,
            "server_idle_timeout": 5,  # Each test's database has a pool of its own.
            # As docs/deployment.md advises.
            "query_wait_timeout": 5,
            "server_login_retry": 1,
            # Whatever a client leaves in a session is lost at once, and not only now and then.
            "server_reset_query_always": 1,
        }
        lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        (self.folder / "users").write_text(f'"wardrank" "{self.secret}"\n')
        if self.account:
            for path in (self.folder, *self.folder.iterdir()):
                shutil.chown(path, self.account["user"])
        self.command = [pgbouncer, "pgbouncer.ini"]


class Seaweed(Server):
    crash = signal.SIGKILL
    bucket = "wardrank"

    def __init__(self):
        weed = find_program("weed")
        super().__init__()
        parts = ("master", "volume", "filer", "s3")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        credentials = [{"accessKey": "wardrank", "secretKey": self.secret}]
        identity = {"name": "wardrank", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.command = [
            *[weed, "server", "-s3", "-s3.config=s3.json", f"-dir={self.folder}"],
            *["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"],
            *[f"-{name}={port}" for name, port in self.ports.items()],
            *[f"-{part}.localSocket={self.folder}/{part}.sock" for part in ("filer", "s3")],
            *["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256", "-volume.max=32"],
            *["-volume.minFreeSpace=100MiB", "-master.raftHashicorp"],
            "-master.electionTimeout=500ms",
        ]

    def answers(self):
        store = S3Store(
            self.bucket,
            endpoint=self.endpoint,
            access_key_id="wardrank",
            secret_access_key=self.secret,
            client_options={"allow_http": True, "timeout": "1s"},
            retry_config={"max_retries": 0},
        )
        with contextlib.suppress(httpx.TransportError, BaseError, FileNotFoundError):
            # A bucket is a folder of the filer's.
            filer = f"http://127.0.0.1:{self.ports['filer.port']}"
            httpx.post(f"{filer}/buckets/{self.bucket}/", trust_env=False)
            obstore.put(store, key := unique("probe"), b"probe")
            return bytes(obstore.get(store, key).bytes()) == b"probe"
        return False

    def stop(self):
        super().stop()
        for name, port in self.ports.items():  # It has no option for the place of these.
            Path(f"/tmp/seaweedfs-{name.split('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def new_store(self):
        return {
            "WARDRANK_BLOB_URL": f"s3://{self.bucket}/{unique('test')}",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "wardrank",
            "AWS_SECRET_ACCESS_KEY": self.secret,
        }
