"""The tables and files that the manual's samples speak of, on disk and in MinIO."""

import datetime
import os
import shutil
from pathlib import Path

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from buckets import mirror_properties
from delta_engines import age
from engines import run_dredge
from mixed_lake import ICEBERG_RETENTION, keep_as_path_table


def rows(number: int) -> pa.Table:
    ids = [2 * number, 2 * number + 1]
    columns = {"id": ids, "user": ids, "total": [60 * each for each in ids], "ts": ids}
    return pa.table(columns | {"day": [datetime.date(2025, 3, 1 + number)] * 2, "email": ["ada@example.com", "b"]})


def write_delta(table: Path) -> None:
    for number in range(6):
        write_deltalake(table, rows(number), mode="overwrite" if number == 1 else "append")
    (table / "part-orphan.parquet").write_bytes(b"x")


def write_iceberg(catalog: SqlCatalog, location: str):
    catalog.create_namespace("sales")
    table = catalog.create_table("sales.events", rows(0).schema, location, properties=ICEBERG_RETENTION)
    for number in range(6):
        table.append(rows(number))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audit").commit()
    return table


def write_path_table(folder: Path, location: str, **properties: str) -> None:
    written = write_iceberg(SqlCatalog("scratch", uri="sqlite:///:memory:", **properties), location)
    document = keep_as_path_table(folder, written)
    # So that it can be read as of any day.
    text = (folder / "metadata/v1.metadata.json").read_text()
    first = document["snapshot-log"][0]["timestamp-ms"]
    (folder / "metadata/v1.metadata.json").write_text(text.replace(str(first), "1700000000000"))


def empty_bucket(name: str):
    bucket = boto3.resource("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"]).Bucket(name)
    if bucket.creation_date is None:
        bucket.create()
    bucket.objects.delete()
    return bucket


def fill_bucket(source: Path) -> None:
    bucket = empty_bucket("lake")
    for path in sorted(source.rglob("*")):
        if path.is_file():
            bucket.put_object(Key=str(path.relative_to(source)), Body=path.read_bytes())


def write_stored_lake(folder: Path) -> None:
    """What goes into s3://lake."""
    for name in ("orders", "customers"):
        write_deltalake(folder / name, rows(0), configuration={"delta.deletedFileRetentionDuration": "interval 0 days"})
        write_delta(folder / name)
    write_path_table(folder / "events", "s3://lake/events", **mirror_properties(folder / "events"))


def furnish(home: Path, trips: Path) -> str:
    """Fills the folder in which the samples run. Returns the URL of its catalog."""
    write_delta(home / "lake/orders")
    write_path_table(home / "lake/events", str(home / "lake/events"))
    age(home / "lake", 40)
    shutil.copytree(trips, home / "lake/trips")
    catalog = f"sqlite:///{home}/catalog.db"
    write_iceberg(SqlCatalog("main", uri=catalog), f"file://{home}/warehouse/events")

    for folder in ("orders", "photos/2019", "etc/dredge", "var/lib/node_exporter"):
        (home / folder).mkdir(parents=True)
    pq.write_table(rows(0), home / "orders/part.parquet")
    pq.write_table(rows(1), home / "tuesday.parquet")
    (home / "monday.csv").write_text("id,ts,op\n1,5,D\n")
    for name in ("2019/old.jpg", "new.jpg"):
        (home / "photos" / name).write_bytes(os.urandom(10_000))
    run_dredge("policy", "init", "-o", home / "etc/dredge/nightly.toml")
    return catalog
