"""The property store against plain RocksDB, at two sizes, and under 64 clients.

Arguments choose among the parts: inserts, scaling, memory, requests, clients.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

from harness import report, run_benchmarks
from property_server import post, serving

COMPONENT = "properties_server"


def inserts() -> None:
    runs = run_benchmarks(COMPONENT, "insert_into", repetitions=25)
    for synced, label in ((1, "synced"), (0, "not synced")):
        ours, floor = runs[f"insert_into_store/{synced}"], runs[f"insert_into_rocksdb/{synced}"]
        assert ours["records"] == floor["records"]
        rate = f"{ours['records'] / ours['seconds']:,.0f} records/s"
        report(f"insert rate / plain RocksDB, {label}", floor["seconds"] / ours["seconds"], rate, at_least=0.85)


def scaling() -> None:
    run = run_benchmarks(COMPONENT, "use_one_entity", repetitions=1)["use_one_entity"]
    for action in ("query", "delete"):
        small, large = run[f"{action}_small"], run[f"{action}_large"]
        times = f"{large:.1f} us and {small:.1f} us"
        report(f"{action} for one entity, 10,000,000 / 100,000 records", large / small, times, at_most=2)


def memory() -> None:
    for records in (3_000_000, 10_000_000):
        run = run_benchmarks(COMPONENT, f"compact_store/{records}/", repetitions=1)[f"compact_store/{records}"]
        work = f"{run['markers']:,.0f} markers in {run['seconds']:.1f} s"
        report(f"peak MiB while compacting {records:,} records", run["peak_mib"], work)


def memory_mib(pid: int, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def disk_record(number: int) -> dict[str, object]:
    tags = {"fs": "xfs", "serial": str(number * 0x9E3779B97F4A7C15 % 2**64)}
    where = {"entity": f"host-{number // 10:08}", "key": {"device": f"sd{number % 10}"}}
    return {"type": "disk", **where, "tags": tags, "date": "2024-01-01T00:00:00Z"}


def requests() -> None:
    """Each request meets a server that has just started, so that it cannot reuse memory that another freed."""
    records, batch = 1_000_000, 10_000
    every = {"type": "disk", "entity": "*", "startDate": "2020-01-01", "endDate": "now"}
    with tempfile.TemporaryDirectory() as folder:
        with serving(folder, "--no-sync") as (_, server):
            for first in range(0, records, batch):
                post(server["url"], "insert", [disk_record(number) for number in range(first, first + batch)])
        for label, action, body, count in [
            ("a query of all", "query", every, records),
            ("a query with last and a limit of 10", "query", every | {"last": True, "limit": 10}, 10),
            ("a delete of all", "delete", {"type": "disk", "entity": "*", "exactMatch": False}, records),
        ]:
            with serving(folder):
                pass  # Replays the write-ahead log, which takes memory too.
            with serving(folder) as (process, server):
                Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # Resets the peak.
                before, started = memory_mib(process.pid, "VmRSS"), time.perf_counter()
                reply = post(server["url"], action, [body])
                seconds, peak = time.perf_counter() - started, memory_mib(process.pid, "VmHWM")
            assert count == (reply.content.count(b'"entity"') if action == "query" else reply.json()["deleted"])
            detail = f"{peak:.0f} MiB at the peak; {seconds:.1f} s"
            report(f"MiB that the server gains, 1,000,000 records: {label}", peak - before, detail, at_most=64)


def clients() -> None:
    runs = run_benchmarks(COMPONENT, "serve_clients", repetitions=1)
    for compacting, label in ((0, "without a compaction"), (1, "while compacting")):
        run = runs[f"serve_clients/{compacting}"]
        assert run["errors"] == 0
        report(f"requests/s, 64 clients, {label}", run["requests"] / run["seconds"], f"p99 {run['p99_ms']:.1f} ms")


if __name__ == "__main__":
    for part in (inserts, scaling, memory, requests, clients):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
