"""Spark with two executor processes, on loopback only. The benchmarks use it too."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pyspark
from pyspark.sql import SparkSession


@contextlib.contextmanager
def two_executors(scratch: Path) -> Iterator[SparkSession]:
    # Spark's workers put their folders under its home.
    home = scratch / "spark"
    home.mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__path__[0]) / part)
    (home / "RELEASE").touch()
    environment = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost", "SPARK_SCALA_VERSION": "2.12"}
    environment |= {"SPARK_HOME": str(home), "PYSPARK_PYTHON": sys.executable}
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.task.maxFailures": "4",
        "spark.scheduler.minRegisteredResourcesRatio": "1.0",
        "spark.cores.max": "2",
    }
    # pyspark takes Ctrl-C for good.
    on_interrupt = signal.getsignal(signal.SIGINT)
    with mock.patch.dict(os.environ, environment):
        spark = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        spark.sparkContext.setLogLevel("OFF")
        try:
            yield spark
        finally:
            spark.stop()
            signal.signal(signal.SIGINT, on_interrupt)
