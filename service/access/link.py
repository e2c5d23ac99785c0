"""The owner's sign-in link. It is held in memory alone, and works once."""

import secrets
import time

from service.access.keys import digest
from service.errors import Unauthenticated

MINUTES = 10


class OwnerLink:
    """Redeemed from the event loop alone, so it needs no lock."""

    def __init__(self) -> None:
        self._deadlines: dict[str, float] = {}

    def issue(self) -> str:
        token = secrets.token_urlsafe(32)
        self._deadlines = {digest(token): time.time() + 60 * MINUTES}
        return token

    def redeem(self, token: str) -> None:
        if self._deadlines.pop(digest(token), 0) < time.time():
            raise Unauthenticated(
                "invalid_link",
                f"A sign-in link works once, and for {MINUTES} minutes. Sign in with a key, or"
                " restart `wardrank serve` for a new link.",
            )
