"""A child keeps a fair share of the CPU, but yields to requests and is first killed for memory."""

import ctypes
import os
import platform
import struct
import sys
from contextlib import suppress
from pathlib import Path

NICENESS = 4  # 0.4 of the usual weight. Less delays requests, and much more starves the child.
# Since Linux 6.12, a waking thread preempts one that has a longer time slice. The usual slice is
# a few milliseconds at most, and a longer one changes no thread's share.
SLICE_NANOSECONDS = 10_000_000
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # system calls that Python does not wrap


def lower_priority(pid: int) -> None:
    """Whatever the system refuses is left as it was."""
    niceness = min(19, os.nice(0) + NICENESS)
    with suppress(OSError):
        os.setpriority(os.PRIO_PGRP, pid, niceness)
    if sys.platform != "linux":
        return
    with suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
    with suppress(OSError):
        os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))  # It preempts nobody.
    if number := _SCHED_SETATTR.get(platform.machine()):
        # struct sched_attr: size, policy, flags, nice, priority, runtime, deadline, period
        fields = (48, os.SCHED_BATCH, 0, niceness, 0, SLICE_NANOSECONDS, 0, 0)
        ctypes.CDLL(None).syscall(number, pid, struct.pack("IIQiIQQQ", *fields), 0)
