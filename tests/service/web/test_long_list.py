"""A list of 10,000 cases."""

from playwright.sync_api import expect

from tests.service.cohorts import cohort


def test_every_case_can_be_reached_while_the_page_stays_small(console, site, pneumonia):
    room = cohort(10_000, seed=2)
    console.open(f"#/rank?model={pneumonia}")
    console.drop(room.write_csv().encode())
    first = console.rows("Ranked patients")
    expected = site.rank(pneumonia, room.to_dicts(), order="rank", monitor=False)
    ids = [case["id"] for case in expected]
    assert [row[1] for row in first] == ids[:100]
    assert console.page.locator("*").count() < 5_000

    console.button("Last").click()
    assert [row[1] for row in console.rows("Ranked patients")] == ids[-100:]
    high = [case["id"] for case in expected if case["band"] == "high"]
    console.button(f"{len(high):,} High").click()
    expect(console.page.get_by_text(f"1 to 100 of {len(high):,}")).to_be_visible()
    console.field("Find a patient").fill(high[-1])
    assert [row[1] for row in console.rows("Ranked patients")] == [high[-1]]
