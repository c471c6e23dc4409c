"""Spark is the judge of a compaction: the same rows, answers, row ids and change feed, and it can write again.

The first test runs in CI, and the others with DREDGE_TEST_SPARK=1.
"""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engines import dredge
from random_tables import RandomTable, add_file, field, start_table, struct
from test_delta_compact import compact, last_commit, live, read

slow = pytest.mark.skipif(not os.environ.get("DREDGE_TEST_SPARK"), reason="./dev full runs it")

COLUMNS = "id int, s string, x double, t timestamp, m decimal(20, 3), n struct<a: int, l: array<string>>, p date"
ROWS = """select cast(id as int) as id, concat('secret', id) as s, if(id = 7, double('nan'), id / 4) as x,
    timestamp_micros(id * 1000001) as t, cast(id / 8 as decimal(20, 3)) as m,
    if(id % 5 = 0, null, named_struct('a', cast(id as int), 'l', array('v', null))) as n,
    date_add(date'2024-01-01', cast(id % 2 as int)) as p from range({}, {}, 1, 1)"""
FILTERS = ["x > 5", "id = 13", "s >= 'secret8'", "t > timestamp_micros(29000029 - 1)", "n.a is null", "m < 1"]


class SparkTable:
    def __init__(self, spark, path, columns=COLUMNS, layout="partitioned by (p)", **properties):
        self.spark, self.path, self.name = spark, path, f"delta.`{path}`"
        settings = {f"delta.{name.replace('_', '.')}": value for name, value in properties.items()}
        listed = ", ".join(f"'{name}' = '{value}'" for name, value in (settings or {"owner.note": ""}).items())
        if columns:
            self.sql(f"create table {{}} ({columns}) using delta {layout} tblproperties ({listed})")

    def sql(self, text):
        return self.spark.sql(text.replace("{}", self.name)).collect()

    def fill(self, *starts):
        for start in starts:
            self.sql("insert into {} " + ROWS.format(start, start + 10))

    def rows(self, columns="*", where="true"):
        """As text, which Spark makes itself, so that NaN and old dates compare."""
        return sorted(row[0] for row in self.sql(f"select to_json(struct({columns})) from {{}} where {where}"))

    def changes(self, since):
        feed = (
            self.spark.read.format("delta").options(readChangeFeed="true", startingVersion=since).load(str(self.path))
        )
        return sorted(map(str, feed.collect()))

    def require_unchanged_by(self, *flags, filters=FILTERS, columns="*"):
        def answers():
            return [self.rows(columns, where) for where in ["true", *filters]], self.sql(
                "select count(*), min(id), max(id) from {}"
            )

        before = answers()
        done = compact(self.path, *flags)
        assert done["files_in"] > 0
        assert answers() == before
        assert compact(self.path, *flags)["groups"] == []
        return done


def test_spark_sees_the_same_table_with_every_feature_at_once(spark, tmp_path):
    features = dict.fromkeys(["enableDeletionVectors", "enableRowTracking", "enableChangeDataFeed"], "true")
    table = SparkTable(spark, tmp_path / "t", columnMapping_mode="name", enableInCommitTimestamps="true", **features)
    table.fill(0, 10)
    table.sql("alter table {} rename column x to y")
    table.sql("delete from {} where id in (3, 12)")
    table.sql("update {} set y = -1 where id = 4")
    feed, identity = table.changes(4), "*, _metadata.row_id, _metadata.row_commit_version"
    done = table.require_unchanged_by(filters=["y > 4"], columns=identity)
    assert (done["files_out"], done["rows_purged"], table.changes(4)) == (2, 3, feed)
    assert sorted(read(table.path)["id"].to_pylist()) == sorted(set(range(20)) - {3, 12})
    table.fill(20)
    assert table.sql("select count(distinct _metadata.row_id) from {}")[0][0] == 28


@slow
@pytest.mark.parametrize("flags", [[], ["--sort-by", "s,n.a"], ["--zorder-by", "id,t", "--target-size", "2KiB"]])
@pytest.mark.parametrize(
    "properties",
    [
        {},
        {"columnMapping_mode": "id", "enableDeletionVectors": "true"},
        {
            "enableRowTracking": "true",
            "enableDeletionVectors": "true",
            "checkpointPolicy": "v2",
            "checkpointInterval": 1,
        },
        {"checkpoint_writeStatsAsJson": "false", "checkpointInterval": 1, "enableChangeDataFeed": "true"},
    ],
    ids=lambda properties: "+".join(properties),
)
def test_each_feature_in_each_order(spark, tmp_path, properties, flags):
    table = SparkTable(spark, tmp_path / "t", **properties)
    table.fill(0, 10, 20)
    table.sql("delete from {} where id in (1, 2, 22)")
    tracked = "enableRowTracking" in properties
    columns = "*, _metadata.row_id, _metadata.row_commit_version" if tracked else "*"
    feed = table.changes(1) if "enableChangeDataFeed" in properties else None
    table.require_unchanged_by(*flags, columns=columns)
    assert feed is None or table.changes(1) == feed
    table.fill(30)
    table.sql("update {} set s = 'changed' where id = 5")
    table.require_unchanged_by(*flags, columns=columns)


@slow
def test_renamed_dropped_and_added_columns(spark, tmp_path):
    table = SparkTable(
        spark, tmp_path / "t", "id int, x int, gone string, n array<struct<a: int>>", "", columnMapping_mode="name"
    )
    table.sql("insert into {} values (1, 1, 'secret', array(struct(1), null)), (2, 1, null, null)")
    table.sql("alter table {} rename column x to y")
    table.sql("alter table {} drop column gone")
    table.require_unchanged_by("--purge", filters=["y = 1"])
    assert b"secret" not in live(table.path)[0].read_bytes()
    table.sql("alter table {} add columns (gone string, n.element.b string)")
    table.sql("insert into {} values (3, 2, array(struct(2, 'b')), 'new')")
    table.require_unchanged_by(filters=["gone is null"])
    assert read(table.path).select(["y", "gone"]).to_pydict() == {"y": [1, 1, 2], "gone": [None, None, "new"]}


@slow
def test_widened_columns(spark, tmp_path):
    table = SparkTable(spark, tmp_path / "t", "id byte, v short", "", enableTypeWidening="true")
    table.sql("insert into {} values (-128, -32768)")
    table.sql("alter table {} alter column id type int")
    table.sql("alter table {} alter column v type int")
    table.sql("insert into {} values (100000, 100000)")
    table.require_unchanged_by(filters=["id < 0", "v > 40000"])


@slow
def test_constraints_and_timestamps_without_a_zone(spark, tmp_path):
    table = SparkTable(spark, tmp_path / "t", "id int not null, z timestamp_ntz, b binary", "", appendOnly="true")
    table.sql("alter table {} add constraint positive check (id > 0)")
    for number in (1, 2):
        table.sql(f"insert into {{}} values ({number}, timestamp_ntz'2024-01-0{number} 00:00:00.000999', X'00ff')")
    table.require_unchanged_by(filters=["z > timestamp_ntz'2024-01-02 00:00:00.0005'"])
    assert "appendOnly" in dredge("delta", "restore", table.path, "--to", 2, status=3)["error"]["message"]


@slow
def test_generated_identity_and_default_values(spark, tmp_path):
    path, tables, session = tmp_path / "t", spark._jvm.io.delta.tables.DeltaTable, spark._jsparkSession
    builder = tables.create(session).location(str(path)).addColumn("id", "long").addColumn("note", "string")
    builder.addColumn(tables.columnBuilder(session, "twice").dataType("long").generatedAlwaysAs("id * 2").build())
    builder.addColumn(tables.columnBuilder(session, "serial").dataType("long").generatedAlwaysAsIdentity().build())
    builder.property("delta.feature.allowColumnDefaults", "supported").execute()
    table = SparkTable(spark, path, columns=None)
    table.sql("insert into {} (id, note) values (1, null)")
    table.sql("alter table {} alter column note set default 'none'")
    table.sql("insert into {} (id) values (2)")
    table.require_unchanged_by(filters=["twice = 4", "note is null", "serial = 1"])
    table.sql("insert into {} (id) values (3)")
    assert tuple(table.sql("select count(distinct serial), count(note), sum(twice) from {}")[0]) == (3, 2, 12)


@slow
def test_spark_reads_spliced_pages(spark, tmp_path):
    table = tmp_path / "t"
    start_table(table, struct(field("x", "long"), field("s", "string")))
    for start in range(0, 45_000, 1500):
        numbers = range(start, start + 1500)
        add_file(table, pa.table({"x": numbers, "s": [f"row {number}" if number % 9 else None for number in numbers]}))
    compact(table)
    found = spark.sql(f"select count(distinct x), count_if(s = concat('row ', x)) from delta.`{table}`").collect()
    assert tuple(found[0]) == (45_000, 40_000)


@slow
def test_a_clustered_table_keeps_what_spark_has_clustered(spark, tmp_path):
    table = SparkTable(spark, tmp_path / "t", layout="cluster by (id, n.a)")
    table.fill(0, 10)
    table.sql("optimize {}")
    table.fill(20, 30)
    dredge("delta", "compact", table.path, "--zorder-by", "id", status=3)
    done = table.require_unchanged_by()
    assert (done["files_in"], done["held"][0]["code"]) == (2, "clustered")
    table.sql("optimize {}")
    assert len(live(table.path)) == 1


@slow
@pytest.mark.parametrize("modes", [["LEGACY", "LEGACY"], ["LEGACY", "CORRECTED", "LEGACY", "CORRECTED"]])
def test_old_dates_keep_their_calendar(spark, tmp_path, modes):
    table = SparkTable(spark, tmp_path / "t", "id int, d date, t timestamp", "")
    keys = ["spark.sql.parquet.datetimeRebaseModeInWrite", "spark.sql.parquet.int96RebaseModeInWrite"]
    for number, mode in enumerate(modes):
        for key in keys:
            spark.conf.set(key, mode)
        table.sql(f"insert into {{}} values ({number}, date'1000-01-01', timestamp'1000-01-01 12:00:00')")
    for key in keys:
        spark.conf.unset(key)
    table.sql("insert into {} values (9, date'2024-01-01', timestamp'2024-01-01 00:00:00')")
    done = table.require_unchanged_by(filters=["d = date'1000-01-01'", "t < timestamp'1000-01-02 00:00:00'"])
    assert done["files_out"] == len(set(modes))


@slow
def test_nan_written_by_arrow_is_still_found(spark, tmp_path):
    table = tmp_path / "t"
    start_table(table, struct(field("x", "double")))
    for last in (2.0, float("nan")):
        add_file(table, pa.table({"x": [1.0] * 5000 + [last]}), use_dictionary=False, write_page_index=True)
    compact(table)
    assert spark.sql(f"select count(*) from delta.`{table}` where x > 5").collect()[0][0] == 1


@slow
def test_a_purge_leaves_no_trace_of_a_deleted_value(spark, tmp_path):
    spark.conf.set("parquet.bloom.filter.enabled#s", "true")
    spark.conf.set("spark.sql.parquet.compression.codec", "none")
    table = SparkTable(spark, tmp_path / "t", "id long, s string", "", enableDeletionVectors="true")
    table.sql("insert into {} select id, if(id = 500, 'zz-secret', concat('v', id % 10)) from range(0, 9000, 1, 1)")
    spark.conf.unset("spark.sql.parquet.compression.codec")
    spark.conf.unset("parquet.bloom.filter.enabled#s")
    table.sql("delete from {} where id = 500")
    assert b"zz-secret" in live(table.path)[0].read_bytes()
    assert compact(table.path)["groups"] == []
    assert table.require_unchanged_by("--purge", filters=["s = 'v3'", "id = 8999"])["rows_purged"] == 1
    assert b"zz-secret" not in live(table.path)[0].read_bytes()
    assert "secret" not in str(last_commit(table.path))


@slow
def test_spark_skips_by_the_copied_page_indexes(spark, tmp_path):
    spark.conf.set("parquet.page.row.count.limit", 1000)
    table = SparkTable(spark, tmp_path / "t", "id long, s string, l array<long>", "")
    for start in (0, 20_000):
        table.sql(
            f"insert into {{}} select id, if(id % 3 = 0, null, string(id)), array(id, id) "
            f"from range({start}, {start + 20_000}, 1, 1)"
        )
    spark.conf.unset("parquet.page.row.count.limit")
    table.require_unchanged_by(filters=["id between 19990 and 20010", "s = '31001'", "s is null and id > 39000"])
    assert pq.read_metadata(live(table.path)[0]).row_group(0).column(0).has_column_index


@slow
def test_restore_brings_back_rows_schema_and_row_ids(spark, tmp_path):
    features = dict.fromkeys(["enableDeletionVectors", "enableRowTracking", "enableInCommitTimestamps"], "true")
    table = SparkTable(spark, tmp_path / "t", columnMapping_mode="name", **features)
    table.fill(0)
    before = table.rows("*, _metadata.row_id")
    table.sql("delete from {} where id in (2, 4)")
    done = dredge("delta", "restore", table.path, "--to", 1, "--apply")
    assert (done["files_restored"], done["files_removed"]) == (1, 1)
    table.sql("alter table {} add column extra int")
    compact(table.path, "--sort-by", "s")
    assert dredge("delta", "restore", table.path, "--to", 1, "--apply")["changes_metadata"]
    assert table.rows("*, _metadata.row_id") == before
    table.sql("alter table {} add column other int")
    table.sql("delete from {} where id = 1")
    assert table.sql("describe history {}")[2].operation == "RESTORE"


@slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("DREDGE_TEST_SEEDS", "12"))))
def test_spark_reads_random_schemas(spark, tmp_path, seed):
    table = tmp_path / "t"
    RandomTable(table, seed)
    query = f"select to_json(struct(*)) from delta.`{table}` order by n"
    before = spark.sql(query).collect()
    compact(table)
    assert spark.sql(query).collect() == before
