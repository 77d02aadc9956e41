"""The tasks, by name."""

from . import code, data, files, office, web
from .task import Task

TASKS: dict[str, Task] = {task.name: task for group in (files, code, data, web, office) for task in group.TASKS}
SAMPLE = ("tidy", "backup", "fix-bug", "top-customers", "invoice")
