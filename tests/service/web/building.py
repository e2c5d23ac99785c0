"""Steps that the tests of the pages which build a model share."""

import contextlib


def marked(console, column):
    choices = console.page.get_by_role("radiogroup", name=column, exact=True)
    return choices.locator("label:has(:checked)").text_content()


def planned(console):
    """The request that Train would send."""
    text = console.page.locator(".panel pre")
    return text.evaluate("text => JSON.parse(text.textContent)")


def start(console, site, action="Train"):
    """Press the button, and give the job once it has succeeded."""
    with console.next_page():
        console.button(action).click()
    job = site.wait(last_step(console))
    assert job["state"] == "succeeded", job["error"]
    return job


def last_step(console):
    return console.page.url.rpartition("/")[2]


def reload(console):
    console.page.reload()
    console.page.wait_for_selector("body:not([aria-busy]) h1")


@contextlib.contextmanager
def slow(console, address):
    """The next change sent to `address` is held until the block ends, and then answered."""
    held = []

    def hold(route):
        if route.request.method != "GET" and not held:
            held.append(route)
        else:
            route.fallback()

    console.page.route(address, hold)
    yield
    while not held:
        console.page.wait_for_timeout(20)
    with console.page.expect_response(lambda reply: reply.request == held[0].request):
        held[0].continue_()
    console.page.unroute(address, hold)


def remove_model(site, name):
    site.call("DELETE", f"/v1/models/{name}/aliases/live")
    for version in site.call("GET", "/v1/models", params={"name": name})["items"]:
        site.call("DELETE", f"/v1/models/{name}@{version['version']}")
