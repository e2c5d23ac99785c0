import pytest

from tests.service.problems import refusal

pytestmark = pytest.mark.one_backend


def test_the_document_is_public_and_names_its_key_scheme(service):
    document = service.client().get("/openapi.json").json()
    assert document["components"]["securitySchemes"]["key"]["scheme"] == "bearer"


@pytest.mark.parametrize("action", ["rank", "embed", "classify"])
def test_a_scoring_route_documents_and_checks_its_reference(service, action):
    route = service.call("GET", "/openapi.json")["paths"][f"/v1/models/{{ref}}/{action}"]["post"]
    assert [item["name"] for item in route["parameters"] if item["required"]] == ["ref"]
    reply = service.http.post(f"/v1/models/a@b@c/{action}", json={"cases": []})
    assert refusal(reply, 422, "invalid_request").startswith("`ref`: ")
