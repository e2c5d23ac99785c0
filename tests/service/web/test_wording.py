"""Typed numbers and the service's messages, through the modules that every page uses."""

import ast
import random
import re

import pytest

from tests.service.live import ROOT


@pytest.fixture
def run(console):
    def call(module, name, calls):
        return console.page.evaluate(
            """async ([module, name, calls]) => {
                const exported = await import(`/console/static/ui/${module}.js`);
                const options = { labels: new Map([["sbp", "Systolic pressure"]]) };
                return calls.map(text => String(exported[name](text, options)));
            }""",
            [module, name, list(calls)],
        )

    return call


def test_a_number_is_read_with_either_mark_or_else_refused(run):
    read = {"37,5": "37.5", " 37.5 ": "37.5", "0,125": "0.125", "1234,567": "1234.567", "": "null"}
    read |= {"-,5": "-0.5", "1.234": "1.234", "1,2345": "1.2345", "1e-7": "1e-7"}
    read |= dict.fromkeys(["1,234", "-12,500", "1,234.5", "1.234,5", "1 234", "9O", "0x10"], "NaN")
    assert dict(zip(read, run("numbers", "numberOf", read), strict=True)) == read

    draw = random.Random(0)
    grouped = [f"{draw.randrange(1000, 10 ** draw.randint(4, 9)):,}" for _ in range(200)]
    assert set(run("numbers", "numberOf", grouped)) == {"NaN"}


def test_messages_name_controls_and_leave_the_users_text_alone(run):
    said = {
        "`rules.0.below`: Input should be a number.": "Rule 1, “Is below”: it must be a number.",
        "`columns.sbp.range`: wrong.": "Systolic pressure, “Range”: wrong.",
        "The model's 'sbp' is odd. Set `date_order`.": (
            "The model's Systolic pressure ('sbp') is odd. Set “Order of dates”."
        ),
        "'set absent=missing' is not a number.": "'set absent=missing' is not a number.",
    }
    assert dict(zip(said, run("wording", "reword", said), strict=True)) == said


def sentences(folder):
    """Each text in the source, but for docstrings."""
    for path in (ROOT / folder).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and " " in node.value and node not in docstrings:
                yield node.value


def test_no_message_keeps_the_name_of_a_field(run):
    jargon = re.compile(r"absent=|invalid=|categorical|`[a-z]+([_.][a-z]+)*`|set (decimal|date_)")
    folders = ("core", "schemas", "service/jobs", "service/datasets", "service/scoring")
    messages = [text for folder in folders for text in sentences(folder) if jargon.search(text)]
    assert len(messages) > 100
    assert [text for text in run("wording", "reword", messages) if jargon.search(text)] == []


def test_a_table_fits_every_screen_and_the_check_sees_one_that_does_not(console, pneumonia):
    console.open(f"#/models/{pneumonia}/inputs")
    console.check_widths("inputs")
    console.page.set_viewport_size({"width": 390, "height": 844})
    assert console.cut_off() == []
    console.page.locator(".stacked").evaluate("frame => frame.classList.remove('stacked')")
    assert console.cut_off() != []
