"""The property store against plain RocksDB, at two sizes, and under 64 clients.

Arguments choose among the parts: inserts, scaling, memory, clients.
"""

import sys

from harness import report, run_benchmarks

COMPONENT = "properties_server"


def inserts() -> None:
    runs = run_benchmarks(COMPONENT, "insert_into")
    for synced, label in ((1, "synced"), (0, "not synced")):
        ours, floor = runs[f"insert_into_store/{synced}"], runs[f"insert_into_rocksdb/{synced}"]
        assert ours["records"] == floor["records"]
        rate = f"{ours['records'] / ours['seconds']:,.0f} records/s"
        report(f"insert rate / plain RocksDB, {label}", floor["seconds"] / ours["seconds"], rate, at_least=0.6)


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


def clients() -> None:
    runs = run_benchmarks(COMPONENT, "serve_clients", repetitions=1)
    for compacting, label in ((0, "without a compaction"), (1, "while compacting")):
        run = runs[f"serve_clients/{compacting}"]
        assert run["errors"] == 0
        report(f"requests/s, 64 clients, {label}", run["requests"] / run["seconds"], f"p99 {run['p99_ms']:.1f} ms")


if __name__ == "__main__":
    for part in (inserts, scaling, memory, clients):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
