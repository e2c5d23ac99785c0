"""Run `wardrank ...` in a process of its own, without the second that its imports take.

Each process is forked from one that has done those imports and nothing else.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["service.cli.main"])
STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}


def run_command(arguments, environment, cwd, typed):
    """As `subprocess.run`, with the output captured as text."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, *outputs = files = [Path(folder, name) for name in STREAMS]
        stdin.write_text(typed)
        process = FORKS.Process(target=_main, args=(arguments, environment, cwd, files))
        process.start()
        try:
            process.join()
        finally:
            if process.is_alive():
                process.kill()
        printed = (output.read_text() for output in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *printed)


def _main(arguments, environment, cwd, files):
    from service.cli.main import main

    for number, (file, mode) in enumerate(zip(files, STREAMS.values(), strict=True)):
        with file.open(mode) as opened:
            os.dup2(opened.fileno(), number)
    sys.stdin = os.fdopen(0, closefd=False)  # multiprocessing closed it
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    sys.argv = ["wardrank", *arguments]
    main()
