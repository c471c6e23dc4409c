"""Delta log cleanup: the cost of the policies, the rivals on tmpfs, requests on S3, and growth."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3

from delta_engines import DAY, Kernel, age, open_table
from delta_logs import add, write_commit
from engines import dredge, run_dredge
from harness import count_instructions, median_seconds, report, run_benchmarks
from s3_proxy import s3_proxy

COMMITS = 20_000


def make_log(table: Path, commits: int) -> None:
    for version in range(commits):
        write_commit(table, version, [add(version)])
    open_table(table).create_checkpoint()
    age(table, 90)


def instructions(name: str) -> int:
    return count_instructions("core", f"in_memory/{name}/", f"*::{name}(*")


def overhead() -> None:
    ours, same, lean = map(instructions, ("with_policies", "without_policies", "without_a_plan"))
    detail = f"{ours:,} / {same:,}"
    report(
        "log cleanup: instructions / the same algorithm with no policies",
        ours / same,
        detail,
        at_most=1.02,
    )
    report("log cleanup: instructions / a loop with no plan, path check or receipt", ours / lean, f"{lean:,}")


def rivals(scratch: Path) -> None:
    original, table = scratch / "original", scratch / "table"
    make_log(original, COMMITS)
    opened = []

    def reset() -> None:
        assert not table.exists() or len(os.listdir(table / "_delta_log")) == 3, "a side deleted the wrong files"
        shutil.rmtree(table, ignore_errors=True)
        subprocess.run(["cp", "-a", original, table], check=True)

    def reset_and_open() -> None:
        reset()
        opened.append(open_table(table))

    def table_aware() -> float:
        reset()
        runs = run_benchmarks("delta", "cleanup", {"DREDGE_BENCH_TABLE": table}, 1)
        return float(runs["on_table/cleanup"]["seconds"])

    deltalake = median_seconds(lambda: opened.pop().cleanup_metadata(), 5, reset_and_open)
    with Kernel() as kernel:
        request = ["cleanup", table, int(time.time() * 1000), 30 * DAY * 1000]
        median_seconds(lambda: kernel.ask(*request), 3, reset)
        java = median_seconds(lambda: kernel.ask(*request), 5, reset)
    aware = statistics.median(table_aware() for _ in range(5))
    command = median_seconds(lambda: run_dredge("delta", "cleanup", table, "--apply"), 5, reset)
    reset()
    runs = run_benchmarks("core", f"on_tmpfs/.*/{COMMITS}/", repetitions=15)
    ours, bare = (runs[f"on_tmpfs/{side}/{COMMITS}"]["seconds"] for side in ("dredge", "bare"))
    report("cleaning 20,000 commits: time / a bare loop", ours / bare, f"{ours:.4f} s / {bare:.4f} s", at_most=1.1)
    detail = f"deltalake {deltalake:.3f} s, Kernel {java:.3f} s"
    report(
        "cleaning 20,000 commits: the faster rival / cleanup_expired_logs",
        min(deltalake, java) / ours,
        detail,
        at_least=2,
    )
    report(
        "cleaning 20,000 commits: the faster rival / the table-aware cleanup",
        min(deltalake, java) / aware,
        f"{aware:.4f} s",
    )
    report(
        "cleaning 20,000 commits: the faster rival / the whole command",
        min(deltalake, java) / command,
        f"{command:.4f} s",
    )


def requests_on_s3(scratch: Path) -> None:
    bucket, client = os.environ["DREDGE_TEST_S3"].removeprefix("s3://"), boto3.client("s3")
    counts = []
    for deleted in (1000, 4000):
        table = scratch / f"s3-{deleted}"
        make_log(table, deleted + 1)

        def upload(path: Path) -> None:
            client.put_object(Bucket=bucket, Key=str(path.relative_to(scratch)), Body=path.read_bytes())

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(upload, (table / "_delta_log").iterdir()))
        with s3_proxy() as seen:
            receipt = dredge(
                "delta", "cleanup", f"s3://{bucket}/{table.name}", "--retention", "0s", "--force", "--apply"
            )
        assert len(receipt["files"]) == deleted
        counts.append(len(seen))
    slope = (counts[1] - counts[0]) / 3
    report("S3 requests per 1,000 files deleted", slope, f"plus a constant {counts[0] - slope:g}", at_most=3)


def growth() -> None:
    runs = run_benchmarks("core", "on_tmpfs/dredge/10", repetitions=1)
    small, large = (runs[f"on_tmpfs/dredge/{count}"]["seconds"] for count in (100_000, 1_000_000))
    report("time per file at 1,000,000 files / at 100,000", large / small / 10, f"{large:.2f} s / {small:.2f} s")


if __name__ == "__main__":
    overhead()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        rivals(Path(folder))
        requests_on_s3(Path(folder))
    growth()
