"""What the writer of a file meant is what its own engine reads back after a merge."""

import contextlib

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engines import dredge, duckdb_connection

SPARK_ROWS = """
    SELECT id, TIMESTAMP '{day} 01:02:03.000004' AS at, DATE '{day}' AS day, 1.5BD AS cost,
           map('k', array(TIMESTAMP '{day} 00:00:00')) AS nested, 'r/' || id AS region
    FROM range({first}, {first} + 2)"""
LEGACY = {"datetimeRebaseModeInWrite": "LEGACY", "int96RebaseModeInWrite": "LEGACY"}
CORRECTED = dict.fromkeys(LEGACY, "CORRECTED")


@contextlib.contextmanager
def parquet_settings(spark, settings):
    for name, value in settings.items():
        spark.conf.set(f"spark.sql.parquet.{name}", value)
    yield
    for name in settings:
        spark.conf.unset(f"spark.sql.parquet.{name}")


def spark_write(spark, folder, first, day, settings):
    with parquet_settings(spark, settings):
        spark.sql(SPARK_ROWS.format(first=first, day=day)).write.partitionBy("region").parquet(str(folder))
    return folder


def as_text(frame):
    """Spark spells the values, since Python's calendar has no legacy days."""
    return sorted(frame.selectExpr(*(f"CAST({name} AS STRING)" for name in frame.columns)).collect())


@pytest.mark.parametrize(
    ("base_settings", "day", "change_settings"),
    [(LEGACY, "0001-01-01", LEGACY), (LEGACY, "2026-01-01", {"outputTimestampType": "TIMESTAMP_MICROS"})],
    ids=["legacy", "legacy and INT64"],
)
def test_spark_reads_the_same_types_and_days(spark, tmp_path, base_settings, day, change_settings):
    base = spark_write(spark, tmp_path / "base", 1, "1000-03-01", base_settings)
    changes = spark_write(spark, tmp_path / "changes", 2, day, change_settings)
    dredge("merge", base, changes, "--key", "id", "-o", tmp_path / "out.parquet")

    merged = spark.read.parquet(str(tmp_path / "out.parquet"))
    expected = spark.read.parquet(str(base)).where("id = 1").union(spark.read.parquet(str(changes)))
    assert merged.schema == expected.schema
    assert as_text(merged) == as_text(expected)


def test_old_days_of_two_calendars_are_refused(spark, tmp_path):
    base = spark_write(spark, tmp_path / "base", 1, "2026-01-01", CORRECTED)
    changes = spark_write(spark, tmp_path / "changes", 2, "0001-01-01", LEGACY)
    error = dredge("merge", base, changes, "--key", "id", "-o", tmp_path / "out.parquet", status=3)["error"]
    assert error["path"].startswith(str(changes))
    assert not (tmp_path / "out.parquet").exists()


def test_duckdb_reads_the_same_types(tmp_path):
    duckdb = duckdb_connection()
    rows = """SELECT range AS id, uuid() AS u, '{{}}'::JSON AS j, INTERVAL 3 MONTH AS span, 1.5::DECIMAL(4, 1) AS cost,
                     TIMETZ '01:02:03+00' AS time, ('POINT (' || range || ' 2)')::GEOMETRY AS shape,
                     {{'n': range}}::VARIANT AS v, [uuid()] AS us FROM range({first}, {first} + 2)"""
    for name, first in (("base", 1), ("changes", 2)):
        duckdb.execute(f"COPY ({rows.format(first=first)}) TO '{tmp_path}/{name}.parquet' (FIELD_IDS 'auto')")
    base, changes, out = (str(tmp_path / f"{name}.parquet") for name in ("base", "changes", "out"))
    dredge("merge", base, changes, "--key", "id", "-o", out)

    def ask(query, *paths):
        return duckdb.execute(query, paths).fetchall()

    for query in ("DESCRIBE FROM read_parquet($1)", "SELECT name, type, field_id FROM parquet_schema($1) OFFSET 1"):
        assert ask(query, out) == ask(query, base)
    as_strings = "SELECT COLUMNS(*)::VARCHAR FROM read_parquet"
    assert ask(f"{as_strings}($1)", out) == ask(f"{as_strings}($1) WHERE id = 1", base) + ask(
        f"{as_strings}($1)", changes
    )


@pytest.mark.parametrize("store_schema", [True, False])
def test_pyarrow_reads_the_same_schema(tmp_path, store_schema):
    rows = pa.table(
        {
            "id": [1],
            "u": pa.array([bytes(16)], pa.uuid()),
            "j": pa.array(["{}"], pa.json_()),
            "at": pa.array([1], pa.timestamp("us", "Asia/Tokyo")),
            "pair": pa.array([[1.5, 2.5]], pa.list_(pa.float32(), 2)),
        }
    )
    base, out = tmp_path / "base.parquet", tmp_path / "out.parquet"
    with pq.ParquetWriter(base, rows.schema, store_schema=store_schema) as writer:
        writer.write_table(rows)
        writer.add_key_value_metadata({"owner": "sales"})
    dredge("merge", base, base, "--key", "id", "-o", out)
    assert pq.read_table(out).equals(pq.read_table(base))
    assert pq.read_metadata(out).metadata.keys() == {b"ARROW:schema", b"owner"}
    assert "dredge" not in pq.read_schema(out).to_string(truncate_metadata=False)


def test_pandas_labels_stay_with_their_rows(tmp_path):
    base, changes, out = tmp_path / "base.parquet", tmp_path / "changes.csv", tmp_path / "out.parquet"
    frame = pd.DataFrame({"id": [1, 2, 3], "count": pd.array([2**53 + 1, None, 1], "Int64")})
    frame.index = pd.RangeIndex(100, 94, -2, name="n\u00b0")
    frame.to_parquet(base)
    changes.write_text("id,added,op\n2,,D\n3,x,U\n")
    dredge("merge", base, changes, "--key", "id", "--partial", "--deleted-when", "op=D", "-o", out)
    pd.testing.assert_frame_equal(pd.read_parquet(out).drop(columns="added"), frame.drop(98))


def test_duckdb_still_finds_nan(tmp_path):
    duckdb = duckdb_connection()
    base, out = str(tmp_path / "base.parquet"), str(tmp_path / "out.parquet")
    duckdb.sql("SELECT id, v, {'v': v} AS s FROM VALUES (1, 1::DOUBLE), (2, 'nan'::DOUBLE) t(id, v)").write_parquet(
        base
    )
    dredge("merge", base, "--key", "id", "-o", out)
    for condition in ("v > 5", "s.v > 5"):
        assert duckdb.read_parquet(out).filter(condition).select("id").fetchall() == [(2,)]


def test_spark_reads_its_own_csv_and_json_back(spark, tmp_path):
    rows = """SELECT id, CAST(id / 4 AS DECIMAL(9, 2)) AS cost, IF(id = 2, double('NaN'), id / 2) AS ratio,
                     TIMESTAMP '2026-01-02 03:04:05.006' AS at, IF(id = 3, NULL, 'a,b') AS note FROM range({}, {})"""
    spark.sql(rows.format(0, 2)).write.parquet(str(tmp_path / "base"))
    changes = spark.sql(rows.format(1, 4)).repartition(5)
    changes.write.csv(str(tmp_path / "csv"), header=True)
    changes.write.json(str(tmp_path / "json"))
    for folder in ("csv", "json"):
        out = tmp_path / f"{folder}.parquet"
        dredge("merge", tmp_path / "base", tmp_path / folder, "--key", "id", "-o", out)
        assert as_text(spark.read.parquet(str(out))) == as_text(spark.sql(rows.format(0, 4)))
