"""The Iceberg tables that the comparisons use. Each is written once, under build/benchmark-tables."""

import random
import shutil
import statistics
import struct
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.typedef import Record
from pyiceberg.types import DoubleType, IntegerType, LongType, NestedField, StringType

from engines import BUILD, dredge
from harness import run_benchmarks
from iceberg_engines import IcebergJava

COLUMNS = range(16)


def cached(name: str, write: Callable[[Path], object]) -> Path:
    table = BUILD / "benchmark-tables" / name
    stamp = table.with_suffix(".written")
    if not stamp.exists():
        shutil.rmtree(table, ignore_errors=True)
        table.mkdir(parents=True)
        write(table)
        stamp.touch()
    return table


def bound(column: int, number: int) -> bytes:
    if column % 4 == 3:
        return b"value-%d" % (1_000_000_000 + number)
    return struct.pack("<" + "qid"[column % 4], number / 7 if column % 4 == 2 else number)


def data_file(table: Path, partition: int, number: int, generator: random.Random) -> DataFile:
    """Column c0 has one of a hundred ranges, so that c0 = 4200 keeps 1% of the files of every manifest."""
    records = generator.randrange(100_000, 200_000)
    lows = [number % 100 * 100, partition, *(generator.randrange(1_000_000_000) for _ in COLUMNS[2:])]
    return DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=f"{table}/data/c1={partition}/00000-{number}-{uuid.UUID(int=generator.getrandbits(128))}.parquet",
        file_format=FileFormat.PARQUET,
        partition=Record(partition),
        record_count=records,
        file_size_in_bytes=8_000_000,
        column_sizes={i + 1: generator.randrange(100_000, 1_000_000) for i in COLUMNS},
        value_counts={i + 1: records for i in COLUMNS},
        null_value_counts={i + 1: generator.randrange(100) for i in COLUMNS},
        nan_value_counts={},
        lower_bounds={i + 1: bound(i, lows[i]) for i in COLUMNS},
        upper_bounds={i + 1: bound(i, lows[i] + (0 if i == 1 else 99)) for i in COLUMNS},
        split_offsets=[4],
    )


def write_with_pyiceberg(folder: Path) -> None:
    catalog = SqlCatalog("benchmark", uri="sqlite:///:memory:")
    catalog.create_namespace("db")
    types = [LongType(), IntegerType(), DoubleType(), StringType()]
    schema = Schema(*(NestedField(i + 1, f"c{i}", types[i % 4]) for i in COLUMNS))
    spec = PartitionSpec(PartitionField(2, 1000, IdentityTransform(), "c1"))
    table = catalog.create_table("db.table", schema, location=str(folder), partition_spec=spec)
    generator = random.Random(1)
    for partition in range(100):
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for number in range(1000):
                append.append_data_file(data_file(folder, partition, number, generator))


def written_by_pyiceberg() -> Path:
    return cached("iceberg-pyiceberg-100", write_with_pyiceberg)


def written_by_java(java: IcebergJava, manifests: int) -> Path:
    """It has 1,000 files in each manifest."""
    return cached(f"iceberg-java-{manifests}", lambda table: java("write_scan_workload", table, count=manifests))


def metadata_file(table: Path) -> str:
    return str(dredge("iceberg", "manifests", table)["metadata_file"])


def time_dredge(job: str, table: Path, repetitions: int = 5) -> dict[str, Any]:
    return run_benchmarks("iceberg", f"on_table/{job}/", {"DREDGE_BENCH_TABLE": table}, repetitions)[f"on_table/{job}"]


def time_warm_java(java: IcebergJava, action: str, table: Path, warm_ups: int) -> tuple[float, set[str]]:
    """The median of five runs, and the paths that Java found."""
    file = metadata_file(table)
    runs = [java(action, file) for _ in range(warm_ups + 5)][warm_ups:]
    return statistics.median(run["seconds"] for run in runs), set(runs[-1]["paths"])
