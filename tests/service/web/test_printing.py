"""The browser's own Print, on a page that shows a report."""

import io
import os
import re
from pathlib import Path

from playwright.sync_api import expect
from pypdf import PdfReader

NOTHING_CUT = """() => [...document.querySelectorAll("html, section")]
    .every(part => part.scrollWidth <= part.clientWidth + 1)"""


def pages_of(pdf):
    return [re.sub(r"\s", "", page.extract_text()) for page in PdfReader(io.BytesIO(pdf)).pages]


def test_printing_the_console_gives_the_whole_report_as_it_prints_alone(console, site, pneumonia):
    console.open(f"#/models/{pneumonia}/report")
    report = console.page.frame_locator("iframe")
    expect(report.locator("footer")).to_be_visible()
    console.check_widths("report")
    console.page.set_viewport_size({"width": 390, "height": 844})
    console.page.frames[1].wait_for_function(NOTHING_CUT)
    pdf = console.page.pdf(prefer_css_page_size=True)
    if folder := os.environ.get("SCREENSHOTS"):
        Path(folder, "report.pdf").write_bytes(pdf)
    pages = pages_of(pdf)

    # Each heading, row and figure's caption lies whole on one page.
    parts = report.locator("h1, h2, h3, tr, figcaption, .findings li, footer").all_inner_texts()
    texts = [re.sub(r"\s", "", part) for part in parts]
    assert len(texts) > 100
    assert [text for text in texts if not any(text in page for page in pages)] == []
    assert all(f"Page{k}of{len(pages)}" in page for k, page in enumerate(pages, 1))
    assert "Signout" not in "".join(pages)

    alone = console.context.browser.new_page()
    alone.set_content(site.http.get(f"/v1/models/{pneumonia}/report.html").text)
    assert pages == pages_of(alone.pdf(prefer_css_page_size=True))
    alone.close()

    console.follow("Inputs")
    assert "Missingintraining" in "".join(pages_of(console.page.pdf()))
    expect(console.page.locator(".printed")).to_have_count(0)
