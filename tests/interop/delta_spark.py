"""Starts Spark with Delta, on loopback only."""

import os
import subprocess
import sys
from pathlib import Path

from pyspark.sql import SparkSession

from engines import BUILD

DELTA_RELEASE = "3.3.2"


def delta_jars() -> list[Path]:
    folder = BUILD / "java" / "delta-spark"
    jars = []
    for name in ("delta-spark_2.12", "delta-storage"):
        jars.append(folder / f"{name}-{DELTA_RELEASE}.jar")
        if not jars[-1].exists():
            goal = ["dependency:copy", f"-Dartifact=io.delta:{name}:{DELTA_RELEASE}", f"-DoutputDirectory={folder}"]
            subprocess.run(["mvn", "--batch-mode", "--quiet", *goal], check=True)
    return jars


def start_spark(scratch: Path, for_speed: bool = False) -> SparkSession:
    """Unless it is `for_speed`, the JVM is set to start quickly, and never gets fast."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.extraClassPath": ":".join(map(str, delta_jars())),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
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
