"""Writes small tables with Hudi's own Spark bundle, and saves the rows that it reads back.

Usage: hudi_spark.py HUDI_RELEASE FOLDER SCENARIO

Each scenario leaves FOLDER/<scenario>/table, and in FOLDER/<scenario>/expected one Parquet folder
for "snapshot", "read_optimized" and some instants. If the table is already there, it is only read again.
"""

import datetime
import decimal
import os
import shutil
import subprocess
import sys
from pathlib import Path

from pyspark.sql import SparkSession

from engines import BUILD

SCHEMA = "id int, part string, ts long, name string, _hoodie_is_deleted boolean"


def start_spark(release, folder):
    jars = BUILD / "java" / "hudi"
    jar = jars / f"hudi-spark3.5-bundle_2.12-{release}.jar"
    if not jar.exists():
        artifact = f"-Dartifact=org.apache.hudi:hudi-spark3.5-bundle_2.12:{release}"
        subprocess.run(
            ["mvn", "--batch-mode", "--quiet", "dependency:copy", artifact, f"-DoutputDirectory={jars}"], check=True
        )
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, TZ="UTC")
    settings = {
        "spark.driver.extraClassPath": str(jar),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    # Hudi's timeline server would listen on every interface.
    spark.conf.set("hoodie.embed.timeline.server", "false")
    spark.conf.set("hoodie.metadata.enable", "false")
    spark.conf.set("hoodie.compact.inline", "false")
    return spark


class Table:
    def __init__(self, spark, folder):
        self.spark, self.folder, self.path = spark, folder, str(folder / "table")
        self.options = {
            "table.name": folder.name,
            "datasource.write.table.type": "MERGE_ON_READ",
            "datasource.write.recordkey.field": "id",
            "datasource.write.partitionpath.field": "part",
            "datasource.write.precombine.field": "ts",
            "datasource.write.payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload",
            "metadata.enable": "false",
            "embed.timeline.server": "false",
            "parquet.small.file.limit": "0",
            "compact.inline": "false",
        }

    def write(self, rows, schema=SCHEMA, operation="upsert", **extra):
        options = self.options | {"datasource.write.operation": operation}
        options |= {name.replace("_", "."): value for name, value in extra.items()}
        writer = self.spark.createDataFrame(rows, schema).write.format("hudi").mode("append")
        writer.options(**{f"hoodie.{name}": value for name, value in options.items()}).save(self.path)

    def sql(self, statement):
        self.spark.sql(f"CREATE TABLE IF NOT EXISTS {self.folder.name} USING hudi LOCATION '{self.path}'")
        self.spark.sql(statement.format(table=self.folder.name))

    def instants(self):
        timeline = (self.folder / "table" / ".hoodie").rglob("[0-9]*commit")
        return sorted(path.name[:17] for path in timeline)

    def save_expected(self, times):
        queries = {"snapshot": {}, "read_optimized": {"hoodie.datasource.query.type": "read_optimized"}}
        for name, options in (queries | {time: {"as.of.instant": time} for time in times}).items():
            rows = self.spark.read.format("hudi").options(**options).load(self.path)
            rows.write.parquet(str(self.folder / "expected" / name))


def rows(ids, ts, name, deleted=False):
    return [(key, f"p{key % 2}", ts, name, deleted) for key in ids]


def late_changes(table):
    """Updates and deletes that lose, an unconditional delete, and a compaction that stays pending."""
    table.write(rows(range(10), 10, "first"))
    table.write(rows([0], 5, "late") + rows([1], 10, "tie") + rows([2, 3], 20, "later"))
    table.write(rows([2, 4], 7, "late", True) + rows([5], 30, "gone", True))
    schedule = {"compact_schedule_inline": "true", "compact_inline_max_delta_commits": "1"}
    table.write(rows([3], 15, "late"), **schedule)
    table.write(rows([6], 11, "after the plan") + rows([5], 25, "behind a delete") + rows([20], 1, "new"))
    table.sql("DELETE FROM {table} WHERE id = 7")
    return table.instants()[:3]


def archived(table):
    """Compactions, cleans and an archived timeline. One partition is last written by an archived commit."""
    table.options |= {"keep.min.commits": "3", "keep.max.commits": "4", "commits.archival.batch": "1"}
    table.options |= {
        "cleaner.commits.retained": "1",
        "compact.inline": "true",
        "compact.inline.max.delta.commits": "3",
    }
    table.write(rows(range(6), 1, "first"))
    for ts in range(2, 9):
        table.write(rows([0, 2 * (ts % 3) or 4], ts, f"at {ts}"))
    return table.instants()[-2:]


def replaced(table):
    """An overwritten partition and a clustering."""
    table.write(rows(range(6), 1, "first"))
    table.write(rows([0, 1], 2, "second") + rows([11], 2, "new"))
    table.write(rows([2, 8], 3, "overwritten"), operation="insert_overwrite")
    table.write(rows([3], 4, "clustered"), clustering_inline="true", clustering_inline_max_commits="1")
    table.write(rows([8, 11], 5, "last"))
    return table.instants()[1:3]


def evolved(table):
    """Nested and logical types in Avro blocks, an added column and promoted types."""
    schema = (
        "id int, part string, ts timestamp, n {}, f {}, cost decimal(12, 3), day date, raw binary,"
        " tags array<string>, scores map<string, struct<low: int, high: double>>"
    )

    def row(key, second, *more):
        time = datetime.datetime(2024, 2, 29, 1, 2, second, 345678, tzinfo=datetime.UTC)
        values = (second, 1.1, decimal.Decimal(-second) / 8, time.date(), b"\0\xff", ["a", ""])
        return (key, "p", time, *values, {"k": (second, None), "none": None}, *more)

    table.write([row(key, 10) for key in range(5)], schema.format("int", "float"))
    table.write([row(0, 20), row(1, 5)], schema.format("int", "float"))
    table.write([row(2, 30, "added")], schema.format("long", "double") + ", extra string")
    return []


def partial(table):
    """MERGE INTO, which from Hudi 1.0 logs only the columns that it sets."""
    schema = "id int, ts long, name string, price double, part string"
    table.write([(key, 10, "first", 1.0, "p") for key in range(4)], schema)
    merge = (
        "MERGE INTO {{table}} t USING (SELECT {} AS id, {}L AS ts) s ON t.id = s.id"
        " WHEN MATCHED THEN UPDATE SET {}, ts = s.ts"
    )
    table.sql(merge.format(0, 11, "price = 2.0"))
    table.sql(merge.format(0, 12, "name = 'second'"))
    table.sql(merge.format(1, 9, "price = 3.0"))
    return []


SCENARIOS = {each.__name__: each for each in (late_changes, archived, replaced, evolved, partial)}

if __name__ == "__main__":
    release, root, scenario = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    subject = Table(start_spark(release, root), root / scenario)
    expected = subject.folder / "expected"
    if expected.exists():
        past = [path.name for path in expected.glob("[0-9]*")]
        shutil.rmtree(expected)
    else:
        past = SCENARIOS[scenario](subject)
    subject.save_expected(past)
