"""The manual's guide to erasing, with Spark running each statement that the trace gives. Needs DREDGE_TEST_SPARK=1."""

import os

import pyarrow as pa
import pytest

from erasure import erase, kinds_in, trace
from hudi_engines import TABLE_VERSIONS
from hudi_scenarios import commits_of
from iceberg_spark import SparkIceberg

pytestmark = pytest.mark.skipif(not os.environ.get("DREDGE_TEST_SPARK"), reason="set DREDGE_TEST_SPARK=1 to run Spark")

ADA = "ada@example.com"


def people(first):
    email = f"if(id % 100 = 7, '{ADA}', concat('person', id, '@example.com'))"
    city = "if(id % 2 = 0, 'Oslo', 'Bergen')"
    return f"select /*+ coalesce(1) */ id, {email} as email, {city} as city from range({first}, {first + 50})"


def others(spark, name):
    return sorted(spark.sql(f"select * from {name} where email != '{ADA}'").collect())


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_delta_with_vectors_change_data_checkpoints_and_checksums(spark, tmp_path, mapping):
    name = f"delta.`{tmp_path}`"
    features = (
        f"delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true, delta.columnMapping.mode = '{mapping}'"
    )
    checkpoints = "delta.checkpointInterval = 2, delta.checkpoint.writeStatsAsStruct = true" + (
        ", delta.checkpointPolicy = 'v2'" if mapping == "id" else ""
    )
    layout = "(id bigint, email string, city string) using delta partitioned by (city)"
    spark.sql(f"create table {name} {layout} tblproperties ({features}, {checkpoints})")
    for first in (0, 100, 200):
        spark.sql(f"insert into {name} {people(first)}")
    spark.sql(f"delete from {name} where id = 107")
    spark.sql(f"update {name} set id = 1207 where id = 207")
    kept = others(spark, name)

    def run(statement):
        spark.sql(statement).collect()

    report = erase(tmp_path, "email", ADA, run)

    assert kinds_in(report) >= {"live", "deleted_row", "change_data", "statistics", "checkpoint", "checksum"}
    assert sum(place["rows"] for place in report["found"] if place["kind"] == "live") == 2
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    assert sorted(spark.sql(f"select * from {name}").collect()) == kept
    spark.sql(f"insert into {name} select 5000, 'new@example.com', 'Oslo'")
    assert len(others(spark, name)) == len(kept) + 1


def test_a_clone_is_named_as_a_holder_and_its_source_as_a_place(spark, tmp_path):
    source, clone = tmp_path / "source", tmp_path / "clone"
    spark.sql(f"create table delta.`{source}` using delta as {people(0)}")
    spark.sql(f"create table delta.`{clone}` shallow clone delta.`{source}`")
    spark.sql(f"delete from delta.`{source}` where id = 7")
    where = f"email = '{ADA}'"
    old = next(place for place in trace(source, where, "--lake", tmp_path)["found"] if place["kind"] == "old_version")
    assert str(clone) in old["held_by"]
    assert [gap["path"] for gap in trace(clone, where)["unexamined"]] == [str(source)]
    assert "live" in kinds_in(trace(clone, where, "--lake", tmp_path))


@pytest.mark.parametrize("version", [2, 3])
def test_iceberg_with_deletes_of_every_kind_a_tag_and_a_branch(spark, version):
    table = SparkIceberg(spark)
    properties = {"format-version": version, "write.delete.mode": "merge-on-read"}
    table.create("id bigint, email string, city string", "", properties)
    for first, ref in [(0, "tag quarter"), (100, "branch audit with snapshot retention 5 snapshots"), (200, "")]:
        table.sql(f"insert {'into' if first == 200 else 'overwrite'} {{}} {people(first)}")
        if ref:
            table.sql(f"alter table {{}} create {ref}")
    table.sql("delete from {} where id = 107")
    table.delete_keys(pa.table({"email": [ADA]}))
    table.sql(f"insert into {{}} {people(300)}")
    kept = others(spark, table.name)

    spark.sql("use lake")
    try:
        report = erase(table.path, "email", ADA, lambda statement: spark.sql(statement).collect())
    finally:
        spark.sql("use spark_catalog")

    assert kinds_in(report) >= {"live", "deleted_row", "tag", "equality_delete", "statistics"}
    assert sum(place["rows"] for place in report["found"] if place["kind"] == "deleted_row") == 2
    assert sorted(table.sql("select * from {}")) == kept


@pytest.mark.parametrize("hudi", TABLE_VERSIONS, indirect=True)
@pytest.mark.parametrize(("kind", "key"), [("MERGE_ON_READ", "name"), ("MERGE_ON_READ", "id"), ("COPY_ON_WRITE", "id")])
def test_hudi_with_logs_old_slices_and_a_savepoint(hudi, tmp_path, kind, key):
    settings = {"datasource.write.table.type": kind, "datasource.write.recordkey.field": key}
    table = hudi.table(tmp_path / "trips", **settings)

    def rows(ids, ts):
        return [
            (number, f"p{number % 2}", ts, ADA if number == 7 else f"person{number}@example.com", False)
            for number in ids
        ]

    table.write(rows(range(20), 1))
    table.savepoint(commits_of(table.path)[0])
    table.write(rows([3, 7], 2))
    kept = [row for row in table.rows() if ADA not in row]

    report = erase(table.path, "name", ADA, lambda statement: table.sql(statement.replace("`trips`", "{table}")))

    assert kinds_in(report) == ({"live", "log_block"} if kind == "MERGE_ON_READ" else {"live", "old_version"})
    assert any("savepoint" in place["held_by"] for place in report["found"])
    assert table.rows() == kept
