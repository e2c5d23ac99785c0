"""From a labelled table of 20,000 rows to a map, new cases on it, and a new label."""

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.service.web.browser import Console

SCRIPT, MARQUEE = "<script>", "<marquee>"
SPECIES = [MARQUEE, "finch", "robin", "wren"]
POINTS = 20_000

# How many of the canvas's pixels are strongly coloured, which faded points and names are not.
COLOURED = """async canvas => {
    await new Promise(requestAnimationFrame);
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let k = 0; k < data.length; k += 4) count += Math.abs(data[k] - data[k + 2]) > 60;
    return count;
}"""
# Keeps the names that the last drawing wrote, with their places.
RECORD_NAMES = """() => {
    const pen = CanvasRenderingContext2D.prototype, write = pen.fillText;
    window.written = {};
    pen.fillText = function (text, x, y) { written[text] = [x, y]; write.call(this, text, x, y); };
}"""


def calls(rows, seed):
    """Simulated: each species has a corner of the first two features."""
    random = np.random.default_rng(seed)
    species = np.arange(rows) % 4
    features = random.normal(size=(rows, 4))
    features[:, :2] += 10 * np.column_stack([species % 2, species // 2])
    return pl.DataFrame(features.round(3), schema=["pitch", "length", "volume", "pause"]).select(
        pl.Series("call", [f"call {seed}-{k}" for k in range(rows)]),
        pl.all(),
        pl.Series(SCRIPT, [SPECIES[k] for k in species]),
        pl.Series("family", ["small" if k < 2 else "large" for k in species]),
    )


@pytest.fixture(scope="module")
def birds(browser, site):
    """The model `birds`, made through the console alone."""
    console = Console(browser, site.url).sign_in(site.key("train"))
    console.follow("Data")
    with console.next_page():
        console.drop(calls(POINTS, seed=0).write_csv().encode())
    console.follow("Next: mark the columns")
    console.mark("call", "Id")
    console.mark(SCRIPT, "Label")
    console.mark("family", "Label")
    console.button("Mark the unused as").click()
    expect(console.field("Build")).to_have_value("ldr")
    console.field("Model name").fill("birds")
    console.unfold("Method")
    console.field("Method").select_option("linear")
    console.button("Train").click()
    console.shows("birds@1 is ready")
    console.follow("Read the report")
    expect(console.page.frame_locator("iframe").locator("body")).to_contain_text(SCRIPT)
    console.check()
    console.context.close()
    assert console.faults == []


def test_the_map_is_coloured_by_any_label_and_moves_by_keyboard(birds, console):
    console.page.evaluate(RECORD_NAMES)
    console.open("#/models/birds/map")
    canvas = console.page.get_by_role("img", name=f"{POINTS:,} training rows, coloured by {SCRIPT}")
    whole = canvas.evaluate(COLOURED)
    assert sorted(console.page.evaluate("written")) == SPECIES
    console.check()

    x, y = console.page.evaluate("written")[MARQUEE]
    canvas.hover(position={"x": x, "y": y})
    expect(console.page.locator(".tip")).to_have_text(f"{SCRIPT}: {MARQUEE}family: small")
    canvas.press("ArrowLeft")
    canvas.evaluate(COLOURED)
    assert console.page.evaluate("written")[MARQUEE] == pytest.approx([x + 60, y])

    console.button("Reset").click()
    console.button(f"{MARQUEE} 5,000").click()
    assert 0.15 * whole < canvas.evaluate(COLOURED) < 0.35 * whole
    console.field("Colour by").select_option("family")
    expect(console.button("small 10,000")).to_be_visible()


def test_new_cases_are_placed_among_their_own_kind(birds, console):
    console.page.evaluate(RECORD_NAMES)
    console.open("#/models/birds/map")
    new = calls(4, seed=1)
    console.drop(new.drop(SCRIPT, "family").write_csv().encode())
    rows = console.rows("New cases")
    assert [(row[0], row[1].split(" (")[0]) for row in rows] == new.select("call", SCRIPT).rows()
    console.page.locator("canvas").evaluate(COLOURED)
    places = {name: np.array(at) for name, at in console.page.evaluate("written").items()}
    for call, species in new.select("call", SCRIPT).rows():
        assert min(SPECIES, key=lambda s: np.linalg.norm(places[s] - places[call])) == species
    console.check()


def test_a_new_label_is_learnt_on_the_map_and_classifies(birds, console, site):
    console.open(f"#/data/{site.upload(calls(200, seed=2))}/train")
    console.mark("family", "Label")
    console.field("Build").select_option("transfer")
    console.field("Existing model").select_option("birds@1")
    console.field("Model name").fill("families")
    console.button("Train").click()
    console.shows("families@1 is ready")
    console.follow("Read the report")
    expect(console.page.frame_locator("iframe").locator("body")).to_contain_text("raw inputs")
    console.check()
    console.follow("Classify cases")
    new = calls(8, seed=3)
    console.drop(new.drop("family").write_csv().encode())
    assert [row[1] for row in console.rows("Classified cases")] == new["family"].to_list()
    console.check()
