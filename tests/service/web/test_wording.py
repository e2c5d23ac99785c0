"""Typed numbers and the service's messages, through the modules that every page uses."""

import random

import pytest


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


def test_a_table_fits_every_screen_and_the_check_sees_one_that_does_not(console, pneumonia):
    console.open(f"#/models/{pneumonia}/inputs")
    console.check_widths("inputs")
    console.page.set_viewport_size({"width": 390, "height": 844})
    assert console.cut_off() == []
    console.page.locator(".stacked").evaluate("frame => frame.classList.remove('stacked')")
    assert console.cut_off() != []
