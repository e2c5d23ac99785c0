"""The console in real Chromium, watched for errors and for requests to other hosts."""

import contextlib
import os
from pathlib import Path

from playwright.sync_api import expect

from tests.service.live import ADMIN_KEY, ROOT
from tests.service.servers import go_without

AXE = ROOT / ".tools/browser/node_modules/axe-core/axe.min.js"
PATIENCE_MS = 120_000  # A first job may have to compile its loops.
SCREENS = {390: 844, 820: 1180, 1366: 860}  # A phone, a tablet and a laptop: heights by width.
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_UNTIL_GONE = """async (element, patience) => {
    for (const deadline = Date.now() + patience; element.isConnected; ) {
        if (Date.now() > deadline) throw new Error(`The page stayed: ${document.body.innerText}`);
        await new Promise(resolve => setTimeout(resolve, 10));
    }
}"""
_AXE_RUN = """async () => {
    const { violations } = await axe.run(document, { iframes: false, preload: false,
                                                     resultTypes: ["violations"] });
    return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}"""
_CUT_OFF = """async () => {
    for (let k = 0; k < 2; k++) await new Promise(requestAnimationFrame);
    const page = document.documentElement;
    const found = page.scrollWidth > page.clientWidth ? ["The page scrolls sideways."] : [];
    const exempt = ".unseen, .skip, .sideways, pre, textarea, option, noscript, svg";
    function judge(element, { left, right, width }) {
        if (!width || element.closest(exempt) || !element.checkVisibility()) return;
        for (let frame = element; frame; frame = frame.parentElement) {
            if (frame !== page && getComputedStyle(frame).overflowX === "visible") continue;
            const edges = frame.getBoundingClientRect();
            if (left < edges.left - 1 || right > edges.right + 1)
                return found.push(element.outerHTML.slice(0, 120));
        }
    }
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (const range = new Range(); texts.nextNode(); ) {
        range.selectNodeContents(texts.currentNode);
        judge(texts.currentNode.parentElement, range.getBoundingClientRect());
    }
    for (const control of document.querySelectorAll("input, select, button, img"))
        judge(control, control.getBoundingClientRect());
    return found.slice(0, 5);
}"""


class Console:
    """One person's browser. Every test ends by asserting that `faults` is empty."""

    def __init__(self, browser, url, **options):
        self.url = url
        self.faults = []
        self.context = browser.new_context(viewport={"width": 1366, "height": 860}, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("request", self.watch)
        self.context.on("weberror", lambda error: self.faults.append(str(error.error)))
        self.context.on("console", self._hear)
        self.page = self.context.new_page()

    def watch(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self.faults.append(f"a request to {request.url}")

    def _hear(self, message):
        if message.type == "error":
            self.faults.append(message.text)

    @contextlib.contextmanager
    def refusals(self):
        """Chromium logs an error for each reply that is not a success, however it is handled."""
        yield
        self.page.evaluate("0")
        self.faults = [fault for fault in self.faults if "Failed to load resource" not in fault]

    def sign_in(self, key=ADMIN_KEY):
        self.page.goto(self.url)
        self.page.get_by_label("Key").fill(key)
        self.page.keyboard.press("Enter")
        expect(self.button("Sign out")).to_be_visible()
        return self

    def open(self, address):
        with self.next_page():
            self.page.evaluate(
                """address => location.hash === address
                    ? dispatchEvent(new HashChangeEvent("hashchange")) : location.hash = address""",
                address,
            )

    @contextlib.contextmanager
    def next_page(self):
        heading = self.page.query_selector("h1")
        yield
        heading.evaluate(_UNTIL_GONE, PATIENCE_MS)

    def follow(self, name):
        with self.next_page():
            self.page.get_by_role("link", name=name, exact=True).click()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def drop(self, content, name="table.csv"):
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.set_input_files("input[type=file]", file)

    def mark(self, column, mark):
        choices = self.page.get_by_role("radiogroup", name=column, exact=True)
        choices.get_by_label(mark, exact=True).check()

    def unfold(self, title):
        self.page.locator("summary", has_text=title).click()

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def rows(self, label):
        """The text of each cell of a table."""
        table = self.page.locator(f'table[aria-label="{label}"]')
        table.wait_for()
        return table.evaluate(
            """table => [...table.tBodies[0].rows].filter(row => !row.hidden)
                .map(row => [...row.cells].map(cell => cell.textContent))"""
        )

    def serious_faults(self):
        """What axe-core finds in the page and its frames."""
        if not AXE.exists():
            go_without("axe-core", ".ci/install-browser")
        found = []
        for frame in self.page.frames:
            if not frame.evaluate("'axe' in window"):
                frame.evaluate(AXE.read_text())
            found += frame.evaluate(_AXE_RUN)
        return found

    def check(self):
        """Accessible, and with no element that a user's text could have made."""
        self.page.wait_for_selector("body:not([aria-busy]) h1")
        # Outside CI, the rest of a test is still worth running without axe-core.
        if AXE.exists() or os.environ.get("CI"):
            found = self.serious_faults()
            assert found == [], found
        for frame in self.page.frames:
            assert frame.locator("body script, marquee").count() == 0

    def cut_off(self):
        """Texts and controls that lie past the side of the screen, or of a box that clips them."""
        return self.page.evaluate(_CUT_OFF)

    def check_widths(self, name, screens=SCREENS):
        """`check` on each screen, with nothing cut. SCREENSHOTS names a folder for pictures."""
        self.page.wait_for_selector("body:not([aria-busy]) h1")
        before = self.page.viewport_size
        for width, height in screens.items():
            self.page.set_viewport_size({"width": width, "height": height})
            cut = self.cut_off()
            if folder := os.environ.get("SCREENSHOTS"):
                self.page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)
            assert cut == [], f"{name} at {width} px: {cut}"
            self.check()
        self.page.set_viewport_size(before)
