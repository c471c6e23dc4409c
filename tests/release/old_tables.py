"""Small tables whose whole history lies in January 2024, so that every default retention has passed."""

import json
import os
import re
from datetime import UTC, datetime

from deltalake import PostCommitHookProperties, write_deltalake

from delta_engines import open_table
from mixed_lake import make_iceberg, rows

START = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp())
HOUR = 3600
POLICY = """format_version = 1

[defaults]
jobs = ["leftovers", "compact", "compact-manifests", "vacuum", "checkpoint", "cleanup", "expire", "orphans"]
min_retention = "3d"
trash_retention = "7d"
min_files = 2
min_manifests = 2

[[tables]]
match = "orders"
retention = "30d"
target_size = "128MiB"

[budget]
max_rewrite = "500GiB"
max_time = "2h"
"""


def backdate(path, hours=0):
    moment = START + hours * HOUR
    os.utime(path, (moment, moment))


def add_orphan(path):
    path.write_bytes(b"x" * 100)
    backdate(path)


def make_old_delta(table, properties=None, with_checkpoint=True):
    """Versions 0 to 4, of which 3 overwrites, and an orphan. The checkpoint is of version 2."""
    for version in range(5):
        write_deltalake(
            table,
            rows(version).append_column("day", [["monday", "monday"]]),
            mode="overwrite" if version == 3 else "append",
            partition_by="day",
            configuration=properties if version == 0 else None,
            post_commithook_properties=PostCommitHookProperties(cleanup_expired_logs=False),
        )
        commit = table / "_delta_log" / f"{version:020}.json"
        milliseconds = (START + version * HOUR) * 1000
        commit.write_text(re.sub(r'(?<=":)\d{13}\b', str(milliseconds), commit.read_text()))
        if version == 2 and with_checkpoint:
            open_table(table).create_checkpoint()

    add_orphan(table / "part-orphan.parquet")
    for path in table.rglob("*"):
        backdate(path, hours=int(path.name[:20]) if path.name[:20].isdigit() else 0)
    return table


def make_old_iceberg(table, properties=None):
    """A path table with appends and overwrites, and an orphan."""
    make_iceberg(table, commits=3)
    metadata_file = table / "metadata" / "v1.metadata.json"
    metadata = json.loads(metadata_file.read_text())
    for entries in metadata["snapshots"], metadata["snapshot-log"]:
        for position, entry in enumerate(entries):
            entry["timestamp-ms"] = (START + position * HOUR) * 1000
    metadata["last-updated-ms"] = metadata["snapshot-log"][-1]["timestamp-ms"]
    metadata["properties"] = properties or {}
    metadata_file.write_text(json.dumps(metadata))
    for path in table.rglob("*"):
        backdate(path)
    return table
