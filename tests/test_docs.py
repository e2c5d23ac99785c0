"""The manual is held to the product."""

import re
from pathlib import Path

import pytest
import typer

from service.cli.main import app
from service.settings import Settings
from wardrank import connection

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def test_the_settings_page_has_every_setting_and_no_other():
    names = {f"WARDRANK_{name.upper()}" for name in Settings.model_fields}
    names.update(re.findall(r'"(WARDRANK_\w+)"', Path(connection.__file__).read_text()))
    assert (
        set(re.findall(r"^\| `(WARDRANK_\w+)`", (ROOT / "docs/settings.md").read_text(), re.M))
        == names
    )


def test_the_command_line_page_has_every_command():
    lines = (ROOT / "docs/cli.md").read_text().splitlines()
    missing = []
    for name, command in typer.main.get_command(app).commands.items():
        row = "".join(
            line for line in lines if line.startswith("|") and f"`wardrank {name}`" in line
        )
        missing += [] if row else [name]
        missing += [
            f"{name} {sub}" for sub in getattr(command, "commands", ()) if f"`{sub}`" not in row
        ]
    assert not missing


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken
