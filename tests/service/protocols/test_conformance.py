"""What a general FHIR client asks before, and adds to, its call of `$predict`."""

import pytest

from tests.service.mappings.records import SICK, bundle, record_of

pytestmark = pytest.mark.one_backend

CANONICAL = "https://wardrank.invalid"


def read(service, path):
    reply = service.client().get(path.removeprefix(CANONICAL)).raise_for_status()
    assert reply.headers["content-type"] == "application/fhir+json"
    return reply.json()


def test_a_client_can_call_what_the_statement_describes_and_look_up_the_answer(
    run_outside, service, ward
):
    statement = read(service, f"/fhir/{ward}@1/metadata?_format=json&mode=full")
    assert statement["fhirVersion"] == "4.0.1"
    (offered,) = statement["rest"][0]["operation"]
    operation = read(service, offered["definition"])
    given = {
        "name": operation["parameter"][0]["name"],
        "resource": bundle(*record_of(SICK).values()),
    }
    parameters = {"resourceType": "Parameters", "parameter": [given]}
    assessment = service.call("POST", f"/fhir/{ward}@1/${operation['code']}", json=parameters)
    resources = [statement, read(service, "/fhir/metadata"), operation]
    assert len(assessment["extension"]) == 4
    for extension in assessment["extension"]:
        resources.append(definition := read(service, extension["url"]))
        (value_type,) = definition["differential"]["element"][-1]["type"]
        assert definition["url"] == extension["url"]
        assert set(extension) == {"url", f"value{value_type['code'].title()}"}
    broken = {name: value for name, value in statement.items() if name != "fhirVersion"}
    *findings, control = run_outside("validate_fhir.cjs", [*resources, broken])
    assert findings == [{"medplum": [], "fhir": []}] * len(resources)
    assert all(control.values())


def test_a_statement_does_not_tell_a_stranger_which_models_there_are(service, ward):
    real, other = (str(read(service, f"/fhir/{name}/metadata")) for name in (ward, "nowhere"))
    assert real == other.replace("nowhere", ward)


@pytest.mark.parametrize(
    ("query", "status", "kind"),
    [
        ("_format=json&_pretty=true", 200, None),
        ("_format=application/fhir+json", 200, None),
        ("_format=application/fhir%2Bjson;%20fhirVersion=4.0", 200, None),
        ("_format=application/json", 200, None),
        ("_format=xml", 406, "not-supported"),
        ("_fromat=json", 422, "invalid"),
    ],
)
def test_json_may_be_asked_for_by_any_of_its_names(service, ward, query, status, kind):
    body = bundle(*record_of(SICK).values())
    for reply in (
        service.http.post(f"/fhir/{ward}/$predict?{query}", json=body),
        service.http.get(f"/fhir/{ward}/metadata?{query}"),
    ):
        assert (reply.status_code, reply.json().get("issue", [{}])[0].get("code")) == (status, kind)
