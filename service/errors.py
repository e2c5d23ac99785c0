"""Why a request or a start-up is refused. Faults in the input itself are `core.errors`."""


class Refusal(Exception):
    """`code` is stable. `detail` goes to the caller and is never logged."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail


class NotFound(Refusal):
    pass


class Conflict(Refusal):
    pass


class NeedsConfirmation(Conflict):
    """The request would work, but has effects that its sender may not know of."""

    def __init__(self, detail: str, changes: list[dict[str, str]]) -> None:
        super().__init__("needs_confirmation", detail)
        self.changes = changes


class Unauthenticated(Refusal):
    pass


class Forbidden(Refusal):
    pass


class Unsupported(Refusal):
    """The body is in a format that the route does not read."""


class TimedOut(Refusal):
    """The caller stopped sending."""


class TooMany(Refusal):
    """The caller is past a limit that will lift by itself."""


class Unavailable(Refusal):
    """The service cannot do this now, but the same request may work later."""


class SetupError(Exception):
    """The service cannot start, or a command cannot run. The message is one sentence."""
