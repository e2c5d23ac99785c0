"""Each caller's request rate, as a token bucket that holds a minute's worth."""

import time

from service.access.callers import Caller
from service.errors import TooMany


class RateLimiter:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, default_per_minute: int) -> None:
        self._default = default_per_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def admit(self, caller: Caller) -> None:
        limit = caller.requests_per_minute or (None if caller.role == "admin" else self._default)
        if limit is None:
            return
        moment = time.monotonic()
        tokens, counted_at = self._buckets.get(caller.name, (limit, moment))
        tokens = min(limit, tokens + (moment - counted_at) * limit / 60)
        if tokens < 1:
            raise TooMany(
                "rate_limited",
                f"This key may make {limit} requests a minute. Slow down, or send batches.",
            )
        self._buckets[caller.name] = (tokens - 1, moment)
