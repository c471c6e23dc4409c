"""Planning a sweep of a catalog's tables, with the catalog and the store 30 ms away, beside a PyIceberg loop."""

import asyncio
import contextlib
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pyiceberg.catalog import load_catalog

from catalog_servers import running_moto, running_postgres
from compare_stores import arrow_store, list_files, run_quietly
from delta_engines import DAY
from distant_store import DELAY_SECONDS, at_a_distance, pipe, served
from engines import dredge
from harness import median_seconds, report
from iceberg_tables import cached
from real_catalogs import RealCatalog, on_glue, on_postgres, store_settings
from store_tables import upload, url_of, write_iceberg_snapshots

TABLES, NAMESPACES = 500, 5


def write_tables(lake: Path) -> None:
    for number in range(TABLES):
        table = lake / f"table{number}"
        write_iceberg_snapshots(table, url_of(table), commits=2, files=2, partitions=2)


@contextlib.contextmanager
def far_from(port: int) -> Iterator[tuple[int, Callable[[], list[str]]]]:
    """A TCP relay that delays each request. Yields its port, and a function that gives the requests since last time."""

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, requests = await asyncio.open_connection("127.0.0.1", port)
        answering = asyncio.create_task(pipe(replies, writer))
        with contextlib.closing(requests):
            while not answering.done() and (data := await reader.read(1 << 16)):
                await asyncio.sleep(DELAY_SECONDS)
                with contextlib.suppress(TimeoutError):  # A body may follow its head, and is not delayed again.
                    data += await asyncio.wait_for(reader.read(1 << 16), 1e-4)
                os.write(log.fileno(), repr(data).encode() + b"\n")
                requests.write(data)

    with tempfile.NamedTemporaryFile("a") as log, open(log.name) as seen, served(relay) as url:
        yield int(url.rpartition(":")[2]), lambda: seen.read().splitlines()


def pyiceberg_plan(catalog: Any) -> int:
    """PyIceberg plans no deletes, so this walks the manifests of the snapshot that stays, and lists the folder."""
    store, unneeded = arrow_store(), 0
    for name in (name for space in catalog.list_namespaces() for name in catalog.list_tables(space)):
        table = catalog.load_table(name)
        head = table.current_snapshot()
        needed = {table.metadata_location, head.manifest_list}
        needed.update(entry.metadata_file for entry in table.metadata.metadata_log)
        for manifest in head.manifests(table.io):
            needed.add(manifest.manifest_path)
            needed.update(entry.data_file.file_path for entry in manifest.fetch_manifest_entry(table.io))
        stored = list_files(store, table.location())
        unneeded += sum(path not in needed and modified < time.time() - 3 * DAY for path, modified in stored.items())
    return unneeded


def race(what: str, real: RealCatalog, lake: Path, one_table: str, rival_at: Callable[[int], dict[str, str]]) -> None:
    """`one_table` is what only a request about one table holds."""
    for space in range(NAMESPACES):
        real.engine.create_namespace(f"space{space}")
    for number in range(TABLES):
        newest = max((lake / f"table{number}" / "metadata").glob("*.metadata.json"))
        real.engine.register_table(f"space{number % NAMESPACES}.table{number}", url_of(newest))
    with at_a_distance(os.environ["AWS_ENDPOINT_URL"]), far_from(real.port) as (port, requests):
        with real.moved_to(port) as flags:
            planned = sum(len(table["files"]) for table in dredge("sweep", *flags)["tables"])
            asked = sum(one_table in request for request in requests())
            ours = median_seconds(lambda: run_quietly("sweep", *flags), 3)
        started = time.perf_counter()
        assert pyiceberg_plan(load_catalog("main", **rival_at(port), **store_settings())) == planned
        theirs = time.perf_counter() - started
    detail = f"{ours:.2f} s; {theirs:.0f} s"
    report(f"planning {TABLES} tables of {what}: PyIceberg's loop / Dredge", theirs / ours, detail, at_least=20)
    report(f"requests to {what} for each table, beyond the listing", asked / TABLES, at_most=1)


def compare_postgres(lake: Path) -> None:
    with running_postgres() as server:
        real = on_postgres(server, url_of(lake))

        def rival_at(port: int) -> dict[str, str]:
            return {"type": "sql", "uri": real.url_at(port).replace("postgresql", "postgresql+psycopg2")}

        race("PostgreSQL", real, lake, "SELECT metadata_location", rival_at)


def compare_glue(lake: Path) -> None:
    with running_moto() as moto, on_glue(moto, url_of(lake), page_size=100) as real:
        one_table = r"AWSGlue.GetTable\r"
        race("Glue", real, lake, one_table, lambda port: {"type": "glue", "glue.endpoint": f"http://127.0.0.1:{port}"})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = cached("catalog-tables", write_tables)
    upload(folder)
    parts = {"postgres": compare_postgres, "glue": compare_glue}
    for part in sys.argv[1:] or parts:
        parts[part](folder)
