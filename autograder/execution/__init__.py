"""Run notebooks quickly, within limits and confined.

The grader's `Executor` hands jobs to a supervisor process. For each job the supervisor has a warm
parent fork a worker, and sends that worker one cell at a time. The warm parent never sees a job.
"""

from autograder.execution.executor import Executor
from autograder.execution.jobs import Cell, CellRun, Job, Limits, Run

__all__ = ["Cell", "CellRun", "Executor", "Job", "Limits", "Run"]
