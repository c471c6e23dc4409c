"""Small tables written by deltalake and PyIceberg, each with history and an orphan."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import PostCommitHookProperties, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from delta_engines import age, open_table, storage_options

ICEBERG_RETENTION = {"history.expire.max-snapshot-age-ms": "1", "history.expire.min-snapshots-to-keep": "2"}


def rows(value: int) -> pa.Table:
    return pa.table({"id": [value, value + 1]})


def write_delta(table: object, commits: int, **properties: str) -> None:
    """Every third commit overwrites. There is a checkpoint at version 2."""
    for version in range(commits):
        write_deltalake(
            str(table),
            rows(version),
            mode="overwrite" if version % 3 == 0 else "append",
            configuration={f"delta.{name}": value for name, value in properties.items()} if version == 0 else None,
            storage_options=storage_options(table),
            post_commithook_properties=PostCommitHookProperties(cleanup_expired_logs=False),
        )
        if version == 2:
            open_table(table).create_checkpoint()


def make_delta(table: Path, commits: int) -> None:
    write_delta(table, commits, deletedFileRetentionDuration="interval 0 seconds")
    (table / "part-orphan.parquet").write_bytes(b"x" * 1000)
    age(table, 40)


def write_iceberg(table: Any, commits: int) -> None:
    table.append(rows(0))
    for number in range(1, commits):
        (table.overwrite if number % 2 else table.append)(rows(number))


def keep_as_path_table(folder: Path, written: Any) -> Any:
    """PyIceberg writes only through a catalog, so a path table is its last state under Hadoop's name. Returns that."""
    metadata = folder / "metadata"
    document = json.loads((metadata / Path(written.metadata_location).name).read_text()) | {"metadata-log": []}
    for old in metadata.glob("*.metadata.json"):
        old.unlink()
    (metadata / "v1.metadata.json").write_text(json.dumps(document))
    (metadata / "version-hint.text").write_text("1")
    return document


def make_iceberg(
    table: Path, commits: int, as_path_table: bool = True, properties: dict[str, str] | None = None
) -> Any:
    catalog = SqlCatalog("lake", uri="sqlite:///:memory:", warehouse=str(table.parent))
    catalog.create_namespace("db")
    written = catalog.create_table(
        "db.t", rows(0).schema, location=str(table), properties=ICEBERG_RETENTION | (properties or {})
    )
    write_iceberg(written, commits)
    if as_path_table:
        keep_as_path_table(table, written)
    (table / "data").mkdir(exist_ok=True)
    (table / "data" / "orphan.parquet").write_bytes(b"x" * 500)
    age(table, 40)
    return written


def open_iceberg(table: Path) -> StaticTable:
    version = (table / "metadata" / "version-hint.text").read_text()
    return StaticTable.from_metadata(str(table / "metadata" / f"v{version}.metadata.json"))


def iceberg_rows(table: Any) -> dict[int, list[int]]:
    """The rows of every snapshot."""
    scans = {snapshot.snapshot_id: table.scan(snapshot_id=snapshot.snapshot_id) for snapshot in table.snapshots()}
    return {snapshot: sorted(scan.to_arrow()["id"].to_pylist()) for snapshot, scan in scans.items()}
