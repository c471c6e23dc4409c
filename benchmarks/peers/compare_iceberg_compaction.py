"""Iceberg's rewrites, verification on, beside warm Spark and iceberg-go. Spark wrote the data, and all write zstd."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from compare_compaction import MIB, TARGET, TURNS, Run, jvm_clock, timed
from compare_stores import run_quietly
from engines import BUILD, dredge, peak_mib
from harness import medians_in_turns, report
from iceberg_engines import IcebergJava
from iceberg_spark import SparkIceberg
from iceberg_tables import cached, written_by_java
from small_files import rows_of, small_files
from spark_session import start_spark

FILES, ROWS = 400, 25_000
GO_COMMAND = "github.com/apache/iceberg-go/cmd/iceberg@v0.7.0"


@functools.cache
def spark() -> Any:
    session = start_spark(BUILD / "benchmark-tables", for_speed=True)
    # So that each file that it reads gives one that it writes.
    session.conf.set("spark.sql.files.openCostInBytes", 128 * MIB)
    return session


def table_of(name: str, files: int, change: Callable[[SparkIceberg], None] | None = None) -> SparkIceberg:
    table = SparkIceberg(spark(), name)

    def write(_: Path) -> None:
        paths = sorted(map(str, small_files(FILES, ROWS).glob("*.parquet")))[:files]
        settings = {"write.target-file-size-bytes": str(TARGET), "write.delete.mode": "merge-on-read"}
        writer = spark().read.parquet(*paths).writeTo(table.name)
        for key, value in settings.items():
            writer.tableProperty(key, value)
        writer.create()
        assert len(table.sql("select 1 from {}.data_files")) == files
        if change:
            change(table)

    cached(f"lake/db/{name}", write)
    return table


def delete_a_tenth(table: SparkIceberg) -> None:
    table.sql("delete from {} where id % 20 = 0")
    for ids in np.split(np.arange(1, FILES * ROWS, 20), 40):
        table.delete_keys(pa.table({"id": ids}))


@contextlib.contextmanager
def undone(table: Path) -> Iterator[None]:
    """A table names its files by their whole paths, so each run is on the same one."""
    before = set(table.rglob("*"))
    hints = {path: path.read_bytes() for path in table.glob("metadata/*version-hint*")}
    try:
        yield
    finally:
        for path in set(table.rglob("*")) - before:
            path.unlink()
        for path, content in hints.items():
            path.write_bytes(content)


def checked_run(table: SparkIceberg, question: str, rewrite: Callable[[], Run]) -> Run:
    with undone(table.path):
        os.sync()
        run = rewrite()
        assert table.in_java().currentSnapshot().operation() == "replace"
        run.answer = table.sql(question)
        run.bytes = table.sql("select sum(file_size_in_bytes) from {}.data_files")[0][0]
    return run


def median_runs(table: SparkIceberg, question: str, *sides: Callable[[], Run]) -> list[Run]:
    checked = [functools.partial(checked_run, table, question, rewrite) for rewrite in sides]
    runs = medians_in_turns(checked, TURNS, key=lambda run: run.cpu)
    answer = table.sql(question)
    assert all(run.answer == answer for run in runs)
    return runs


def by_dredge(table: SparkIceberg, job: str) -> Callable[[], Run]:
    return lambda: timed(lambda: run_quietly("iceberg", job, table.path, "--apply"))


def by_spark(table: SparkIceberg, procedure: str, options: str = "", *, warm_ups: int) -> Callable[[], Run]:
    for _ in range(warm_ups):
        with undone(table.path):
            table.call(procedure, options)
    return lambda: timed(lambda: table.call(procedure, options), jvm_clock(spark()))


def by_iceberg_go(table: SparkIceberg) -> Callable[[], Run]:
    subprocess.run(["go", "install", GO_COMMAND], env=os.environ | {"GOBIN": str(BUILD / "go")}, check=True)
    command = [str(BUILD / "go" / "iceberg"), "--catalog", "hadoop", "--warehouse", str(table.path.parents[1])]
    command += ["compact", "run", "--target-file-size", str(TARGET), table.short_name]
    return lambda: timed(lambda: subprocess.check_output(command))


def report_against_spark(what: str, ours: Run, theirs: Run, target: float) -> None:
    report(f"{what}: warm Spark / Dredge, CPU", theirs.cpu / ours.cpu, f"{ours}; {theirs}", at_least=target)


def race_data(what: str, table: SparkIceberg, target: float) -> None:
    options = ", options => map('remove-dangling-deletes', 'true')"
    sides = [by_dredge(table, "compact"), by_spark(table, "rewrite_data_files", options, warm_ups=2)]
    if shutil.which("go"):
        sides.append(by_iceberg_go(table))
    else:
        print("iceberg-go is left out: there is no Go here")
    ours, theirs, *in_go = median_runs(table, "select count(*), sum(hash(*)) from {}", *sides)
    report_against_spark(what, ours, theirs, target)
    sizes = f"{ours.bytes / MIB:.0f} MiB; {theirs.bytes / MIB:.0f} MiB"
    report("size of its output: Dredge / Spark", ours.bytes / theirs.bytes, sizes)
    for run in in_go:
        report(f"{what}: iceberg-go / Dredge, CPU", run.cpu / ours.cpu, str(run))


def compare_plain() -> None:
    race_data("bin-packing 400 Iceberg files", table_of("plain", FILES), 15)


def compare_deletes() -> None:
    race_data("the same with 10% of rows deleted", table_of("deletes", FILES, delete_a_tenth), 8)


def compare_manifests() -> None:
    table = SparkIceberg(spark(), "manifests")
    with IcebergJava() as java:
        folder = written_by_java(java, 100)
    if not table.path.exists():
        table.path.parent.mkdir(parents=True, exist_ok=True)
        table.path.symlink_to(folder)
    question = "select count(*), sum(hash(file_path, record_count, to_json(upper_bounds))) from {}.data_files"
    sides = by_dredge(table, "compact-manifests"), by_spark(table, "rewrite_manifests", warm_ups=8)
    ours, theirs = median_runs(table, question, *sides)
    report_against_spark("rewriting the manifests of 100,000 files", ours, theirs, 10)


def compare_memory() -> None:
    plain, budget = table_of("plain", FILES).path, 200
    with undone(plain):
        planned, peak = peak_mib("iceberg", "compact", plain), peak_mib("iceberg", "compact", plain, "--apply")
    report("MiB to bin-pack the 400 Iceberg files, beyond its plan", peak - planned, f"{peak:.0f} in all", at_most=200)

    def delete_many_keys(table: SparkIceberg) -> None:
        """Each file deletes a thousand of the table's rows, and has a million keys that it never had."""
        for number in range(105):
            keys = [rows_of(FILES + number, 1_000_000), rows_of(number % 40, ROWS).slice(number // 40 * 1000, 1000)]
            table.delete_keys(pa.concat_tables(keys).select(["token"]), compression="none")

    table = table_of("keys", 40, delete_many_keys)
    size = sum(path.stat().st_size for path in table.path.glob("data/*-keys.parquet")) / MIB
    assert size >= 10 * budget
    peaks = []
    with undone(table.path):
        run = timed(
            lambda: peaks.append(peak_mib("iceberg", "compact", table.path, "--memory", f"{budget}MiB", "--apply"))
        )
        assert dredge("iceberg", "read", table.path)["rows"] == 40 * ROWS - 105_000
    what = f"peak MiB to apply {size:,.0f} MiB of equality deletes under `--memory {budget}MiB`"
    report(what, peaks[0], f"The whole process; {run}", at_most=budget)


if __name__ == "__main__":
    for part in [compare_plain, compare_deletes, compare_manifests, compare_memory]:
        if part.__name__.removeprefix("compare_") in sys.argv[1:] or len(sys.argv) == 1:
            part()
    spark().stop()
