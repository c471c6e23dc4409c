"""A lake of 13 tables that Spark and the Python engines write, and that is put back, aged, at the same path.

Every table has an old part. Some also have recent commits, and the rest have been idle since.
"""

import contextlib
import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from engines import BUILD
from hudi_engines import Hudi

HOME = BUILD / "nightly"
STATE, WRITTEN = HOME / "state", HOME / "written"
LAKE = STATE / "lake"
CATALOG = f"sqlite:///{STATE}/catalog.db"
HUDI_RELEASE = "1.1.1"
OLD_DAYS = 40
BATCH_ROWS = 20_000

DELTA = ["sales/orders", "sales/customers", "sales/stock", "sales/stock_clone", "web/clicks", "web/sessions"]
CLONE, CLONED = "sales/stock_clone", "sales/stock"
# By their names in Spark. "paths" is a Hadoop catalog, and "books" the SQL one.
ICEBERG = [
    "paths.ops.events",
    "paths.ops.inventory",
    "books.finance.ledger",
    "books.finance.rates",
    "books.finance.fees",
]
HUDI = {"rides/trips": "MERGE_ON_READ", "rides/drivers": "COPY_ON_WRITE"}
MERGE_ON_READ = ", ".join(f"'write.{kind}.mode' = 'merge-on-read'" for kind in ("delete", "update", "merge"))
COLUMNS = "id bigint, email string, region string, amount double, token string"
RECORDED_TIME = re.compile(
    rb'("(?:timestamp-ms|last-updated-ms|deletionTimestamp|modificationTime|timestamp)" ?: ?)(\d{13})'
)


def folder_of(iceberg_name: str) -> Path:
    return LAKE.joinpath(*iceberg_name.split(".")[1:])


def batch(number: int, batches: int = 1, seed: int = 0) -> pa.Table:
    """The rows of `batches` batches, from that of `number` on. Another `seed` gives the same keys other values."""
    random = np.random.default_rng([number, seed])
    ids = np.arange(number * BATCH_ROWS, (number + batches) * BATCH_ROWS)
    return pa.table(
        {
            "id": ids,
            "email": [f"person{key}@example.com" for key in ids],
            "region": pa.array(["north", "south", "east", "west"]).take(ids % 4),
            "amount": random.random(len(ids)) * 1000,
            "token": pa.array(np.frombuffer(random.bytes(8 * len(ids)).hex().encode(), "S16")).cast(pa.string()),
        }
    )


@contextlib.contextmanager
def staged(rows: pa.Table) -> Iterator[Path]:
    file = HOME / f"{uuid.uuid4()}.parquet"
    pq.write_table(rows, file)
    yield file
    file.unlink()


def add_catalogs(spark: Any) -> None:
    for name, own in {
        "paths": {"type": "hadoop"},
        "books": {"type": "jdbc", "uri": f"jdbc:sqlite:{STATE}/catalog.db"},
    }.items():
        spark.conf.set(f"spark.sql.catalog.{name}", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in (own | {"warehouse": str(LAKE), "cache-enabled": "false"}).items():
            spark.conf.set(f"spark.sql.catalog.{name}.{key}", value)


def delta_name(name: str) -> str:
    return f"delta.`{LAKE / name}`"


def insert(spark: Any, table: str, rows: pa.Table, how: str = "into") -> None:
    with staged(rows) as file:
        spark.sql(f"insert {how} {table} select * from parquet.`{file}`")


def write_old_delta(spark: Any) -> None:
    # A checkpoint would hold times that the ageing cannot reach.
    plain = "tblproperties (delta.checkpointInterval = 1000"
    orders, customers, stock = (delta_name(name) for name in DELTA[:3])
    spark.sql(f"create table {orders} ({COLUMNS}) using delta partitioned by (region) {plain})")
    for number in range(12):
        insert(spark, orders, batch(number))
    spark.sql(f"update {orders} set amount = 0 where id % 1000 = 7")

    features = "delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true"
    spark.sql(f"create table {customers} ({COLUMNS}) using delta {plain}, {features})")
    for number in range(8):
        insert(spark, customers, batch(number))
    spark.sql(f"delete from {customers} where id % 10 = 3")
    spark.sql(f"update {customers} set amount = 1 where id % 10 = 4")

    spark.sql(f"create table {stock} ({COLUMNS}) using delta {plain})")
    for night in range(5):
        insert(spark, stock, batch(0, 10, night), "overwrite")
    spark.sql(f"create table {delta_name(CLONE)} shallow clone {stock} version as of 2")

    for number in range(30):
        write_deltalake(LAKE / "web/clicks", batch(number), mode="append", partition_by=["region"])
    for night in range(6):
        write_deltalake(LAKE / "web/sessions", batch(0, 10, night), mode="overwrite")
    DeltaTable(LAKE / "web/sessions").delete("id < 500")


def write_old_iceberg(spark: Any) -> None:
    events, inventory, ledger = ICEBERG[:3]
    spark.sql(
        f"create table {events} ({COLUMNS}) using iceberg partitioned by (region) tblproperties ({MERGE_ON_READ})"
    )
    for number in range(12):
        insert(spark, events, batch(number))
    spark.sql(f"delete from {events} where id % 10 = 3")

    spark.sql(f"create table {inventory} ({COLUMNS}) using iceberg")
    for night, ref in enumerate(["tag quarter", "", "branch audit", "", "", ""]):
        insert(spark, inventory, batch(0, 10, night), "overwrite")
        if ref:
            spark.sql(f"alter table {inventory} create {ref}")

    spark.sql(f"create table {ledger} ({COLUMNS}) using iceberg")
    for number in range(10):
        insert(spark, ledger, batch(number))
    spark.sql(f"update {ledger} set amount = 0 where id % 1000 = 7")

    rates, fees = (python_table(name, create=True) for name in ("rates", "fees"))
    for night in range(5):
        rates.overwrite(batch(0, 10, night)) if night else rates.append(batch(0, 10))
    rates.manage_snapshots().create_tag(rates.snapshots()[0].snapshot_id, "opening").commit()
    for number in range(20):
        fees.append(batch(number))
    fees.delete("id < 30000")


def python_table(name: str, create: bool = False) -> Any:
    catalog = SqlCatalog("books", uri=CATALOG, warehouse=str(LAKE))
    if create:
        catalog.create_namespace_if_not_exists("finance")
        catalog.create_table(f"finance.{name}", batch(0).schema, location=str(LAKE / "finance" / name))
    return catalog.load_table(f"finance.{name}")


def hudi_table(hudi: Hudi, name: str) -> Any:
    settings = {"datasource.write.table.type": HUDI[name], "datasource.write.partitionpath.field": "region"}
    return hudi.table(LAKE / name, clean_automatic=False, **settings)


def write_hudi(hudi: Hudi) -> None:
    for name, kind in HUDI.items():
        table = hudi_table(hudi, name)
        for commit in range(6):
            rows = batch(0, 5, commit).slice(0, None if commit == 0 else BATCH_ROWS)
            with staged(rows.append_column("ts", pa.array([commit] * len(rows)))) as file:
                table.load(file, "delete" if commit == 4 else "upsert", 500 if commit == 4 else None)
            if kind == "MERGE_ON_READ" and commit in (1, 2):
                table.schedule_compaction()
                table.run_compactions()


def leave_crashed_writes() -> None:
    """Files that were written and never committed, where each engine puts them."""
    for number, folder in enumerate(
        ["sales/orders/region=north", "web/clicks/region=west", "ops/events/data/region=east", "finance/fees/data"]
    ):
        pq.write_table(batch(100 + number, 3), LAKE / folder / f"part-00000-{uuid.uuid4()}-c000.snappy.parquet")
    attempt = LAKE / "sales/orders/_temporary/0/_temporary/attempt_0000_m_000000_0"
    attempt.mkdir(parents=True)
    pq.write_table(batch(110), attempt / "part-00000.snappy.parquet")


def write_recent(spark: Any) -> None:
    for number in (12, 13):
        insert(spark, delta_name("sales/orders"), batch(number))
        insert(spark, "paths.ops.events", batch(number))
    spark.sql(f"delete from {delta_name('sales/customers')} where id % 100 = 5")
    insert(spark, "paths.ops.inventory", batch(0, 10, 9), "overwrite")
    write_deltalake(LAKE / "web/sessions", batch(0, 10, 9), mode="overwrite")
    python_table("fees").append(batch(20))


def write_lake(spark: Any) -> None:
    """Once. Afterwards `restore` gives it."""
    if (WRITTEN / "times.json").exists():
        return
    shutil.rmtree(HOME, ignore_errors=True)
    LAKE.mkdir(parents=True)
    add_catalogs(spark)
    write_old_delta(spark)
    write_old_iceberg(spark)
    with running_hudi() as hudi:
        write_hudi(hudi)
    leave_crashed_writes()
    old_until = time.time()
    time.sleep(1)
    write_recent(spark)
    shutil.copytree(STATE, WRITTEN)
    (WRITTEN / "times.json").write_text(json.dumps([old_until, time.time()]))


@contextlib.contextmanager
def running_hudi(for_speed: bool = False) -> Iterator[Hudi]:
    hudi = Hudi(HUDI_RELEASE, HOME, for_speed)
    with hudi.worker:
        yield hudi


def restore() -> None:
    """As if the last write had ended an hour ago, and the old ones 40 days before that."""
    old_until, finished = json.loads((WRITTEN / "times.json").read_text())
    since = time.time() - 3600 - finished

    def aged(seconds: float) -> float:
        return seconds + since - (OLD_DAYS * 86_400 if seconds <= old_until else 0)

    shutil.rmtree(STATE)
    shutil.copytree(WRITTEN, STATE)
    for file in files():
        if file.suffix == ".json" and file.parent.name in ("_delta_log", "metadata"):
            modified = file.stat().st_mtime
            text = RECORDED_TIME.sub(
                lambda time: time[1] + b"%d" % (aged(int(time[2]) / 1000) * 1000), file.read_bytes()
            )
            file.write_bytes(text)
            os.utime(file, (modified, modified))
            file.with_name(f".{file.name}.crc").unlink(missing_ok=True)
    for file in files():
        os.utime(file, (aged(file.stat().st_mtime),) * 2)


def files() -> dict[Path, int]:
    return {path: path.stat().st_size for path in LAKE.rglob("*") if path.is_file()}
