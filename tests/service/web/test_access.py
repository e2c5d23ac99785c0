"""Keys, roles and the audit log in the browser, and the API's reference."""

import pytest
from playwright.sync_api import Error, expect

from tests.service.live import unique
from tests.service.web.neighbours import Neighbour


def menu(console):
    return console.page.get_by_role("navigation", name="Main").get_by_role("link").all_inner_texts()


def test_a_key_is_made_used_audited_and_revoked(console, new_console, site, pneumonia):
    name = unique("nurse")
    console.follow("Keys")
    console.button("New key").click()
    console.field("Name").fill(name)
    console.field(pneumonia).check()
    console.check()
    console.button("Make the key").click()
    nurse = new_console(site.url).sign_in(console.page.locator(".secret").text_content())
    console.check()

    assert menu(nurse) == ["Rank patients", "Triage board", "Models", "API reference"]
    expect(nurse.page.get_by_label("Model").locator("option")).to_have_text(["pneumonia@1 (live)"])
    nurse.open("#/data")
    nurse.shows("This page needs the role train")
    nurse.open(f"#/models/{pneumonia}")
    expect(nurse.page.locator(".tabs a")).to_have_text(["Inputs"])

    console.follow("Audit log")
    console.field("Who").fill(name)
    with console.next_page():
        console.page.keyboard.press("Enter")
    assert [row[1:3] for row in console.rows("Audit log")] == [[name, "session.open"]]
    console.check()

    console.follow("Keys")
    expect(console.page.locator(".secret")).to_have_count(0)
    console.button(f"Revoke {name}").click()
    console.button("Revoke").click()
    expect(console.page.get_by_role("row", name=name)).to_contain_text("Revoked")
    with nurse.refusals():
        nurse.page.get_by_role("link", name="Models").click()
        expect(nurse.field("Key")).to_be_visible()  # once the page has loaded anew
        nurse.shows("has been revoked")


def test_a_wrong_key_is_explained_and_signing_out_leaves_nothing(new_console, site):
    console = new_console(site.url)
    console.page.goto(site.url)
    console.field("Key").fill("wrong")
    with console.refusals():
        console.button("Sign in").click()
        expect(console.page.get_by_role("alert")).to_contain_text("This key is unknown")
    console.sign_in(site.key("train"))
    titles = [title.split(" ")[0] for title in menu(console)[3:]]  # Alerts may have a count.
    assert titles == ["Data", "Jobs", "Alerts", "Decisions", "API"]
    console.button("Sign out").click()
    expect(console.field("Key")).to_be_visible()
    assert console.context.cookies() == []
    assert console.page.evaluate("localStorage.length") == 0


def test_a_page_on_another_port_gets_the_cookie_but_cannot_use_it(console, site, tmp_path):
    console.context.remove_listener("request", console.watch)
    with Neighbour(tmp_path) as neighbour, console.refusals():
        page = console.context.new_page()
        page.goto(f"{neighbour.url}/exports/")
        with page.expect_response(f"{site.url}/v1/keys") as reply:
            page.evaluate(
                "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'})",
                f"{site.url}/v1/keys",
            )
        assert reply.value.status == 401
        page.close()
    assert neighbour.cookie.startswith("wardrank-")
    assert site.client().get("/v1/me", headers={"Cookie": neighbour.cookie}).status_code == 401


def test_the_reference_lists_every_route_and_calls_one(new_console, site):
    console = new_console(site.url)
    page = console.page
    page.goto(f"{site.url}/docs")
    paths = site.call("GET", "/openapi.json")["paths"]
    routes = {method.upper() + path for path, methods in paths.items() for method in methods}
    expect(page.locator(".opblock")).to_have_count(len(routes))
    methods = page.locator(".opblock-summary-method").all_text_contents()
    shown = page.locator("[data-path]").evaluate_all("all => all.map(one => one.dataset.path)")
    assert {method + path for method, path in zip(methods, shown, strict=True)} == routes
    expect(page.locator(".info code").first).to_have_text("Authorization: Bearer KEY")
    assert console.serious_faults() == []

    page.locator(".btn.authorize").click()
    page.locator(".modal-ux input").fill(site.key("train"))
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    page.locator('[data-path="/v1/me"]').click()
    expect(page.locator(".opblock-body tr", has_text="x-role")).to_contain_text("score")
    page.locator(".try-out__btn").click()
    page.locator(".btn.execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"role": "train"')
    assert page.evaluate("localStorage.length") == 0


def test_the_browser_refuses_markup(console):
    with pytest.raises(Error, match="TrustedHTML"):
        console.page.evaluate("document.body.innerHTML = '<marquee>'")
    console.page.evaluate("0")
    assert "TrustedHTML" in console.faults.pop()


def test_the_accessibility_check_notices_a_fault(console):
    console.page.evaluate("document.querySelector('main').append(document.createElement('input'))")
    assert [fault.partition(":")[0] for fault in console.serious_faults()] == ["label"]
