"""Writes large Delta logs quickly, as JSON. deltalake writes their checkpoints."""

import json
import random
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

OLD_MS = int(time.time() - 90 * 86_400) * 1000
COLUMNS = {"id": "long", "name": "string", "price": "double", "part": "integer"}
SCHEMA = [{"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in COLUMNS.items()]
METADATA = {
    "id": str(uuid.UUID(int=1)),
    "format": {"provider": "parquet", "options": {}},
    "schemaString": json.dumps({"type": "struct", "fields": SCHEMA}),
    "partitionColumns": ["part"],
    "configuration": {},
}
FIRST_ACTIONS = [
    json.dumps({"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}),
    json.dumps({"metaData": METADATA}),
]


def data_path(number: int, partitions: int = 1000) -> str:
    name = uuid.UUID(int=random.Random(number).getrandbits(128))
    return f"part={number % partitions}/part-00000-{name}-c000.snappy.parquet"


def add(number: int, partitions: int = 1000) -> str:
    stats = {
        "numRecords": 1000 + number % 977,
        "minValues": {"id": number * 1000, "name": f"a{number * 7919:x}", "price": number % 89 / 4},
        "maxValues": {"id": number * 1000 + 999, "name": f"z{number * 104729:x}", "price": 100 + number % 997 / 4},
        "nullCount": {"id": 0, "name": number % 3, "price": 0},
    }
    action = {
        "path": data_path(number, partitions),
        "partitionValues": {"part": str(number % partitions)},
        "size": 10_000 + number,
    }
    return json.dumps(
        {"add": action | {"modificationTime": OLD_MS + number, "dataChange": True, "stats": json.dumps(stats)}}
    )


def remove(number: int, when_ms: int, partitions: int = 1000) -> str:
    return json.dumps(
        {"remove": {"path": data_path(number, partitions), "deletionTimestamp": when_ms, "dataChange": True}}
    )


def write_commit(table: Path, version: int, actions: Iterable[str]) -> None:
    log = table / "_delta_log"
    log.mkdir(parents=True, exist_ok=True)
    lines = [*(FIRST_ACTIONS if version == 0 else []), *actions]
    (log / f"{version:020}.json").write_text("\n".join(lines) + "\n")
