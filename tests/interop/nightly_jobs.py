"""One night's maintenance of the nightly lake, by Spark and by Dredge, with the same settings."""

import datetime
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deltalake import DeltaTable

import nightly_lake as lake
from engines import dredge
from hudi_engines import Hudi

RETENTION_DAYS, ORPHAN_DAYS, TARGET_BYTES, MIN_FILES, HUDI_COMMITS = 7, 3, 128 << 20, 2, 2
POLICY = f"""format_version = 1

[defaults]
jobs = ["compact", "compact-manifests", "vacuum", "checkpoint", "cleanup", "expire", "orphans", "clean"]
retention = "{RETENTION_DAYS}d"
orphan_age = "{ORPHAN_DAYS}d"
target_size = {TARGET_BYTES}
min_files = {MIN_FILES}
min_manifests = {MIN_FILES}

[[tables]]
match = "rides/*"
keep_commits = {HUDI_COMMITS}
no_writers = true
time_zone = "UTC"
"""


def sweep_arguments() -> list[object]:
    policy = lake.HOME / "policy.toml"
    policy.write_text(POLICY)
    return ["sweep", lake.LAKE, "--catalog", lake.CATALOG, "--policy", policy, "--strict", "--apply"]


def forget_tables(spark: Any) -> None:
    """The lake has been put back under Spark's feet."""
    lake.add_catalogs(spark)
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    spark._jsparkSession.sessionState().catalogManager().reset()
    spark.catalog.clearCache()


def maintain_delta(spark: Any) -> None:
    spark.conf.set("spark.databricks.delta.optimize.maxFileSize", TARGET_BYTES)
    spark.conf.set("spark.databricks.delta.optimize.minFileSize", TARGET_BYTES * 3 // 4)
    logs = spark._jvm.org.apache.spark.sql.delta.DeltaLog
    # The clone comes first, because the vacuum of its source leaves it unreadable.
    for name in sorted(lake.DELTA, key=lambda name: name != lake.CLONE):
        spark.sql(f"optimize {lake.delta_name(name)}").collect()
        spark.sql(f"vacuum {lake.delta_name(name)} retain {RETENTION_DAYS * 24} hours").collect()
        # A checkpoint cleans the log up too.
        logs.forTable(spark._jsparkSession, str(lake.LAKE / name)).checkpoint()


def maintain_iceberg(spark: Any) -> None:
    def days_ago(days: int) -> str:
        return f"older_than => timestamp '{datetime.datetime.now(datetime.UTC) - datetime.timedelta(days)}'"

    packing = f"options => map('target-file-size-bytes', '{TARGET_BYTES}', 'min-input-files', '{MIN_FILES}')"
    calls = {
        "rewrite_data_files": packing,
        "rewrite_position_delete_files": "options => map('rewrite-all', 'true')",
        "rewrite_manifests": "use_caching => false",
        "expire_snapshots": days_ago(RETENTION_DAYS),
        "remove_orphan_files": days_ago(ORPHAN_DAYS),
    }
    for name in lake.ICEBERG:
        catalog, table = name.split(".", 1)
        for procedure, arguments in calls.items():
            spark.sql(f"call {catalog}.system.{procedure}(table => '{table}', {arguments})").collect()


def maintain_hudi(hudi: Hudi) -> None:
    for name, kind in lake.HUDI.items():
        table = lake.hudi_table(hudi, name)
        if kind == "MERGE_ON_READ":
            table.schedule_compaction()
            table.run_compactions()
        table.clean(clean_commits_retained=HUDI_COMMITS)


@dataclass
class Result:
    """What a night left, from listings and from the tables' metadata."""

    freed: dict[Path, int]
    stored_bytes: int
    live_files: int
    data_files: set[Path]

    def bytes_freed_apart_from(self, files: set[Path]) -> int:
        return sum(size for file, size in self.freed.items() if file not in files)


def is_data_file(path: Path) -> bool:
    is_hudi_log = ".log." in path.name and path.suffix != ".crc"
    return is_hudi_log or (path.suffix == ".parquet" and "_delta_log" not in path.parts)


def result_since(before: dict[Path, int]) -> Result:
    after = lake.files()
    tables = dredge("doctor", lake.LAKE, "--catalog", lake.CATALOG)["tables"]
    return Result(
        freed={path: size for path, size in before.items() if path not in after},
        stored_bytes=sum(after.values()),
        live_files=sum(table["live_files"] for table in tables),
        data_files=set(filter(is_data_file, after)),
    )


def files_of_clone() -> set[Path]:
    """Those of another table that the clone reads, with their checksums."""
    logged = DeltaTable(lake.LAKE / lake.CLONE).get_add_actions().column("path").to_pylist()
    files = {Path(path.removeprefix("file:")) for path in logged}
    return files | {file.with_name(f".{file.name}.crc") for file in files}
