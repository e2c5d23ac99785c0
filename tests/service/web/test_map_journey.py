"""From a labelled table of 20,000 rows to a map, new cases on it, and a new label."""

import io
import re
import time

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from tests.service.web.browser import PATIENCE_MS, Console

SCRIPT, MARQUEE = "<script>", "<marquee>"
SPECIES = [MARQUEE, "finch", "robin", "wren"]
POINTS = 20_000

# Keeps the names that the last drawing wrote, with their places on the canvas.
RECORD_NAMES = """() => {
    const pen = CanvasRenderingContext2D.prototype, write = pen.fillText;
    window.written = {};
    pen.fillText = function (text, x, y) {
        const half = this.measureText(text).width / 2;
        const at = this.getTransform().transformPoint({x: x + half, y});
        written[text] = [at.x, at.y];
        write.call(this, text, x, y);
    };
}"""


def coloured(area):
    """How many pixels are strongly coloured, which faded points and names are not."""
    pixels = imread(io.BytesIO(area.screenshot()))
    return (abs(pixels[..., 0] - pixels[..., 2]) > 0.25).sum()


def place_of(console, name, unlike=None):
    """Where a name is on the map, once it has been written somewhere else than `unlike`."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while (at := console.page.evaluate("name => written[name]", name)) in (None, unlike):
        assert time.monotonic() < deadline
        console.page.wait_for_timeout(50)
    return at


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
    area = console.page.get_by_role("img", name=f"{POINTS:,} training rows, coloured by {SCRIPT}")
    place_of(console, MARQUEE)
    # On a busy machine, the first drawing can come before the chart has its size.
    console.page.wait_for_function("() => Bokeh.documents[0].is_idle")
    whole = coloured(area)
    assert sorted(console.page.evaluate("written")) == SPECIES
    console.check()

    x, y = place_of(console, MARQUEE)
    area.hover(position={"x": x, "y": y})
    group = re.compile(r"^Groups that were found: Group \d$")
    lines = [f"{SCRIPT}: {MARQUEE}", "family: small", group]
    expect(console.page.locator(".tip > div")).to_have_text(lines)
    area.press("ArrowLeft")
    moved = place_of(console, MARQUEE, unlike=[x, y])
    assert moved == pytest.approx([x + 60, y], abs=1)

    console.button("Reset").click()
    assert place_of(console, MARQUEE, unlike=moved) == pytest.approx([x, y], abs=1)
    console.page.evaluate("written = {}")
    console.button(f"{MARQUEE} 5,000").click()
    place_of(console, MARQUEE)
    assert 0.15 * whole < coloured(area) < 0.35 * whole
    console.field("Colour by").select_option("family")
    expect(console.button("small 10,000")).to_be_visible()


def test_the_chart_library_is_fetched_only_to_draw_and_its_charts_are_let_go(birds, console):
    console.open("#/models/birds/inputs")
    assert console.page.evaluate("typeof Bokeh") == "undefined"
    console.page.evaluate(RECORD_NAMES)
    console.open("#/models/birds/map")
    place_of(console, MARQUEE)
    assert console.page.evaluate("Bokeh.documents.length") == 1
    console.open("#/models/birds/inputs")
    assert console.page.evaluate("[Bokeh.index.roots.length, Bokeh.documents.length]") == [0, 0]


def test_new_cases_are_placed_among_their_own_kind(birds, console):
    console.page.evaluate(RECORD_NAMES)
    console.open("#/models/birds/map")
    new = calls(4, seed=1)
    console.drop(new.drop(SCRIPT, "family").write_csv().encode())
    rows = console.rows("New cases")
    assert [(row[0], row[1].split(" (")[0]) for row in rows] == new.select("call", SCRIPT).rows()
    place_of(console, new["call"][0])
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
