"""A job's states."""

UNFINISHED = ("queued", "running")
