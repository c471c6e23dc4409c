"""`dredge delta compact`, verification on, beside deltalake and warm Spark. Every side writes Snappy."""

import contextlib
import functools
import itertools
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deltalake import WriterProperties

from compare_stores import MINIO, run_quietly
from delta_engines import open_table
from distant_store import at_a_distance
from engines import dredge, duckdb_connection, peak_mib
from harness import median_seconds, medians_in_turns, report
from small_files import SESSIONS, USERS, small_files
from spark_session import start_spark
from store_tables import upload

MIB = 1 << 20
TARGET = 256 * MIB
TURNS = 5
ZORDER = ["user", "session"]
SUMMARY = 'count(*), sum(hash(id, "at", user, session, amount, score, token, country, status, category))'


@dataclass
class Run:
    cpu: float
    wall: float
    busy: float  # The share of the whole machine that was.
    bytes: int = 0
    scan: float = 0
    answer: Any = None

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s of CPU in {self.wall:.2f} s"


def own_cpu_seconds() -> float:
    """Of this process and of the children that have ended."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def process_clock(pid: int) -> Callable[[], float]:
    figures = Path(f"/proc/{pid}/stat")
    return lambda: sum(map(int, figures.read_text().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


def jvm_clock(spark: Any) -> Callable[[], float]:
    return process_clock(spark.sparkContext._jvm.ProcessHandle.current().pid())


def idle_seconds() -> float:
    """Of the average core."""
    ticks = sum(map(int, Path("/proc/stat").read_text().split()[4:6]))
    return ticks / os.sysconf("SC_CLK_TCK") / (os.cpu_count() or 1)


def timed(action: Callable[[], object], cpu_seconds: Callable[[], float] = own_cpu_seconds) -> Run:
    cpu, wall, idle = cpu_seconds(), time.perf_counter(), idle_seconds()
    action()
    wall = time.perf_counter() - wall
    return Run(cpu_seconds() - cpu, wall, 1 - (idle_seconds() - idle) / wall)


@contextlib.contextmanager
def copy_of(table: Path, name: str = "copy") -> Iterator[Path]:
    copy = table.with_name(f"{table.name}-{name}")
    shutil.rmtree(copy, ignore_errors=True)
    subprocess.run(["cp", "-al", table, copy], check=True)
    try:
        yield copy
    finally:
        shutil.rmtree(copy)


def scan(table: Path) -> Any:
    with duckdb_connection() as connection:
        return connection.execute(f"select {SUMMARY} from read_parquet(?)", [open_table(table).file_uris()]).fetchone()


def checked_run(table: Path, compact: Callable[[Path], Run]) -> Run:
    with copy_of(table) as copy:
        os.sync()
        run = compact(copy)
        run.bytes = dredge("delta", "inspect", copy)["bytes"]
        run.answer = scan(copy)
        run.scan = median_seconds(lambda: scan(copy), 3)
    return run


def median_runs(table: Path, *sides: Callable[[Path], Run]) -> list[Run]:
    checked = [functools.partial(checked_run, table, compact) for compact in sides]
    return medians_in_turns(checked, TURNS, key=lambda run: run.cpu)


def by_dredge(table: object, *flags: object) -> Run:
    return timed(lambda: run_quietly("delta", "compact", table, "--apply", *flags))


def by_deltalake(table: object, target: int = TARGET, zorder: list[str] | None = None) -> Run:
    options: dict[str, Any] = {"target_size": target, "writer_properties": WriterProperties(compression="SNAPPY")}
    if zorder:
        return timed(lambda: open_table(table).optimize.z_order(zorder, **options))
    return timed(lambda: open_table(table).optimize.compact(**options))


def race(what: str, table: Path, target: float) -> Run:
    ours, theirs = median_runs(table, by_dredge, by_deltalake)
    assert ours.answer == theirs.answer == scan(table)
    report(f"compacting {what}: deltalake / Dredge, CPU", theirs.cpu / ours.cpu, f"{ours}; {theirs}", at_least=target)
    sizes = f"{ours.bytes / MIB:.0f} MiB; {theirs.bytes / MIB:.0f} MiB"
    report(f"size of the output from {what}: Dredge / deltalake", ours.bytes / theirs.bytes, sizes, at_most=1.1)
    scans = f"{ours.scan:.2f} s; {theirs.scan:.2f} s"
    report(f"DuckDB's scan of the output from {what}: Dredge / deltalake", ours.scan / theirs.scan, scans, at_most=1.3)
    return ours


def compare_plain() -> None:
    race("400 files", small_files(400, 25_000), 4)


def compare_dictionaries() -> None:
    race("400 files of dictionaries", small_files(400, 25_000, all_dictionaries=True), 1.5)


def compare_tiny() -> None:
    race("10,000 files", small_files(10_000, 200, all_dictionaries=True), 3)


def compare_spark() -> None:
    table = small_files(400, 25_000)
    spark: Any = start_spark(table.parent, for_speed=True)
    spark.conf.set("spark.databricks.delta.optimize.maxFileSize", TARGET)
    numbers = itertools.count()

    def by_spark(copy: Path) -> Run:
        # Spark remembers a table by its path.
        with copy_of(table, f"spark{next(numbers)}") as fresh:
            run = timed(lambda: spark.sql(f"OPTIMIZE delta.`{fresh}`").collect(), jvm_clock(spark))
            shutil.rmtree(copy)
            subprocess.run(["cp", "-al", fresh, copy], check=True)
        return run

    for _ in range(2):
        checked_run(table, by_spark)
    ours, theirs = median_runs(table, by_dredge, by_spark)
    spark.stop()
    assert ours.answer == theirs.answer
    report("compacting 400 files: warm Spark / Dredge, CPU", theirs.cpu / ours.cpu, f"{ours}; {theirs}", at_least=15)


def share_skipped(table: Path) -> float:
    """Over ranges of a twentieth of each column, and of both."""
    filters = []
    for step in range(20):
        user = f"user between {USERS * step // 20} and {USERS * (step + 1) // 20}"
        other = step * 7 % 20
        session = f"session between {SESSIONS * other // 20} and {SESSIONS * (other + 1) // 20}"
        filters += [user, session, f"{user} and {session}"]
    scans = [dredge("delta", "files", table, "--where", where) for where in filters]
    return 1 - sum(len(found["files"]) / found["files_total"] for found in scans) / len(scans)


def compare_zorder() -> None:
    table, target, skipped = small_files(400, 25_000), 32 * MIB, {}

    def noting(name: str, compact: Callable[[Path], Run]) -> Callable[[Path], Run]:
        def run(copy: Path) -> Run:
            result = compact(copy)
            skipped[name] = share_skipped(copy)
            return result

        return run

    ours, theirs = median_runs(
        table,
        noting("ours", lambda copy: by_dredge(copy, "--zorder-by", ",".join(ZORDER), "--target-size", target)),
        noting("theirs", lambda copy: by_deltalake(copy, target, ZORDER)),
    )
    assert ours.answer == theirs.answer
    report("Z-order of 400 files: deltalake / Dredge, CPU", theirs.cpu / ours.cpu, f"{ours}; {theirs}", at_least=1.5)
    shares = f"{skipped['ours']:.0%}; {skipped['theirs']:.0%}"
    report("files skipped after it: Dredge / deltalake", skipped["ours"] / skipped["theirs"], shares, at_least=1)


def compare_store() -> None:
    table, numbers = small_files(400, 25_000), itertools.count()

    def on_store(compact: Callable[[str], Run]) -> Run:
        with copy_of(table, f"store{next(numbers)}") as copy:
            url = upload(copy)
        os.sync()
        with at_a_distance(MINIO):
            run = compact(url)
        assert len(open_table(url).file_uris()) <= 3
        return run

    sides = [lambda: on_store(lambda url: by_dredge(url, "--no-writers")), lambda: on_store(by_deltalake)]
    ours, theirs = medians_in_turns(sides, TURNS, key=lambda run: run.wall)
    report(
        "compacting 400 files on MinIO: deltalake / Dredge, wall",
        theirs.wall / ours.wall,
        f"{ours}, with the machine {ours.busy:.0%} busy; {theirs}",
        at_least=2,
    )


def compare_memory() -> None:
    table = small_files(1600, 25_000)
    size = dredge("delta", "inspect", table)["bytes"] / MIB
    with copy_of(table) as copy:
        planned = peak_mib("delta", "compact", copy)
        peak = peak_mib("delta", "compact", copy, "--apply")
    report(f"MiB to bin-pack {size:,.0f} MiB, beyond its plan", peak - planned, f"{peak:.0f} in all", at_most=200)
    with copy_of(small_files(400, 25_000), "memory") as copy:
        url = upload(copy)
    with at_a_distance(MINIO):
        planned = peak_mib("delta", "compact", url)
        peak = peak_mib("delta", "compact", url, "--no-writers", "--apply")
    report("MiB to bin-pack the 400 files on MinIO, beyond its plan", peak - planned, f"{peak:.0f} in all", at_most=200)
    budget = int(size / 10)
    with copy_of(table) as copy:
        peak = peak_mib("delta", "compact", copy, "--sort-by", "user", "--memory", f"{budget}MiB", "--apply")
        assert scan(copy) == scan(table)
    report("peak MiB to sort it, with a tenth of that as `--memory`", peak, "The whole process", at_most=budget)


if __name__ == "__main__":
    parts = [
        compare_plain,
        compare_spark,
        compare_dictionaries,
        compare_tiny,
        compare_zorder,
        compare_store,
        compare_memory,
    ]
    for part in parts:
        if part.__name__.removeprefix("compare_") in sys.argv[1:] or len(sys.argv) == 1:
            part()
