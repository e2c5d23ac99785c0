"""The console offers the red flags wherever bands are set, and adds none unasked."""

from playwright.sync_api import expect

from tests.service.cohorts import cohort, risk_job
from tests.service.live import unique


def limits(rules):
    return {rule["column"]: (rule["below"], rule["above"]) for rule in rules}


def test_before_training(console, site):
    console.open(f"#/data/{site.upload(cohort(400, seed=9))}/train")
    for column in ("age", "oxygen_saturation"):
        console.mark(column, "At the decision")
    console.mark("died", "Outcome")
    console.field("Model name").fill(unique("flags"))
    console.field("Labels and units").check()
    console.field("Range of age").fill("18")
    console.unfold("Bands")
    console.shows("oxygen_saturation below 90")
    console.field("Range of age").fill("")
    console.check()
    console.button("Add the red flags").click()
    console.field("Is below").fill("88")
    with console.next_page():
        console.button("Train").click()
    request = site.job(console.page.url.rpartition("/")[2])["request"]
    assert limits(request["rules"]) == {"oxygen_saturation": (88, None)}
    assert request["rules"][0]["name"] is None  # It was "oxygen_saturation below 90".


def test_on_the_bands_tab(console, site):
    name, own = unique("flags"), {"column": "oxygen_saturation", "below": 85}
    site.train(**risk_job(site.upload(cohort(600)), name, rules=[own]))
    console.open(f"#/models/{name}/bands")
    console.shows("Heart rate below 41 or above 130")
    console.button("Add the red flags").click()
    with console.next_page():
        console.button("Make a new version").click()
    found = limits(site.call("GET", f"/v1/models/{name}@2/schema")["bands"]["rules"])
    assert (found["oxygen_saturation"], found["heart_rate"]) == ((85, None), (41, 130))
    console.follow("Bands")
    expect(console.button("Add the red flags")).to_have_count(0)
    console.open(f"#/rank?model={name}@2")
    console.button("One patient").click()
    console.page.get_by_label("Oxygen saturation").fill("80")
    console.button("Rank").click()
    console.shows("Rule: Oxygen saturation below 85")
