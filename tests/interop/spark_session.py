"""Starts Spark with Delta and Iceberg, on loopback only."""

import os
import subprocess
import sys
from pathlib import Path

from pyspark.sql import SparkSession

from engines import BUILD

ARTIFACTS = [
    "io.delta:delta-spark_2.12:3.3.2",
    "io.delta:delta-storage:3.3.2",
    "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.1",
    "org.xerial:sqlite-jdbc:3.50.3.0",
]


def jar_of(artifact: str) -> Path:
    _, name, release = artifact.split(":")
    jar = BUILD / "java" / "spark" / f"{name}-{release}.jar"
    if not jar.exists():
        goal = ["dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={jar.parent}"]
        subprocess.run(["mvn", "--batch-mode", "--quiet", *goal], check=True)
    return jar


def start_spark(scratch: Path, for_speed: bool = False) -> SparkSession:
    """Unless it is `for_speed`, the JVM is set to start quickly, and never gets fast."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.extraClassPath": ":".join(str(jar_of(artifact)) for artifact in ARTIFACTS),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(scratch / "lake"),
        "spark.sql.catalog.lake.cache-enabled": "false",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.shuffle.partitions": "1",
        "spark.databricks.delta.snapshotPartitions": "1",
        # Otherwise what it remembers of some 200 tables fills its heap.
        "spark.databricks.delta.delta.log.cacheSize": "16",
        "spark.sql.ui.retainedExecutions": "16",
    }
    if for_speed:
        del settings["spark.driver.extraJavaOptions"], settings["spark.sql.shuffle.partitions"]
        settings["spark.driver.memory"] = "4g"
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark
