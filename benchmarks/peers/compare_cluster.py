"""The driver's share of a compaction on Spark's executors, and what it spends on each file and each group."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dredge
import dredge.spark
from cluster import two_executors
from compare_compaction import copy_of
from engines import peak_mib
from harness import report
from small_files import small_files
from store_tables import upload


def statuses() -> dict[int, list[str]]:
    """The fields of each process's status, from the third."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            found[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
    return found


def cpu_seconds(jvm: int) -> tuple[float, float]:
    """Of this process and Spark's driver; and of all that the driver has started, living or not."""
    every = statuses()
    below = [pid for pid, fields in every.items() if int(fields[1]) == jvm]
    for parent in below:
        below += [pid for pid, fields in every.items() if int(fields[1]) == parent]
    driver = sum(int(ticks) for pid in (os.getpid(), jvm) for ticks in every[pid][11:13])
    executors = sum(int(ticks) for pid in below for ticks in every[pid][11:15])
    return driver / os.sysconf("SC_CLK_TCK"), executors / os.sysconf("SC_CLK_TCK")


@dataclass
class Shares:
    driver: float
    executors: float
    receipt: dredge.Report


def compact(spark: Any, table: Path, target_size: str) -> Shares:
    jvm = spark.sparkContext._jvm.ProcessHandle.current().pid()
    with copy_of(table, f"by-{target_size}") as copy:
        spread = dredge.DeltaTable(upload(copy), workers=dredge.spark.Executors(spark))
    before = cpu_seconds(jvm)
    # The jobs' type stubs are made with the wheel.
    receipt = spread.compact(target_size=target_size, no_writers=True, apply=True)  # type: ignore[attr-defined]
    after = cpu_seconds(jvm)
    return Shares(after[0] - before[0], after[1] - before[1], receipt)


def main(spark: Any) -> None:
    tiny = small_files(10_000, 200, all_dictionaries=True)
    compact(spark, tiny, "1MiB")  # It warms the JVMs up.

    large = compact(spark, small_files(1600, 25_000), "256MiB")
    figures = f"{large.driver:.2f} s; the executors {large.executors:.1f} s, for {len(large.receipt.groups)} groups"
    report("the driver's share of the CPU time, 2,194 MiB", large.driver / (large.driver + large.executors), figures)
    report("MiB that executors rewrite in a second of CPU", large.receipt.bytes_in / 2**20 / large.executors)

    few = compact(spark, tiny, "256MiB")
    report("the driver's microseconds of CPU for each file", few.driver / 10_000 * 1e6, "10,000 files in one group")
    peaks = [peak_mib("delta", "compact", small_files(files, 200, all_dictionaries=True)) for files in (1000, 10_000)]
    report("KiB of its plan for each file", (peaks[1] - peaks[0]) * 1024 / 9000, "From 1,000 files to 10,000")
    many = compact(spark, tiny, "256KiB")
    groups = len(many.receipt.groups)
    report("its milliseconds for each group", (many.driver - few.driver) / groups * 1e3, f"The same in {groups} groups")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, two_executors(Path(folder)) as session:
        main(session)
