import subprocess
import sys

PROGRAM = """
from core.compiled import compiled, load_cached_loops

@compiled()
def double(number):
    return 2 * number

load_cached_loops()
print(len(double.signatures), len(double.stats.cache_misses))
double(1)
"""


def test_loops_that_an_earlier_process_compiled_are_loaded_and_no_others(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)

    def loaded_and_compiled():
        return subprocess.check_output([sys.executable, program], text=True).split()

    assert loaded_and_compiled() == ["0", "0"]
    assert loaded_and_compiled() == ["1", "0"]
