"""A service with an identity provider, low limits, no worker, and no admin key given."""

import gzip
import json
import stat
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.service.cohorts import cohort, risk_job
from tests.service.problems import refusal

SIGNER, STRANGER = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        key = jwt.algorithms.ECAlgorithm.to_jwk(SIGNER.public_key(), as_dict=True)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"keys": [key | {"kid": "one"}]}).encode())


@pytest.fixture(scope="module")
def site(new_service, tmp_path_factory):
    provider = HTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    service = new_service(
        tmp_path_factory.mktemp("site"),
        workers=0,
        admin_key=None,
        oidc_issuer="https://login.example",
        oidc_audience="wardrank",
        oidc_jwks_url=f"http://127.0.0.1:{provider.server_port}/keys",
        oidc_roles_claim="realm.groups",
        oidc_roles=json.dumps({"nurses": "score", "analysts": "train"}),
        max_upload_bytes=100_000,
        max_request_bytes=1_000,
        max_rows=500,
        max_columns=20,
        max_queued_jobs=2,
    )
    with service:
        service.http = service.client((service.data_dir / "admin.key").read_text().strip())
        yield service
    provider.shutdown()


def token(key=SIGNER, algorithm="ES256", **changes):
    claims = {
        "iss": "https://login.example",
        "aud": "wardrank",
        "sub": "u17",
        "exp": time.time() + 600,
        "realm": {"groups": ["nurses", "analysts", "admin"]},
    }
    given = {name: value for name, value in (claims | changes).items() if value is not None}
    return jwt.encode(given, key, algorithm, headers={"kid": "one"})


def test_the_first_start_makes_a_key_that_only_the_owner_can_read(site):
    paths = [site.data_dir, *site.data_dir.rglob("*")]
    assert not [path for path in paths if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]
    assert json.loads(site.command("jobs", "--json").stdout)["next"] is None


def test_the_local_key_is_sent_to_no_other_host(site, monkeypatch):
    monkeypatch.setattr(site, "url", "http://wardrank.invalid")
    assert "WARDRANK_API_KEY" in site.command("jobs", check=False).stderr


def test_a_token_has_the_highest_of_its_mapped_roles(site):
    identity = site.client(token()).get("/v1/me").json()
    assert identity == {"name": "oidc:u17", "username": None, "role": "train", "models": None}
    refusal(site.client(token(realm={"groups": ["nurses"]})).get("/v1/jobs"), 403, "role_required")
    refusal(site.client(token(realm={"groups": ["admin"]})).get("/v1/me"), 403, "no_role")


@pytest.mark.parametrize(
    "flaw",
    [
        {"exp": 1},
        {"exp": None},
        {"sub": None},
        {"aud": "another"},
        {"iss": "https://other.example"},
        {"key": STRANGER},
        {"key": None, "algorithm": "none"},
        {"key": "a shared secret of thirty-two bytes", "algorithm": "HS256"},
    ],
    ids=["expired", "endless", "nobody", "audience", "issuer", "signer", "none", "hmac"],
)
def test_a_flawed_token_is_refused(site, flaw):
    refusal(site.client(token(**flaw)).get("/v1/me"), 401, "invalid_token")


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (b"a\n" + b"1" * 200_000, "100,000"),
        (gzip.compress(b"a\n" + b"1" * 50_000_000), "100,000"),
        (b"a\n" + b"1\n" * 501, "500"),
        (b",".join(b"c%d" % k for k in range(21)) + b"\n" + b"1," * 20 + b"1\n", "20"),
    ],
    ids=["bytes", "bomb", "rows", "columns"],
)
def test_an_upload_past_a_limit_is_refused(site, content, limit):
    assert limit in refusal(site.http.post("/v1/datasets", files={"file": content}), 413)


def test_a_body_past_the_limit_is_refused_whether_or_not_it_declares_its_length(site):
    assert "1,000" in refusal(site.http.post("/v1/models/m/rank", content=b"x" * 1001), 413)
    refusal(site.http.post("/v1/jobs", content=iter([b" " * 2**20] * 3)), 413)


def test_the_queue_has_a_limit(site):
    job = risk_job(site.upload(cohort(400)), "waiting")
    first, _ = site.submit(**job), site.submit(**job)
    refusal(site.http.post("/v1/jobs", json=job), 429, "queue_full")
    assert "wardrank_queue_depth 2.0" in site.http.get("/metrics").text
    site.call("POST", f"/v1/jobs/{first}/cancel")
    site.submit(**job)
