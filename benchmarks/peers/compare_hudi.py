"""Times a compaction beside warm Spark, and a snapshot beside the hudi package and beside reading without merging."""

import os
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from compare_compaction import MIB, TURNS, Run, copy_of, jvm_clock, timed
from compare_stores import run_quietly
from engines import BUILD, dredge, peak_mib, run_dredge
from harness import SECONDS_PER_UNIT, medians_in_turns, report, run_benchmarks
from hudi import HudiTable
from hudi_tables import GROUPS, ROWS, UPSERTS, in_spark, spark, written_by_spark

SNAPPY_TABLE = BUILD / "bench-input" / "hudi"
APPLY = ("--no-writers", "--time-zone", "UTC", "--apply")


def fingerprint(frame: pl.DataFrame) -> tuple[int, int]:
    """The same for the same rows in any order."""
    return len(frame), int((frame.hash_rows() // (1 << 32)).sum())


def answer_of(table: Path, query_type: str) -> Any:
    frame = in_spark(table).frame({"hoodie.datasource.query.type": query_type}).drop("_hoodie_file_name")
    return frame.selectExpr("count(*)", "sum(hash(*))").collect()


def checked_run(compact: Callable[[Path], Run]) -> Run:
    # Spark remembers what it has listed, so each copy has a name of its own.
    with copy_of(written_by_spark(), uuid.uuid4().hex) as copy:
        os.sync()
        run = compact(copy)
        groups = dredge("hudi", "inspect", copy)["file_groups"]
        assert [len(group["log_paths"]) for group in groups] == [0] * GROUPS
        run.answer, run.bytes = answer_of(copy, "read_optimized"), sum(group["base_bytes"] for group in groups)
    return run


def by_spark(table: Path) -> Run:
    return timed(in_spark(table).run_compactions, jvm_clock(spark()))


def by_dredge(table: Path) -> Run:
    return timed(lambda: run_quietly("hudi", "compact", table, *APPLY))


def compare_compaction() -> None:
    for _ in range(2):
        checked_run(by_spark)
    sides = [lambda: checked_run(by_dredge), lambda: checked_run(by_spark)]
    ours, theirs = medians_in_turns(sides, TURNS, key=lambda run: run.cpu)
    assert ours.answer == theirs.answer == answer_of(written_by_spark(), "snapshot")
    spark().stop()
    report("compacting a Hudi table: warm Spark / Dredge, CPU", theirs.cpu / ours.cpu, f"{ours}; {theirs}", at_least=5)
    sizes = f"{ours.bytes / MIB:.0f} MiB; {theirs.bytes / MIB:.0f} MiB"
    report("size of its output: Dredge / Spark", ours.bytes / theirs.bytes, sizes)
    with copy_of(written_by_spark()) as copy:
        report("peak MiB to compact the Hudi table", peak_mib("hudi", "compact", copy, *APPLY), at_most=300)


def compare_merging(what: str, table: Path, rows: int, target: float | None = None) -> None:
    runs = run_benchmarks("hudi", "hudi_streamed|hudi_unmerged", {"DREDGE_BENCH_INPUT": table}, repetitions=9)
    streamed, unmerged = runs["hudi_streamed"], runs["hudi_unmerged"]
    assert (streamed["rows"], unmerged["rows"]) == (rows, rows + UPSERTS * rows // 10)
    detail = f"{streamed['seconds']:.3f} s against {unmerged['seconds']:.3f} s; peak {streamed['peak_mib']:.0f} MiB"
    report(f"{what}: time / reading without merging", streamed["seconds"] / unmerged["seconds"], detail, at_most=target)


def compare_reading() -> None:
    table = written_by_spark()
    compare_merging("Hudi snapshot", table, ROWS, 1.2)
    run_benchmarks("hudi", "hudi_unmerged", {"DREDGE_BENCH_INPUT": SNAPPY_TABLE}, repetitions=1)  # Writes the table.
    compare_merging("the same on the narrow Snappy table", SNAPPY_TABLE, 10_000_000)

    collected = run_benchmarks("hudi", "hudi_collected", {"DREDGE_BENCH_INPUT": table}, repetitions=3)["hudi_collected"]
    ours = Run(collected["cpu_time"] * SECONDS_PER_UNIT[collected["time_unit"]], collected["seconds"], busy=0)
    theirs = sorted((timed(lambda: HudiTable(str(table)).read()) for _ in range(3)), key=lambda run: run.cpu)[1]
    report("Hudi snapshot in memory: the hudi package / Dredge, CPU", theirs.cpu / ours.cpu, f"{ours}; {theirs}")

    out = table.with_suffix(".parquet")
    run_dredge("hudi", "read", table, "-o", out)
    their_rows = pl.concat(pl.DataFrame(pa.Table.from_batches([batch])) for batch in HudiTable(str(table)).read())
    assert fingerprint(pl.read_parquet(out)) == fingerprint(their_rows)


if __name__ == "__main__":
    for part in [compare_compaction, compare_reading]:
        if part.__name__.removeprefix("compare_") in sys.argv[1:] or len(sys.argv) == 1:
            part()
