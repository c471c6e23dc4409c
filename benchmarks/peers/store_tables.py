"""The tables of the object store comparison. Each is written once under BUCKET_FOLDER, and then put into MinIO."""

import os
import time
import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Any

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.typedef import Record
from pyiceberg.types import IntegerType, NestedField

import delta_logs
from buckets import BUCKET, S3, mirror_properties
from delta_engines import DAY, age, open_table
from engines import BUILD
from mixed_lake import ICEBERG_RETENTION, keep_as_path_table

BUCKET_FOLDER = BUILD / "benchmark-tables"
PLACEHOLDER = b"data"


def url_of(folder: Path) -> str:
    return f"s3://{BUCKET}/{folder.relative_to(BUCKET_FOLDER)}"


def put_placeholders(table: Path, paths: Iterable[str]) -> None:
    for path in paths:
        (table / path).parent.mkdir(parents=True, exist_ok=True)
        (table / path).write_bytes(PLACEHOLDER)


def write_delta(table: Path, commits: int, files: int, partitions: int, overwrites: int) -> None:
    """Each commit adds `files`, and each of the last `overwrites` also removes those of the one before."""
    for version in range(commits):
        added = range(version * files, (version + 1) * files)
        removed = range(added.start - files, added.start) if version >= commits - overwrites else range(0)
        actions = [delta_logs.add(number, partitions) for number in added]
        actions += [delta_logs.remove(number, delta_logs.OLD_MS, partitions) for number in removed]
        delta_logs.write_commit(table, version, actions)
        put_placeholders(table, (delta_logs.data_path(number, partitions) for number in added))
    if commits >= 10:
        open_table(table).create_checkpoint()
    age(table, 20)


def write_iceberg(table: Path, location: str, commits: int, files: int, partitions: int) -> None:
    keep_as_path_table(table, write_iceberg_snapshots(table, location, commits, files, partitions))
    age(table, 20)


def write_iceberg_snapshots(table: Path, location: str, commits: int, files: int, partitions: int) -> Any:
    """A table with one orphan, in which each snapshot replaces all files, and only the last is retained."""
    is_remote = location.startswith("s3:")
    mirror = mirror_properties(BUCKET_FOLDER / table.relative_to(BUCKET_FOLDER).parts[0]) if is_remote else {}
    catalog = SqlCatalog("benchmark", uri="sqlite:///:memory:", **mirror)
    catalog.create_namespace("db")
    written = catalog.create_table(
        "db.table",
        Schema(NestedField(1, "part", IntegerType())),
        location=location,
        partition_spec=PartitionSpec(PartitionField(1, 1000, IdentityTransform(), "part")),
        properties=ICEBERG_RETENTION | {"history.expire.min-snapshots-to-keep": "1"},
    )
    random = Random(1)
    for _ in range(commits):
        names = [uuid.UUID(int=random.getrandbits(128)) for _ in range(files)]
        paths = [f"data/part={i % partitions}/00000-0-{name}-00001.parquet" for i, name in enumerate(names)]
        put_placeholders(table, paths)
        with written.transaction() as transaction:
            if written.current_snapshot():
                transaction.delete("true")
            with transaction.update_snapshot().fast_append() as append:
                for i, path in enumerate(paths):
                    append.append_data_file(data_file(f"{location}/{path}", i % partitions))
    put_placeholders(table, ["data/orphan.parquet"])
    return written


def data_file(path: str, partition: int) -> DataFile:
    return DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=Record(partition),
        record_count=1,
        file_size_in_bytes=len(PLACEHOLDER),
    )


def upload(folder: Path) -> str:
    """Dates every file 20 days back. A placeholder is a copy of the first one's record on MinIO's disk."""
    written = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 20 * DAY))

    def backdate(request: Any, **_: object) -> None:
        request.headers["X-Minio-Source-Mtime"] = written

    store = S3()
    store.s3.meta.events.register("before-sign.s3.PutObject", backdate)
    store.put("placeholder", PLACEHOLDER)
    disk = Path(os.environ["DREDGE_TEST_S3_DISK"])
    record = (disk / "placeholder" / "xl.meta").read_bytes()
    others = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if path.stat().st_size == len(PLACEHOLDER):
                (disk / path.relative_to(BUCKET_FOLDER)).mkdir(parents=True, exist_ok=True)
                (disk / path.relative_to(BUCKET_FOLDER) / "xl.meta").write_bytes(record)
            else:
                others.append(path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: store.put(str(path.relative_to(BUCKET_FOLDER)), path.read_bytes()), others))
    return url_of(folder)
