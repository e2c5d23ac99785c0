import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

from service.subprocesses.priority import SLICE_NANOSECONDS, lower_priority

KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


@pytest.mark.skipif(platform.system() != "Linux" or KERNEL < (6, 12), reason="needs Linux 6.12")
def test_a_child_has_a_long_time_slice_and_nearly_its_parents_weight():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0) as child:
        lower_priority(child.pid)
        assert os.sched_getscheduler(child.pid) == os.SCHED_BATCH
        assert os.getpriority(os.PRIO_PROCESS, child.pid) == min(19, os.nice(0) + 4)
        scheduling = Path(f"/proc/{child.pid}/sched").read_text()
        assert re.search(rf"se\.slice\s*:\s*{SLICE_NANOSECONDS}\n", scheduling)
