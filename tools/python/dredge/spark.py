"""Spreads Dredge's work over Apache Spark. The driver plans and commits, and the executors write and delete.

workers = dredge.spark.Executors(spark)
dredge.DeltaTable("s3://lake/events", workers=workers).compact(apply=True)
dredge.Lake("s3://lake", workers=workers).sweep(policy="nightly.toml", apply=True)
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

__all__ = ["Executors"]


class Executors:
    """The executors of a SparkSession or a SparkContext, as `workers`. Each needs the same release of Dredge.

    Args:
        spark: Not one of Spark Connect, which has no tasks of its own.
        slots: How many tasks can run at once. The default is Spark's default parallelism when a job starts.
    """

    def __init__(self, spark: Any, *, slots: int | None = None) -> None:
        self._context = getattr(spark, "sparkContext", spark)
        self._slots = slots
        self._cores_of_task = int(self._context.getConf().get("spark.task.cpus", "1"))

    @property
    def slots(self) -> int:
        """How many tasks they run at once."""
        return self._slots or max(self._context.defaultParallelism // self._cores_of_task, 1)

    @property
    def threads(self) -> int:
        """Those of a task. With one, it would make only one request at a time."""
        return max(self._cores_of_task, 2)

    def map(self, function: Callable[[str], str], tasks: list[str]) -> list[str]:
        """Runs one Spark job, with a task for each."""
        self._context.setJobDescription("Dredge")
        try:
            return list(self._context.parallelize(tasks, len(tasks)).map(function).collect())
        except Exception as error:
            raise RuntimeError(_cause_of(error)) from error


def _cause_of(error: Exception) -> str:
    """Spark's message has the stacks of both languages. The frames are indented."""
    lines = [line for line in str(error).splitlines() if line and not line[0].isspace()]
    telling = [line for line in lines if line.startswith(("dredge.", "ModuleNotFoundError", "ImportError"))]
    return " ".join(telling[:1] or lines[:2])[:1000]
