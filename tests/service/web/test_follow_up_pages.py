"""The console shows each horizon, and repeats a job with its follow-up."""

from tests.core.targets.patients import simulate
from tests.service.live import unique

FOLLOW_UP = {"column": "days", "unit": "days", "horizons": [365, 730], "competing": ["death"]}


def test_a_repeated_job_keeps_its_follow_up_and_a_list_has_each_horizon(console, site):
    name, dataset = unique("relapse"), site.upload(simulate(800, loss=1 / 2000))
    job = site.run(
        kind="risk",
        dataset=dataset,
        model=name,
        outcome="end",
        positive=["relapse"],
        inputs=["marker", "age"],
        follow_up=FOLLOW_UP,
        method="net",
        options={"epochs": 5},
    )
    console.open(f"#/data/{dataset}/train?from={job['id']}")
    console.shows("Risks by 365, 730 days, from the column days.")
    with console.page.expect_request(lambda sent: sent.method == "POST") as posted:
        console.button("Train").click()
    assert posted.value.post_data_json["follow_up"] == FOLLOW_UP
    console.shows(f"{name}@2")

    console.open(f"#/rank?model={name}")
    console.page.locator("textarea").fill("marker,age\n12,60\n8,70")
    console.button("Rank").click()
    console.shows("Risk by 365 days")
    console.shows("Risk by 730 days")
    site.call("DELETE", f"/v1/models/{name}/aliases/live")
    for version in (2, 1):
        site.call("DELETE", f"/v1/models/{name}@{version}")
