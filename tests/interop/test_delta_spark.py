"""Spark writes while Dredge cleans, and then judges what is left."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from deltalake import PostCommitHookProperties, write_deltalake
from pyspark.sql.functions import udf

from delta_engines import age, deltalake_rows
from engines import dredge, run_dredge

SLOW_ROW = 100


def append(table, value, **options):
    hooks = PostCommitHookProperties(cleanup_expired_logs=False)
    write_deltalake(str(table), pa.table({"id": [value]}), mode="append", post_commithook_properties=hooks, **options)


def ids(spark, table):
    return sorted(row.id for row in spark.read.format("delta").load(str(table)).collect())


@contextlib.contextmanager
def slow_writer(spark, table, signals):
    """Spark reads the table and starts to append a row. It commits, and succeeds, when the block ends."""
    assert ids(spark, table) == [0]
    started, may_finish = signals / "started", signals / "may-finish"

    @udf("long")
    def slowly(value):
        started.touch()
        while not may_finish.exists():
            time.sleep(0.05)
        return value

    rows = spark.range(SLOW_ROW, SLOW_ROW + 1, numPartitions=1).select(slowly("id").alias("id"))
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(rows.write.format("delta").mode("append").save, str(table))
        try:
            while not started.exists():
                assert not writing.done(), writing.exception()
                time.sleep(0.05)
            yield
        finally:
            may_finish.touch()
        writing.result()


def test_a_slow_writer_loses_no_commit(spark, tmp_path):
    table = tmp_path / "t"
    append(table, 0, configuration={"delta.logRetentionDuration": "interval 0 seconds"})
    with slow_writer(spark, table, tmp_path):
        for value in (1, 2, 3):
            append(table, value)
        (swept,) = dredge("sweep", table, "--apply")["tables"]
        assert any("slow writer" in held["reason"] for held in swept["held"])
        assert dredge("delta", "cleanup", table, "--apply")["files"] == []
        assert "--force" in run_dredge("delta", "cleanup", table, "--retention", "0s", "--apply", status=3).stderr
    assert ids(spark, table) == [0, 1, 2, 3, SLOW_ROW]


def test_with_force_the_same_writer_loses_its_commit_and_vacuum_says_so(spark, tmp_path):
    table = tmp_path / "t"
    append(table, 0)
    with slow_writer(spark, table, tmp_path):
        for value in (1, 2, 3):
            append(table, value)
        dredge("delta", "checkpoint", table, "--apply")
        dredge("delta", "cleanup", table, "--retention", "0s", "--force", "--apply")
    assert len(deltalake_rows(table)) == 4
    age(table, 8)
    result = run_dredge("delta", "vacuum", table, "--apply")
    assert "Commit 1 was written after checkpoint 3" in result.stderr
    assert len(list(table.glob("*.parquet"))) == 5


def test_a_shallow_clone_survives_a_vacuum_and_a_cut_commit_is_found(spark, tmp_path):
    source, clone = tmp_path / "source", tmp_path / "clone"
    spark.range(4, numPartitions=2).write.format("delta").save(str(source))
    spark.sql(f"CREATE TABLE delta.`{clone}` SHALLOW CLONE delta.`{source}`")
    spark.range(7, 9, numPartitions=2).write.format("delta").mode("overwrite").save(str(source))
    everything = ["delta", "vacuum", source, "--retention", "0s", "--force"]
    assert len([file for file in dredge(*everything)["files"] if file["path"].endswith(".parquet")]) == 2

    assert dredge(*everything, "--lake", tmp_path, "--apply")["files"] == []
    assert ids(spark, clone) == [0, 1, 2, 3]

    commit = source / "_delta_log" / f"{1:020}.json"
    commit.write_text("".join(commit.read_text().splitlines(keepends=True)[:2]))
    assert dredge(*everything, "--apply", status=1)["error"]["path"].endswith("1.crc")
