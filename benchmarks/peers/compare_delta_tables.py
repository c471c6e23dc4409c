"""Delta snapshots, checkpoints and vacuum plans, beside deltalake and Delta Kernel."""

import os
import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow.parquet as pq

from delta_engines import Kernel, age, open_table
from delta_logs import OLD_MS, add, data_path, remove, write_commit
from engines import BUILD, DREDGE, measured
from harness import median_seconds, report, run_benchmarks

FILES, COMMITS, PER_COMMIT = 1_000_000, 100, 1000
LIVE = FILES + COMMITS * PER_COMMIT * 4 // 5


def cached(name: str, make: Callable[[Path], None]) -> Path:
    table = BUILD / "bench-data" / name
    if not (table / "_made").exists():
        shutil.rmtree(table, ignore_errors=True)
        make(table)
        (table / "_made").touch()
    return table


def make_large_log(table: Path) -> None:
    """A checkpoint of 1,000,000 files, then commits that each add 900 files and remove 100."""
    write_commit(table, 0, map(add, range(FILES)))
    open_table(table).create_checkpoint()
    never_expires_ms = int(time.time() + 3650 * 86_400) * 1000
    for commit in range(COMMITS):
        adds = map(add, range(FILES + commit * 900, FILES + (commit + 1) * 900))
        removes = (remove(number * 97, never_expires_ms) for number in range(commit * 100, (commit + 1) * 100))
        write_commit(table, commit + 1, [*adds, *removes])


def make_partitions(table: Path) -> None:
    """200,000 files in 1,000 partitions: 160,000 live, 20,000 removed long ago and 20,000 orphans."""
    write_commit(table, 0, map(add, range(180_000)))
    write_commit(table, 1, (remove(number, OLD_MS) for number in range(20_000)))
    open_table(table).create_checkpoint()
    for number in range(200_000):
        path = table / data_path(number)
        path.parent.mkdir(exist_ok=True)
        path.touch()
    age(table, 90)


def ours(job: str, table: Path, repetitions: int = 7) -> tuple[float, int]:
    run = run_benchmarks("delta", job, {"DREDGE_BENCH_TABLE": table}, repetitions)[f"on_table/{job}"]
    return run["seconds"], int(run["files"])


def peak_bytes(*arguments: object) -> float:
    return measured(DREDGE, *arguments)[1] * 2**20


def snapshot(table: Path, kernel: Kernel) -> None:
    assert int(kernel.ask("files", table)) == len(open_table(table).file_uris()) == LIVE
    median_seconds(lambda: kernel.ask("files", table), 2)
    java = median_seconds(lambda: kernel.ask("files", table), 3)
    rust = median_seconds(lambda: open_table(table), 3)
    seconds, files = ours("snapshot", table)
    assert files == LIVE
    detail = f"{seconds:.3f} s; deltalake {rust:.2f} s, Kernel {java:.2f} s"
    report("snapshot of 1,000,000 files: the faster rival / Dredge", min(rust, java) / seconds, detail, at_least=3)
    seconds, files = ours("with_details", table)
    assert files == LIVE
    report("the same with partition values and statistics", min(rust, java) / seconds, f"{seconds:.3f} s", at_least=5)
    report(
        "Delta snapshot: peak bytes a file, whole process", peak_bytes("delta", "inspect", table) / LIVE, at_most=300
    )


def checkpoint(table: Path, kernel: Kernel) -> None:
    log = table / "_delta_log"
    written, hint = log / f"{COMMITS:020}.checkpoint.parquet", (log / "_last_checkpoint").read_bytes()

    def reset() -> None:
        if written.exists():
            assert pq.read_metadata(written).num_rows == FILES + COMMITS * 900 + 2, "a side wrote the wrong actions"
        for path in [written, *log.glob(".*.crc")]:
            path.unlink(missing_ok=True)
        (log / "_last_checkpoint").write_bytes(hint)

    def ours_once() -> float:
        reset()
        return ours("checkpoint", table, 1)[0]

    try:
        rust = median_seconds(lambda: open_table(table).create_checkpoint(), 3, reset)
        times = [median_seconds(lambda: kernel.ask("checkpoint", table, COMMITS), 1, reset) for _ in range(2)]
        seconds = statistics.median(ours_once() for _ in range(5))
    finally:
        reset()
    detail = f"{seconds:.2f} s; deltalake {rust:.2f} s, Kernel {min(times):.2f} s"
    report("the next checkpoint: the faster rival / Dredge", min(rust, *times) / seconds, detail, at_least=1.5)


def vacuum(table: Path) -> None:
    assert len(open_table(table).vacuum(full=True)) == 40_000
    rust = median_seconds(lambda: open_table(table).vacuum(full=True), 3)
    seconds, files = ours("vacuum_plan", table)
    assert files == 40_000
    report(
        "vacuum plan of 200,000 files: deltalake / Dredge",
        rust / seconds,
        f"{seconds:.3f} s; deltalake {rust:.2f} s",
        at_least=3,
    )


if __name__ == "__main__":
    large, partitioned = cached("delta-large", make_large_log), cached("delta-partitions", make_partitions)
    os.sync()
    with Kernel() as running:
        snapshot(large, running)
        checkpoint(large, running)
    vacuum(partitioned)
