"""A progress bar for terminals and notebooks. Logs and pipes get none."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wardrank.replies import printable

BAR, LABEL = 24, 45  # characters, so that the line fits in 80


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Gives a function that shows a share from 0 to 1, and a label."""
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    stream = sys.stdout if in_notebook else sys.stderr  # A notebook paints stderr red.
    is_watched = in_notebook or bool(stream and stream.isatty())
    shown = ""

    def show(share: float, label: str) -> None:
        nonlocal shown
        bar = "#" * int(share * BAR)
        line = f"\r[{bar:.<{BAR}}] {share:4.0%} {printable(label):<{LABEL}.{LABEL}}"
        if is_watched and line != shown:
            print(shown := line, end="", file=stream, flush=True)

    try:
        yield show
    finally:
        if shown:
            print(file=stream, flush=True)
