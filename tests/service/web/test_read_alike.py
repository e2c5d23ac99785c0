"""The console reads a file like a live model's training data."""

from tests.service.cohorts import cohort, risk_job
from tests.service.live import unique


def test_a_file_is_read_like_the_training_data(console, site, tmp_path):
    name = unique("monthly")
    site.train(**risk_job(site.upload(cohort(600), missing=["-7"]), name))
    (tmp_path / "april.csv").write_text("age,died\n-7,0\n70,1\n")
    console.open("#/data")
    console.field("Read it like").select_option(label=f"The training data of {name}@1")
    console.check()
    with console.next_page():
        console.page.locator("input[type=file]").set_input_files(tmp_path / "april.csv")
    console.shows(f"Read the file like the training data of {name}@1.")
    console.shows("Read '-7' as missing in 'age'.")
