"""The console shows a model that reads a text."""

from tests.core.words.visits import simulate
from tests.service.live import unique
from tests.service.web.building import marked


def test_a_complaint_is_typed_in_and_quoted_back(console, site):
    name, visits = unique("triage"), site.upload(simulate(500))
    fields = {"outcome": "admitted", "inputs": ["age", "complaint"], "texts": ["complaint"]}
    job = site.run(kind="risk", dataset=visits, model=name, **fields)
    console.open(f"#/models/{name}/inputs")
    console.shows("complaint")
    console.open(f"#/rank?model={name}")
    console.page.get_by_text("One patient").click()
    console.field("age").fill("60")
    console.field("complaint").fill("CHEST PAIN, no fever")
    console.button("Rank").click()
    console.shows("“chest pain”")
    assert console.field("complaint").evaluate("field => field.localName") == "textarea"
    console.check_widths("rank-text")
    console.open(f"#/data/{visits}/train?from={job['id']}")
    assert marked(console, "complaint") == "Text"
    console.mark("complaint", "Unused")
    console.mark("complaint", "Text")
    with console.page.expect_request("**/v1/jobs") as sent:
        console.button("Train").click()
    assert sent.value.post_data_json["texts"] == ["complaint"]
    site.wait(sent.value.response().json()["id"])
    site.call("DELETE", f"/v1/models/{name}/aliases/live")
    for version in (1, 2):
        site.call("DELETE", f"/v1/models/{name}@{version}")
