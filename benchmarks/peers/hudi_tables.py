"""The merge-on-read table of the Hudi comparisons, which Spark writes with Hudi's default settings."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from engines import BUILD
from hudi_engines import SparkHudi, start_spark
from iceberg_tables import cached
from small_files import rows_of

RELEASE = "1.1.1"
GROUPS, ROWS_PER_GROUP, UPSERTS = 8, 500_000, 2
ROWS = GROUPS * ROWS_PER_GROUP


@functools.cache
def spark() -> Any:
    return start_spark(RELEASE, BUILD / "benchmark-tables", for_speed=True)


def in_spark(path: Path) -> SparkHudi:
    return SparkHudi(spark(), path, clean_automatic=False)


def rows_at(commit: int) -> pa.Table:
    """After the first, each commit updates a tenth of the rows, and a third of those updates are late."""
    random = np.random.default_rng(commit)
    ids = np.arange(ROWS) if commit == 0 else random.choice(ROWS, ROWS // 10, replace=False)
    columns = rows_of(commit, len(ids)).drop_columns("id")
    return (
        columns.add_column(0, "id", pa.array(ids))
        .append_column("ts", pa.array(random.integers(0, 1000, len(ids)) + (200 if commit else 0)))
        .append_column("part", pa.array(ids // ROWS_PER_GROUP).cast(pa.string()))
    )


def written_by_spark() -> Path:
    def write(table: Path) -> None:
        for commit in range(1 + UPSERTS):
            with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
                pq.write_table(rows_at(commit), file.name, row_group_size=ROWS)
                frame = spark().read.parquet(file.name).coalesce(1)
                in_spark(table).save(frame, "upsert" if commit else "bulk_insert")

    return cached("hudi-logs", write)
