"""Tables of small files, written by deltalake."""

import os

import pyarrow as pa
from deltalake import write_deltalake

from delta_engines import storage_options


def write_small_files(table: object, appends: int = 4, partitions: int = 3) -> None:
    for number in range(appends):
        ids = range(number * partitions, (number + 1) * partitions)
        rows = pa.table({"id": list(ids), "part": [str(each % partitions) for each in ids]})
        write_deltalake(str(table), rows, mode="append", partition_by=["part"], storage_options=storage_options(table))


def minio_options() -> dict[str, str]:
    return {name: os.environ[name] for name in ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
