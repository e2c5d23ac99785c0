"""Answering the question about a code such as 999."""


def test_each_suspected_code_is_named_missing_or_real(console, site):
    cells = [*(88 + row % 13 for row in range(80)), *[999, -99] * 10]
    console.open(f"#/data/{site.upload(chr(10).join(map(str, ['spo2', *cells])).encode())}")
    assert console.rows("Columns")[0][:2] == ["spo2", "Unsettled"]
    console.button("Correct spo2").click()
    console.field("-99 is").select_option(label="A code for not measured")
    console.field("999 is").select_option(label="A real value")
    console.check()
    with console.next_page():
        console.button("Read again").click()
    assert console.rows("Columns")[0][:3] == ["spo2", "Number", "10.0%"]
