"""A FHIR mapping, from its draft through a dry run into force."""

import json

from playwright.sync_api import expect

from tests.service.mappings.records import CONFUSION, MAPPING
from tests.service.mappings.test_dry_run import BUNDLES


def test_a_draft_is_completed_tried_and_put_in_force(console, site, spare):
    def in_force():
        return site.call("GET", f"/v1/models/{spare}/fhir-mapping")["mapping"]

    def change(label, kind, **typed):
        console.button(f"Change {label}").click()
        console.field("Read it from").select_option(kind)
        for name, text in typed.items():
            console.page.get_by_role("dialog").get_by_label(name).first.fill(text)

    labels = {
        i["name"]: i["label"] for i in site.call("GET", f"/v1/models/{spare}/schema")["inputs"]
    }
    console.open(f"#/models/{spare}/fhir")
    console.shows("A draft")
    change(labels["confusion"], "A condition", Codes=CONFUSION)
    console.check_widths("mapping-source")
    console.button("Keep").click()
    change(labels["arrival"], "The encounter", Translations="gp = referral\nother = walk-in")
    console.field("Its").select_option("admit_source")
    console.button("Keep").click()
    change(labels["heart_rate"], "An observation", Oldest="-1")
    console.button("Keep").click()
    with console.refusals():
        console.button("Put it in force").click()
        console.shows("Heart rate, “Oldest reading”: it must be greater than 0")
    change(labels["heart_rate"], "An observation", Oldest="12,5")
    console.button("Keep").click()

    files = [
        {"name": f"{k}.json", "mimeType": "application/json", "buffer": json.dumps(one).encode()}
        for k, one in enumerate(BUNDLES)
    ]
    console.field("FHIR Bundles").set_input_files(files)
    console.button("Try it").click()
    found = {row[0]: row[1:5] for row in console.rows("What was found")}
    console.shows("5.json: ")
    console.shows("Muddled")
    console.check_widths("mapping")
    console.field("Oldest age (years)").fill("110")
    expect(console.page.get_by_role("table", name="What was found")).to_have_count(0)
    with console.next_page():
        console.button("Put it in force").click()

    sources = in_force()["inputs"]
    assert (sources["heart_rate"]["max_age_hours"], in_force()["applies_to"]["max_age"]) == (
        12.5,
        110,
    )
    assert all(sources[name] == MAPPING["inputs"][name] for name in ("arrival", "confusion"))
    request = {"bundles": BUNDLES, "at": "last_reading"}
    tried = site.call("POST", f"/v1/models/{spare}/fhir-mapping/dry-run", json=request)
    states = ("found", "stale", "unreadable", "absent")
    assert found == {item["label"]: [str(item[s]) for s in states] for item in tried["inputs"]}

    console.unfold("The whole mapping as JSON")
    console.field("JSON").fill("{")
    console.button("Put it in force").click()
    assert "cannot be read" in console.field("JSON").evaluate("area => area.validationMessage")
    console.field("JSON").fill(json.dumps(MAPPING))
    console.field("JSON").blur()
    with console.next_page():
        console.button("Put it in force").click()
    assert in_force() == MAPPING
    console.button("Remove").click()
    with console.next_page():
        console.button("Remove it").click()
    assert [row[1].split()[0] for row in console.rows("Revisions")] == ["Removed", "Set", "Set"]
