"""Requests, time and memory on an object store that is 30 ms away, beside deltalake and PyIceberg."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from pyarrow.fs import FileSelector, S3FileSystem
from pyiceberg.table import StaticTable

from delta_engines import DAY, open_table
from distant_store import MemoryStore, at_a_distance, served
from engines import DREDGE, dredge, peak_mib
from harness import median_seconds, report
from iceberg_tables import cached
from store_tables import BUCKET_FOLDER, upload, url_of, write_delta, write_iceberg

Requests = Callable[[], list[str]]
MINIO = os.environ["AWS_ENDPOINT_URL"]


def write_partitioned(lake: Path) -> None:
    write_delta(lake / "delta", commits=2, files=2000, partitions=2000, overwrites=1)
    write_iceberg(lake / "iceberg", url_of(lake / "iceberg"), commits=2, files=2000, partitions=2000)


def write_small_tables(lake: Path) -> None:
    for number in range(100):
        write_delta(lake / f"delta{number}", commits=5, files=2, partitions=2, overwrites=1)
        write_iceberg(lake / f"iceberg{number}", url_of(lake / f"iceberg{number}"), commits=2, files=2, partitions=2)


def run_quietly(*arguments: object) -> None:
    subprocess.run([DREDGE, *map(str, arguments), "--json"], check=True, stdout=subprocess.DEVNULL)


def deltalake_plan(url: str) -> list[str]:
    return open_table(url).vacuum(full=True)


def count(requests: Requests, action: Callable[[], object]) -> tuple[int, int]:
    """The requests besides those for Iceberg's manifests and their lists, and those."""
    requests()
    action()
    seen = requests()
    manifests = sum(request.startswith("GET") and request.endswith(".avro") for request in seen)
    return len(seen) - manifests, manifests


def compare_partitions() -> None:
    lake = upload(cached("stores-partitioned", write_partitioned))
    with at_a_distance(MINIO) as requests:
        assert len(dredge("delta", "vacuum", f"{lake}/delta")["files"]) == len(deltalake_plan(f"{lake}/delta")) == 2000
        assert len(dredge("iceberg", "orphans", f"{lake}/iceberg")["files"]) == 1
        rival_requests, _ = count(requests, lambda: deltalake_plan(f"{lake}/delta"))
        rival = median_seconds(lambda: deltalake_plan(f"{lake}/delta"), 9)
        start = median_seconds(lambda: subprocess.run([DREDGE, "--version"], check=True, capture_output=True), 9)
        for what, words in {"vacuum plan": ("delta", "vacuum"), "orphan search": ("iceberg", "orphans")}.items():

            def plan(words: tuple[str, str] = words) -> None:
                run_quietly(*words, f"{lake}/{words[0]}")

            others, manifests = count(requests, plan)
            detail = f"{manifests} more for manifests" if manifests else f"deltalake makes {rival_requests}"
            report(f"requests of the {what} over 2,000 partitions", others, detail, at_most=25)
            seconds = median_seconds(plan, 9)
            report(
                f"that {what}: deltalake's vacuum plan / Dredge",
                rival / seconds,
                f"{seconds:.2f} s, of which {start:.2f} s loads the command; {rival:.2f} s",
                at_least=1,
            )
        others, manifests = count(requests, lambda: run_quietly("sweep", lake, "--apply"))
        assert deltalake_plan(f"{lake}/delta") == []
        report("requests of an applied sweep of both tables", others, f"{manifests} more for manifests", at_most=100)


def arrow_store() -> S3FileSystem:
    return S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], region=os.environ["AWS_REGION"])


def list_files(store: S3FileSystem, url: str) -> dict[str, float]:
    found = store.get_file_info(FileSelector(url.removeprefix("s3://"), recursive=True))
    return {f"s3://{file.path}": file.mtime.timestamp() for file in found if file.is_file}


def pyiceberg_plan(store: S3FileSystem, url: str) -> list[str]:
    """PyIceberg plans no deletes, so this walks the manifests of the snapshot that stays."""
    settings = {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": os.environ["AWS_REGION"]}
    stored = list_files(store, url)
    table = StaticTable.from_metadata(max(path for path in stored if path.endswith(".metadata.json")), settings)
    snapshot = table.snapshots()[-1]
    needed = {table.metadata_location, f"{url}/metadata/version-hint.text", snapshot.manifest_list}
    for manifest in snapshot.manifests(table.io):
        needed.add(manifest.manifest_path)
        needed.update(entry.data_file.file_path for entry in manifest.fetch_manifest_entry(table.io))
    return [path for path, modified in stored.items() if path not in needed and modified < time.time() - 3 * DAY]


def rivals_plan(lake: str) -> int:
    store = arrow_store()
    return sum(
        len(deltalake_plan(f"{lake}/delta{n}")) + len(pyiceberg_plan(store, f"{lake}/iceberg{n}")) for n in range(100)
    )


def race(what: str, folder: Path, command: tuple[str, ...], rival: Callable[[str], int], target: int) -> None:
    """On MinIO, whose own listing may be the limit, and on a store in memory."""
    url = upload(folder)
    with served(MemoryStore(BUCKET_FOLDER, folder.name)) as in_memory:
        for server, endpoint in {"MinIO": MINIO, "a store in memory": in_memory}.items():
            os.environ["AWS_ENDPOINT_URL"] = endpoint
            bare = median_seconds(lambda: list_files(arrow_store(), url), 1)
            with at_a_distance(endpoint):
                plan = dredge(*command, url)
                ours = median_seconds(lambda: run_quietly(*command, url), 3)
                started = time.perf_counter()
                assert sum(len(table["files"]) for table in plan.get("tables", [plan])) == rival(url)
                theirs = time.perf_counter() - started
            detail = f"{ours:.2f} s; {theirs:.1f} s; a bare listing without the delay takes {bare:.2f} s"
            report(f"{what}, on {server}", theirs / ours, detail, at_least=target)
    os.environ["AWS_ENDPOINT_URL"] = MINIO


def compare_keys() -> None:
    table = cached(
        "stores-keys", lambda table: write_delta(table, commits=10, files=20_000, partitions=1000, overwrites=1)
    )
    race(
        "vacuum plan of 200,000 keys: deltalake / Dredge",
        table,
        ("delta", "vacuum"),
        lambda url: len(deltalake_plan(url)),
        4,
    )


def compare_tables() -> None:
    race(
        "planning 200 tables: the rivals' loop / Dredge",
        cached("stores-small", write_small_tables),
        ("sweep",),
        rivals_plan,
        20,
    )


def compare_memory() -> None:
    shape = {"commits": 10, "files": 30_000, "partitions": 1000}
    tables = {
        "Delta": cached("stores-dead-delta", lambda table: write_delta(table, **shape, overwrites=9)),
        "Iceberg": cached("stores-dead-iceberg", lambda table: write_iceberg(table, str(table), **shape)),
    }
    for name, table in tables.items():
        with tempfile.TemporaryDirectory(dir=table.parent) as spare:
            subprocess.run(["cp", "-al", table, spare], check=True)
            try:
                planned, applied = peak_mib("sweep", table), peak_mib("sweep", table, "--apply")
            finally:
                shutil.rmtree(table)
                Path(spare, table.name).rename(table)
        report(
            f"peak MiB of an applied sweep of 300,000 {name} files on disk",
            applied,
            f"{planned:.0f} for its plan",
            at_most=200,
        )
    with served(MemoryStore(BUCKET_FOLDER, tables["Delta"].name)) as endpoint, at_a_distance(endpoint):
        report(
            "peak MiB of that Delta sweep's plan on a store", peak_mib("sweep", url_of(tables["Delta"])), at_most=200
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"partitions": compare_partitions, "keys": compare_keys, "tables": compare_tables, "memory": compare_memory}
    for part in sys.argv[1:] or parts:
        parts[part]()
