"""Faults in what a user supplied."""


class InputError(ValueError):
    """Input that cannot be used. `detail` names the cause and what to do; `code` is stable.

    `detail` goes to the sender alone and may quote a cell, so it is never logged.
    """

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class LimitError(InputError):
    """Input past a stated limit of size or nesting."""
