"""Spark is the judge of an Iceberg rewrite: the same rows, answers and row ids, and it can write and compact again.

The first test runs in CI, and the others with DREDGE_TEST_SPARK=1.
"""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engines import dredge
from iceberg_spark import SparkIceberg
from test_delta_compact_spark import COLUMNS, ROWS, slow
from test_iceberg_compact import compact, compact_manifests, read

MERGE_ON_READ = {f"write.{change}.mode": "merge-on-read" for change in ("delete", "update", "merge")}
# Spark orders NaN last, and Iceberg's bounds leave it out. So whether `x > 5` finds it depends on its neighbours.
FILTERS = ["x < 2", "isnan(x)", "id = 13", "s >= 'secret8'", "t > timestamp_micros(29000028)", "n.a is null", "m < 1"]
LINEAGE = "*, _row_id, _last_updated_sequence_number"
VERSIONS = pytest.mark.parametrize("version", [1, 2, 3])


class Table(SparkIceberg):
    def __init__(self, spark, version, columns=COLUMNS, layout="partitioned by (p)", **properties):
        super().__init__(spark)
        # Its vectorized reader fails on some projections of tables with equality deletes.
        settings = {"format-version": version, "read.parquet.vectorization.enabled": "false"}
        self.create(columns, layout, settings | (MERGE_ON_READ if version > 1 else {}) | properties)

    def fill(self, *starts):
        for start in starts:
            self.sql("insert into {} " + ROWS.format(start, start + 10))

    def delete_ids(self, ids, partition="p=2024-01-01"):
        self.delete_keys(pa.table({"id": pa.array(ids, pa.int32())}), partition)

    def rows(self, columns="*", where="true", at=""):
        found = self.spark.sql(f"select {columns} from {self.name} {at} where {where}")
        return sorted(map(str, found.toJSON().collect()))

    def require_unchanged_by(self, *flags, job=compact, filters=FILTERS, columns="*"):
        def answers():
            return [self.rows(columns, where) for where in ["true", *filters]], self.sql("select count(*) from {}")

        before, snapshots = answers(), len(self.sql("select * from {}.snapshots"))
        done = job(self.path, *flags)
        assert len(self.sql("select * from {}.snapshots")) > snapshots
        assert answers() == before
        assert job(self.path, *flags)["snapshot_id"] == done["snapshot_id"]
        assert read(self.path).num_rows == before[1][0][0]
        return done

    def require_spark_goes_on(self, columns="*"):
        count = len(self.rows())
        self.fill(9000)
        self.sql("delete from {} where id = 9001")
        before = self.rows(columns)
        assert self.call("rewrite_data_files", ", options => map('rewrite-all', 'true')").rewritten_data_files_count
        self.call("rewrite_manifests")
        assert (self.rows(columns), len(before)) == (before, count + 9)

    def delete_files(self):
        return sorted(map(tuple, self.sql("select content, file_format from {}.delete_files")))


def test_spark_sees_the_same_table_with_every_feature_at_once(spark):
    table = Table(spark, 2)
    table.fill(0, 10)
    table.sql("delete from {} where id in (3, 12)")
    table.sql("alter table {} create tag early")
    table.set("format-version", 3)
    table.sql("update {} set x = -1 where id = 5")
    table.delete_ids([2, 14])
    table.sql("alter table {} rename column x to y")
    tagged = table.rows(at="version as of 'early'")
    done = table.require_unchanged_by(filters=["y < 2"], columns=LINEAGE)
    assert (done["files_out"], done["rows_purged"], table.delete_files()) == (2, 5, [])
    assert table.rows(at="version as of 'early'") == tagged
    table.require_spark_goes_on(LINEAGE)


@slow
@VERSIONS
@pytest.mark.parametrize("flags", [[], ["--purge"], ["--sort-by", "s"], ["--zorder-by", "id,x"]], ids=" ".join)
def test_rows_answers_row_ids_and_tags_are_kept(spark, version, flags):
    table = Table(spark, version)
    table.fill(0, 10)
    table.sql("alter table {} create tag early")
    table.fill(20, 80)
    table.sql("delete from {} where id in (3, 12, 81)")
    table.sql("update {} set s = 'changed' where id = 4")
    if version > 1:
        table.delete_ids([6, 22])
    columns = LINEAGE if version == 3 else "*"
    tagged = table.rows(columns, at="version as of 'early'")
    table.require_unchanged_by(*flags, columns=columns)
    dredge("iceberg", "expire", table.path, "--older-than", "0s", "--apply")
    assert (table.rows(columns, at="version as of 'early'"), table.delete_files()) == (tagged, [])
    table.require_spark_goes_on(columns)


@slow
@VERSIONS
def test_manifests_are_merged_and_no_entry_changes(spark, version):
    table = Table(spark, version)
    table.fill(0, 10, 20)
    table.sql("delete from {} where id = 3")
    table.sql("alter table {} add partition field bucket(2, id)")
    table.fill(30, 40)
    table.sql("delete from {} where id in (12, 33)")
    table.sql("delete from {} where id = 44")

    def entries():
        fields = "snapshot_id, sequence_number, file_sequence_number, data_file"
        return sorted(map(str, table.sql(f"select {fields} from {{}}.entries where status < 2")))

    before = entries()
    table.require_unchanged_by(job=compact_manifests, columns=LINEAGE if version == 3 else "*")
    assert entries() == before
    assert all(
        row[0] == 1 for row in table.sql("select count(*) from {}.manifests group by content, partition_spec_id")
    )
    table.require_spark_goes_on()


@slow
@VERSIONS
def test_schema_and_partitions_evolve(spark, version):
    columns = "id int, f float, m decimal(5, 2), gone string, n struct<a: int, l: array<struct<v: int>>>, p string"
    table = Table(spark, version, columns + ", d map<string, struct<w: int>>")
    for id in (1, 2):
        nested = f"named_struct('a', {id}, 'l', array(named_struct('v', {id})))"
        table.sql(
            f"insert into {{}} values ({id}, 1.5, 2.25, 'old', {nested}, 'a/b c', map('k', named_struct('w', 1)))"
        )
    changes = [
        "alter column id type bigint",
        "alter column f type double",
        "alter column m type decimal(22, 2)",
        "drop column gone",
        "add column gone string",
        "rename column n.a to b",
        "add column n.l.element.u string",
        "add column d.value.z long",
        "alter column p first",
        "replace partition field p with truncate(10, id)",
    ]
    for change in changes:
        table.sql("alter table {} " + change)
    for id in (3, 4):
        table.sql(f"insert into {{}} values (null, {id}, null, null, null, null, 'new')")
    done = table.require_unchanged_by(filters=["id = 2", "f > 1", "m = 2.25", "gone is null", "p = 'a/b c'", "n.b = 1"])
    assert (done["files_in"], done["files_out"]) == (4, 2)


@slow
def test_every_partition_transform_and_type(spark):
    columns = "id int, b boolean, f float, m decimal(38, 10), t timestamp, z timestamp_ntz, y binary, s string, d date"
    layout = "b, f, m, hours(t), z, truncate(2, y), bucket(3, s), months(d), truncate(100, id)"
    table = Table(spark, 2, columns, f"partitioned by ({layout})")
    values = "true, float('nan'), -1.5, timestamp'1969-12-31 23:30:00', timestamp_ntz'2024-01-01', x'00ff01', 'é', date'1500-01-01'"  # noqa: E501
    for id in (1, 2):
        table.sql(f"insert into {{}} values ({id}, {values}), ({-id}{', null' * 8})")
    filters = ["b", "isnan(f)", "m < 0", "t < timestamp'1970-01-01'", "y = x'00ff01'", "s = 'é'", "d is null", "id < 0"]
    assert table.require_unchanged_by(filters=filters)["files_out"] == 2


@slow
def test_metrics_are_those_that_spark_writes(spark):
    modes = {"write.metadata.metrics.default": "truncate(7)", "write.metadata.metrics.column.m": "counts"}
    table = Table(spark, 2, layout="", **modes, **{"write.metadata.metrics.column.t": "none"})
    table.fill(0, 10, 120)

    def metrics():
        figures = table.sql("select readable_metrics from {}.data_files")[0][0].asDict(recursive=True)
        return {name: str(column | {"column_size": 0}) for name, column in figures.items() if not name.startswith("n.")}

    compact(table.path)
    ours = metrics()
    table.call("rewrite_data_files", ", options => map('rewrite-all', 'true')")
    assert ours == metrics()


@slow
def test_the_tables_sort_order_is_followed_and_claimed(spark):
    table = Table(spark, 2, layout="")
    table.fill(10, 0)
    table.sql("alter table {} write ordered by bucket(2, id) desc, n.a desc nulls first, id")
    table.require_unchanged_by()
    order = "order by lake.system.bucket(2, id) desc, n.a desc nulls first, id"
    assert read(table.path)["id"].to_pylist() == [row.id for row in table.sql("select id from {} " + order)]
    assert [row[0] for row in table.sql("select sort_order_id from {}.files")] == [1]


@slow
@pytest.mark.parametrize("version", [2, 3])
def test_position_deletes_of_large_files_are_merged_or_become_vectors(spark, version):
    table = Table(spark, 2, layout="", **{"write.delete.granularity": "partition"})
    for start in (0, 1000):
        table.sql("insert into {} " + ROWS.format(start, start + 1000))
    for id in (1, 2, 3):
        table.sql(f"delete from {{}} where id in ({id}, {id + 1500})")
    table.set("format-version", version)
    done = table.require_unchanged_by("--target-size", "4KiB")
    assert (done["files_in"], done["delete_files_removed"]) == (0, 3)
    assert table.delete_files() == ([(1, "PARQUET")] if version == 2 else [(1, "PUFFIN")] * 2)
    table.sql("delete from {} where id = 9")
    table.require_spark_goes_on()


@slow
def test_a_row_of_sequence_number_zero_stays_deleted(spark):
    table = Table(spark, 1)
    table.fill(0, 10)
    table.set("format-version", 2)
    table.delete_ids([2])
    table.require_unchanged_by(job=compact_manifests)
    table.fill(20)
    assert table.rows("id", "id = 2") == []
    table.require_unchanged_by()


@slow
def test_files_from_before_an_upgrade_keep_their_lineage(spark):
    table = Table(spark, 2)
    table.fill(0, 10)
    compact(table.path)
    table.set("format-version", 3)
    table.fill(20)
    table.require_unchanged_by(columns="*, _row_id")
    # Before, this Spark says 3 for them: it takes the number of the file, where the specification takes the data's.
    assert table.rows("distinct _last_updated_sequence_number as n", "id < 20") == ['{"n":2}']


@slow
def test_imported_files_without_ids_and_with_int96_times(spark, tmp_path):
    table = Table(spark, 2, "id bigint, t timestamp, p int")
    for id in (1, 2):
        rows = spark.sql(f"select {id}L as id, timestamp'2200-12-31 01:02:03.000004' as t, 7 as p")
        rows.write.mode("append").partitionBy("p").parquet(str(tmp_path / "hive"))
    table.call("add_files", f", source_table => '`parquet`.`{tmp_path}/hive`'")
    table.sql("alter table {} rename column id to key")
    table.sql("insert into {} values (3, timestamp'9999-12-31', 7)")
    assert table.require_unchanged_by(filters=["key = 2", "p = 7"])["files_out"] == 1


@slow
def test_orc_and_avro_files_are_held(spark):
    table = Table(spark, 2, layout="")
    for start, kind in enumerate(["orc", "avro", "parquet", "parquet"]):
        table.set("write.format.default", kind)
        table.fill(start * 10)
    before, done = table.rows(), compact(table.path)
    assert (done["files_in"], table.rows()) == (2, before)
    assert all(kind in str(done["held"]).lower() for kind in ("orc", "avro"))


@slow
def test_outputs_obey_write_properties(spark, tmp_path):
    settings = {
        "write.parquet.compression-codec": "gzip",
        "write.parquet.bloom-filter-enabled.column.s": "true",
        "write.object-storage.enabled": "true",
        "write.data.path": tmp_path,
    }
    table = Table(spark, 2, layout="", **settings)
    table.fill(0, 10)
    table.require_unchanged_by(filters=["s = 'secret13'", "s = 'secret'"])
    ((path,),) = table.sql("select file_path from {}.files")
    column = pq.read_metadata(path).row_group(0).column(1)
    assert (path.startswith(str(tmp_path)), column.compression) == (True, "GZIP")


@slow
def test_spark_appends_and_deletes_while_dredge_compacts(spark):
    table = Table(spark, 2, **{"commit.retry.num-retries": 20})
    table.fill(0)

    def write():
        for start in range(10, 150, 10):
            table.fill(start)
            table.delete_ids([start])

    commits = set()
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        while not writer.done():
            done = compact(table.path)
            assert done["conflicts"] == []
            commits.add(done["snapshot_id"] if done["groups"] else None)
    writer.result()
    assert len(commits) > 3
    assert sorted(row.id for row in table.sql("select id from {}")) == [id for id in range(150) if id % 10 or id == 0]


@slow
@VERSIONS
def test_an_undone_expiry_is_readable_again_and_loses_no_later_commit(spark, version):
    table = Table(spark, version, "id int, s string, p int")
    table.sql("insert into {} values (0, 'early', 7)")
    ((first,),) = table.sql("select snapshot_id from {}.snapshots")
    early = table.rows()
    table.sql("alter table {} drop column s")
    table.sql("alter table {} drop partition field p")
    table.sql("delete from {} where true")
    table.sql("insert into {} values (2, 8)")
    flags = ["--older-than", "0s", "--drop-unused", "--trash", "--apply"]
    run = dredge("iceberg", "expire", table.path, *flags)["run"]
    assert len(table.in_java().schemas()) == 1
    table.sql("insert into {} values (3, 8)")
    assert str(first) in dredge("undo", table.path, run)["tables"][0]["snapshots_restored"]
    assert table.rows(at=f"version as of {first}") == early
    table.sql("insert into {} values (4, 8)")
    assert sorted(row.id for row in table.sql("select id from {}")) == [2, 3, 4]
