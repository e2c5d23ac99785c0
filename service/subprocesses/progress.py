"""Where a task records how far it has got, for its parent to see."""

from contextvars import ContextVar

from core.progress import Progress

task_progress: ContextVar[Progress] = ContextVar("task_progress")
