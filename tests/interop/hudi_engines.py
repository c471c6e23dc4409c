"""Spark with one of Hudi's own bundles. Two releases cannot share a JVM, so each runs in a process of its own."""

import concurrent.futures
import json
import multiprocessing
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from spark_session import jar_of

TABLE_VERSIONS = {"0.15.0": 6, "1.0.2": 8, "1.1.1": 9}
SCHEMA = "id int, part string, ts long, name string, _hoodie_is_deleted boolean"
SETTINGS = {
    "table.name": "trips",
    "datasource.write.table.type": "MERGE_ON_READ",
    "datasource.write.recordkey.field": "id",
    "datasource.write.partitionpath.field": "part",
    "datasource.write.precombine.field": "ts",
    "datasource.write.payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload",
    "metadata.enable": "false",
    # It would listen on every interface.
    "embed.timeline.server": "false",
    "parquet.small.file.limit": "0",
    "compact.inline": "false",
}


def start_spark(release: str, scratch: Path, for_speed: bool = False) -> SparkSession:
    """Unless it is `for_speed`, the JVM is set to start quickly, and never gets fast."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, TZ="UTC")
    settings = {
        "spark.driver.extraClassPath": str(jar_of(f"org.apache.hudi:hudi-spark3.5-bundle_2.12:{release}")),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "8g" if for_speed else "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    }
    if not for_speed:
        settings["spark.driver.extraJavaOptions"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        settings["spark.sql.shuffle.partitions"] = "1"
    builder = SparkSession.builder.master("local[2]" if for_speed else "local[1]")
    spark = builder.config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def spelt(settings: dict[str, object]) -> dict[str, str]:
    """`compact_inline=True` is hoodie.compact.inline=true."""
    return {f"hoodie.{name.replace('_', '.')}": as_text(value) for name, value in settings.items()}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


class SparkHudi:
    """One table. Its settings, and those that each call takes, are as `spelt` takes them."""

    def __init__(self, spark: Any, path: Path, **settings: object) -> None:
        self.spark, self.path, self.settings = spark, path, {**SETTINGS, **settings}
        self.hudi = spark._jvm.org.apache.hudi

    def save(self, frame: Any, operation: str = "upsert", **settings: object) -> None:
        options = spelt(self.settings | settings | {"datasource.write.operation": operation})
        frame.write.format("hudi").mode("append").options(**options).save(str(self.path))

    def write(self, rows: list[Any], schema: str = SCHEMA, operation: str = "upsert", **settings: object) -> None:
        self.save(self.spark.createDataFrame(rows, schema), operation, **settings)

    def load(self, file: Path, operation: str = "upsert", most_rows: int | None = None) -> None:
        frame = self.spark.read.parquet(str(file))
        self.save(frame if most_rows is None else frame.limit(most_rows), operation)

    def sql(self, statement: str, **settings: object) -> None:
        """`{table}` and `{path}` in the statement stand for this table."""
        options = spelt(self.settings | settings)
        # A statement takes these from the table, but for the ordering field, which Hudi 1.0's compaction does not.
        options = {name: value for name, value in options.items() if "datasource" not in name or "precombine" in name}
        for name, value in options.items():
            self.spark.conf.set(name, value)
        try:
            if "{table}" in statement:
                self.spark.sql(f"CREATE TABLE trips USING hudi LOCATION '{self.path}'")
            self.spark.sql(statement.format(table="trips", path=self.path)).collect()
        finally:
            self.spark.sql("DROP TABLE IF EXISTS trips")
            for name in options:
                self.spark.conf.unset(name)

    def frame(self, query: dict[str, str] | None = None, **settings: object) -> Any:
        options = spelt({"metadata.enable": self.settings["metadata.enable"]} | settings) | (query or {})
        return self.spark.read.format("hudi").options(**options).load(str(self.path))

    def rows(self, query: dict[str, str] | None = None, **settings: object) -> list[str]:
        """Without the one column that a compaction changes. Sorted both ways: Hudi 0.15's order varies by query."""
        frame = self.frame(query, **settings).drop("_hoodie_file_name")
        return sorted(frame.select(*sorted(frame.columns)).toJSON().collect())

    def fingerprint(self, query: dict[str, str] | None = None) -> tuple[int, int]:
        """The same for the same rows in any order."""
        return tuple(self.frame(query).drop("_hoodie_file_name").selectExpr("count(*)", "sum(hash(*))").first())

    def jvm_pid(self) -> int:
        return int(self.spark._jvm.ProcessHandle.current().pid())

    def export(self, out: Path, query: dict[str, str] | None = None) -> None:
        self.frame(query).write.parquet(str(out))

    def call_client(self, action: Callable[[Any], object], **settings: object) -> None:
        options = spelt(self.settings | settings)
        client = self.hudi.DataSourceUtils.createHoodieClient(self.spark._jsc, None, str(self.path), "trips", options)
        try:
            action(client)
        finally:
            client.close()

    def clean(self, **settings: object) -> None:
        self.call_client(lambda client: client.clean(), **settings)

    def savepoint(self, instant: str) -> None:
        self.call_client(lambda client: client.savepoint(instant, "test", "kept"))

    def schedule_compaction(self) -> None:
        self.sql("CALL run_compaction(op => 'schedule', path => '{path}')", compact_inline_max_delta_commits=1)

    def run_compactions(self) -> None:
        self.sql("CALL run_compaction(op => 'run', path => '{path}')", compact_inline_max_delta_commits=1)

    def keys_in_bloom_filter(self, file: Path, keys: list[str]) -> list[str]:
        footer = {key.decode(): value.decode() for key, value in pq.read_metadata(file).metadata.items()}
        parts = footer["org.apache.hudi.bloomfilter"], footer["hoodie_bloom_filter_type_code"]
        bloom = self.hudi.common.bloom.BloomFilterFactory.fromString(*parts)
        return [key for key in keys if bloom.mightContain(key)]

    def pass_lock(self, content: bytes) -> tuple[bool, bytes]:
        """Whether Hudi takes this lock file for released, and the one that it would leave after its own turn."""
        locks, java = self.hudi.client.transaction.lock.models, self.spark._jvm.java
        found = locks.StorageLockFile.createFromStream(java.io.ByteArrayInputStream(content), "tag")
        return found.isExpired(), bytes(locks.StorageLockFile.toByteArray(locks.StorageLockData(True, 1, "spark")))

    def move_to_zone(self, zone: str) -> None:
        """Of the whole JVM. Hudi remembers its last instant, and would wait for the new clock to pass it."""
        java = self.spark._jvm.java
        java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone(zone))
        generator = java.lang.Class.forName("org.apache.hudi.common.table.timeline.HoodieInstantTimeGenerator")
        for field in generator.getDeclaredFields():
            if field.getType().getSimpleName() == "AtomicReference":
                field.setAccessible(True)
                field.get(None).set("0")


def call_in_worker(path: Path, settings: dict[str, object], method: str, arguments: Any, keywords: Any) -> Any:
    table = SparkHudi(SparkSession.builder.getOrCreate(), path, **settings)
    try:
        return getattr(table, method)(*arguments, **keywords)
    except Exception as error:
        # A Java exception cannot leave its process.
        raise RuntimeError(str(error)) from None


class RemoteTable:
    """Stands for a `SparkHudi` in the process of its release."""

    def __init__(self, worker: concurrent.futures.Executor, path: Path, settings: dict[str, object]) -> None:
        self.worker, self.path, self.settings = worker, path, settings

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: object, **keywords: object) -> Any:
            return self.worker.submit(call_in_worker, self.path, self.settings, method, arguments, keywords).result()

        return call


class Hudi:
    def __init__(self, release: str, scratch: Path, for_speed: bool = False) -> None:
        self.release, self.version = release, TABLE_VERSIONS[release]
        self.scratch = scratch
        context = multiprocessing.get_context("spawn")
        self.worker = concurrent.futures.ProcessPoolExecutor(1, context, start_spark, (release, scratch, for_speed))

    def table(self, path: Path, **settings: object) -> RemoteTable:
        return RemoteTable(self.worker, path, settings)
