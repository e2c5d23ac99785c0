import subprocess
import sys

FOR_TRAINING = {"matplotlib", "scipy.optimize", "scipy.stats", "sklearn"}


def test_the_api_starts_without_the_libraries_that_only_jobs_need():
    code = "import sys, service.app.application, service.app.server; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not FOR_TRAINING.intersection(loaded.stdout.split())
