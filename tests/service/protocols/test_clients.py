"""Record systems that sign their own tokens, on a service that is set up for one."""

import json
import time
import uuid

import jwt
import pydantic
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from service.errors import Unauthenticated
from service.protocols.cds_hooks.clients import CdsClients
from service.settings import Settings
from service.storage.database import Database
from service.storage.migrate import migrate
from tests.service.mappings.records import SICK, hook_call, record_of, searchset
from tests.service.protocols.outside import MockServer

ISSUER, PUBLIC_URL, ORIGIN = "https://ehr.test", "https://cds.test/wardrank", "https://app.test"
KEYS = {
    "ES384": ec.generate_private_key(ec.SECP384R1()),
    "RS384": rsa.generate_private_key(65537, 2048),
}


def token(path="/cds-services", algorithm="ES384", key=None, header=None, **changes):
    now = int(time.time())
    claims = {"iss": ISSUER, "aud": PUBLIC_URL + path, "iat": now, "exp": now + 300}
    claims |= {"jti": str(uuid.uuid4())} | changes
    given = {name: value for name, value in claims.items() if value is not None}
    headers = {"kid": algorithm if algorithm in KEYS else "ES384"} | (header or {})
    return jwt.encode(given, key or KEYS.get(algorithm), algorithm, headers)


@pytest.fixture(scope="module")
def hospital():
    with MockServer() as server:
        keys = [
            jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), as_dict=True) | {"kid": name}
            for name, key in KEYS.items()
        ]
        server.pages["/jwks"] = {"keys": keys}
        yield server


@pytest.fixture(scope="module")
def listed(hospital):
    return [
        {"name": "ehr", "issuer": ISSUER, "jwks_url": f"{hospital.url}/jwks", "models": ["ward"]}
    ]


@pytest.fixture
def replicas(listed, new_backend, tmp_path):
    url = new_backend().get("WARDRANK_DATABASE_URL")
    settings = Settings(
        data_dir=tmp_path, database_url=url, public_url=PUBLIC_URL, cds_clients=listed
    )
    databases = [Database.configured(settings) for _ in range(2)]
    migrate(databases[0])
    yield [CdsClients(settings, database) for database in databases]
    for database in databases:
        database.engine.dispose()


def let_in(replica, signed):
    return replica.caller(replica.claimed_by(signed), signed, "/cds-services")


def test_a_token_works_once_across_replicas(replicas):
    for signed in (token(), token(algorithm="RS384"), token(aud=[f"{PUBLIC_URL}/cds-services"])):
        caller = let_in(replicas[0], signed)
        assert (caller.name, caller.role, caller.models) == ("cds:ehr", "score", ("ward",))
        for replica in replicas:
            with pytest.raises(Unauthenticated, match="used before"):
                let_in(replica, signed)


@pytest.mark.one_backend
def test_a_bad_token_is_refused_with_its_fault(replicas, hospital):
    for signed, fault in (
        (token(exp=int(time.time()) - 60), "expired"),
        (token(exp=10**15), "more than a day"),
        (token(iat=int(time.time()) + 3600), "not yet valid"),
        (token("/cds-services/ward"), "Audience"),
        (token(aud="https://other.test/cds-services"), "Audience"),
        (token(algorithm="none"), "algorithm is not allowed"),
        (
            token(algorithm="HS384", key="a secret of forty-eight bytes or more, as it wants"),
            "allowed",
        ),
        (token(key=ec.generate_private_key(ec.SECP384R1())), "Signature"),
        (token(algorithm="RS384", header={"kid": "ES384"}), "refused"),
        (token(header={"kid": "unknown"}), "no such key"),
        (token(header={"jku": f"{hospital.url}/other"}), "jku"),
        (token(jti=None), "jti"),
        (token(exp=None), "exp"),
    ):
        with pytest.raises(Unauthenticated, match=fault):
            let_in(replicas[0], signed)
    assert replicas[0].claimed_by(token(iss="https://stranger.test")) is None
    assert "/other" not in [path for path, _ in hospital.requests]


@pytest.mark.parametrize(
    "settings",
    [
        {"cds_clients": [{"name": "a", "issuer": ISSUER, "jwks_url": f"{ISSUER}/jwks"}]},
        {"cors_origins": ["*"]},
        {"cors_origins": [f"{ORIGIN}/"]},
        {"fhir_servers": ["ehr.test/fhir"]},
    ],
)
def test_settings_that_could_not_work_are_refused(settings):
    with pytest.raises(pydantic.ValidationError):
        Settings(**settings)


@pytest.mark.one_backend
def test_a_listed_system_gets_a_card_from_data_on_its_server(
    new_service, service, ward, hospital, listed, tmp_path
):
    record, base = record_of(SICK), f"{hospital.url}/fhir"
    readings = [entry["resource"] for entry in record["observations"]["entry"]]
    hospital.pages |= {
        "/fhir/Patient/p": record["patient"],
        "/fhir/Observation": searchset(*readings[:2], next=f"{base}/page2", total=5),
        "/fhir/page2": searchset(*readings[2:]),
        "/fhir/Condition": record["conditions"],
        "/fhir/Encounter": record["encounters"],
    }
    lists = {"cds_clients": listed, "fhir_servers": [base], "cors_origins": [ORIGIN]}
    settings = {name: json.dumps(value) for name, value in lists.items()}
    with new_service(
        tmp_path, workers=0, public_url=PUBLIC_URL, fhir_seconds=60, **settings
    ) as site:
        archive = service.http.get(f"/v1/models/{ward}/export").content
        site.call("POST", "/v1/models", data={"name": "ward"}, files={"file": archive})
        assert len(site.client(token()).get("/cds-services").json()["services"]) == 2

        call = hook_call(None, fhirServer=base, fhirAuthorization={"access_token": "t0k"})
        ehr = site.client(token("/cds-services/ward"))
        reply = ehr.post("/cds-services/ward", json=call, headers={"Origin": ORIGIN})
        (own,) = service.rank(ward, [SICK])
        assert reply.json()["cards"][0]["extension"]["wardrank.probability"] == own["probability"]
        assert ("/fhir/page2", "Bearer t0k") in hospital.requests
        assert reply.headers["access-control-allow-origin"] == ORIGIN
        assert ehr.post("/cds-services/ward", json=call).status_code == 401
        assert site.client(token("/v1/models")).get("/v1/models").status_code == 401

        statement = site.client().get("/fhir/ward/metadata").json()
        assert statement["implementation"]["url"] == f"{PUBLIC_URL}/fhir/ward"

        def allows(origin, path):
            asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
            asking["Access-Control-Request-Headers"] = "authorization, content-type"
            reply = site.client().options(path, headers=asking)
            return reply.is_success and reply.headers["access-control-allow-origin"] == origin

        assert allows(ORIGIN, "/cds-services/ward")
        assert not allows("https://stranger.test", "/cds-services/ward")
        assert not allows(ORIGIN, "/v1/keys")
    assert "t0k" not in site.log.read_text()
