"""Progress of a long computation whose parts may run on several threads."""

import math
import threading
from collections.abc import Sequence

CURVE_POINTS = 200


class Progress:
    """A part of the work. Parts report to their whole, which another thread may read."""

    def __init__(self, whole: "Progress | None" = None, share: float = 1.0) -> None:
        self.fraction = 0.0
        self.stage = ""
        self.curve: list[float] = []
        self._whole = whole
        self._share = share
        self._lock = threading.Lock()
        self._tracer: Progress | None = None

    def split(self, weights: Sequence[float]) -> list["Progress"]:
        """Parts that together make up what remains of this one."""
        remaining = (1.0 - self.fraction) / sum(weights)
        return [Progress(self, weight * remaining) for weight in weights]

    def reach(self, fraction: float) -> None:
        """Record that this part is so far along. Progress never goes back."""
        self._advance(max(0.0, min(fraction, 1.0) - self.fraction))

    def begin(self, stage: str) -> None:
        """Say in a few words what is being done."""
        self.stage = stage
        if self._whole:
            self._whole.begin(stage)

    def trace(self, error: float) -> None:
        """Add an epoch's halt-set error to the validation curve, if this part's is the one shown.

        The first part to trace owns the curve, so that parallel folds do not interleave on it.
        """
        root = self._root()
        with root._lock:
            root._tracer = root._tracer or self
            if root._tracer is self and math.isfinite(error):
                root.curve.append(float(error))

    def shown_curve(self) -> list[float]:
        """The curve, thinned evenly to a length that can be sent with every report of progress."""
        return self.curve[:: 1 + len(self.curve) // CURVE_POINTS]

    def _root(self) -> "Progress":
        return self._whole._root() if self._whole else self

    def _advance(self, step: float) -> None:
        with self._lock:
            self.fraction = min(1.0, self.fraction + step)
        if self._whole:
            self._whole._advance(step * self._share)
