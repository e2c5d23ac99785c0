"""What the client raises, and what it warns of."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType

from wardrank.replies import Job, Json, printable


class Error(Exception):
    """`code` is stable, and `detail` names the cause. `status` is None if no reply said so."""

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.status = code, detail, status

    def __str__(self) -> str:
        return f"{printable(self.detail)} [{self.code}]"


class Unavailable(Error):
    """The service is down or busy. The same call may work later."""


class NeedsConfirmation(Error):
    """A promotion would change what callers rely on. Each change has a `code` and a `message`."""

    changes: list[Json]


class JobFailed(Error):
    """A job failed or was cancelled."""

    job: Job


class SilentTrial(Error):
    """The model recorded the cases, and gives no scores."""


class Caution(UserWarning):
    """Something that did not stop a call, and that its caller should know."""


# Python shows a warning once, and today's cases may deserve the same one as yesterday's.
warnings.simplefilter("always", Caution, append=True)


def caution(sentences: Iterable[str]) -> None:
    """Warn at the caller's own line, however deep in this package the cause was found."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for sentence in dict.fromkeys(sentences):
        warnings.warn(printable(sentence), Caution, stacklevel=level)
