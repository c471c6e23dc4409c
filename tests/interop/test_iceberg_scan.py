"""The reading commands, on tables written by Iceberg's Java library and by PyIceberg."""

import datetime
import decimal
import shutil
import uuid

import boto3
import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import MonthTransform

from engines import dredge, run_dredge
from s3_proxy import s3_proxy


@pytest.fixture
def orders(tmp_path):
    """Three months of orders, one commit each."""
    catalog = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("sales")
    schema = pa.schema({"day": pa.date32(), "total": pa.decimal128(9, 2), "city": pa.string()})
    table = catalog.create_table("sales.orders", schema, properties={"s3.secret-access-key": "hunter2"})
    with table.update_spec() as spec:
        spec.add_field("day", MonthTransform(), "month")
    for month in (1, 2, 3):
        rows = [
            {"day": datetime.date(1992, month, day), "total": decimal.Decimal(month * day) / 4, "city": city}
            for day, city in ((1, "Aarhus"), (28, f"Zone {month}"))
        ]
        table.append(pa.Table.from_pylist(rows, schema))
    return table


@pytest.mark.parametrize("seed", range(12))
def test_plans_equal_those_of_java(java, tmp_path, seed):
    """The seeds cover format versions 1 to 3 with each of the four Avro codecs."""
    plans = java("random_scans", tmp_path, seed=seed, count=30)
    assert len({len(plan["files"]) for plan in plans}) > 3
    for plan in plans:
        tasks = dredge("iceberg", "scan", tmp_path, "--where", plan["sql"])["files"]
        ours = {task["path"]: sorted(delete["path"] for delete in task["deletes"]) for task in tasks}
        if plan["may_differ"]:
            assert ours.keys() >= plan["files"].keys(), plan["sql"]
        else:
            assert ours == plan["files"], plan["sql"]


def test_history_ranges_and_bounds_are_real_values(orders):
    table = orders.location()
    inspected = dredge("iceberg", "inspect", table)
    assert (inspected["format_version"], inspected["data_files"], inspected["records"]) == (2, 3, 6)
    assert inspected["snapshot_id"] == str(orders.current_snapshot().snapshot_id)
    assert [(each["added_files"], each["added_records"]) for each in inspected["snapshots"]] == [(1, 2)] * 3
    assert inspected["guess"]
    assert "hunter2" not in str(inspected) + run_dredge("iceberg", "inspect", table, "--verbose").stdout

    manifests = dredge("iceberg", "manifests", table)["manifests"]
    assert sorted(each["partitions"][0]["lower"] for each in manifests) == ["1992-01", "1992-02", "1992-03"]
    assert "month: 1992-02" in run_dredge("iceberg", "manifests", table).stdout

    first = inspected["snapshots"][0]["snapshot_id"]
    (file,) = dredge("iceberg", "files", table, "--snapshot", first)["files"]
    assert {column["name"]: (column["lower"], column["upper"]) for column in file["columns"]} == {
        "day": ("1992-01-01", "1992-01-28"),
        "total": ("0.25", "7.00"),
        "city": ("Aarhus", "Zone 1"),
    }
    assert "0.25 to 7.00" in run_dredge("iceberg", "files", orders.metadata_location).stdout


def test_scan_says_what_each_stage_skipped(orders):
    where = "day >= DATE '1992-02-01' and city > 'Zone 2'"
    scan = dredge("iceberg", "scan", orders.location(), "--where", where)
    assert [file["partition"] for file in scan["files"]] == [{"month": "1992-03"}]
    assert (scan["files_total"], scan["manifests_total"], scan["manifests_read"]) == (3, 3, 2)
    assert [stage["files"] for stage in scan["skipped"].values()] == [1, 0, 1]
    counted = dredge("iceberg", "scan", orders.location(), "--where", where, "--count-skipped")
    assert counted["skipped"]["by_summary"] == scan["skipped"]["by_summary"] | {"partitions": 1}
    assert "reads 1 of 3 files" in run_dredge("iceberg", "scan", orders.location(), "--where", where).stdout
    error = dredge("iceberg", "scan", orders.location(), "--where", "totl > 1", status=2)["error"]
    assert "did you mean 'total'" in error["message"]


def test_a_copy_is_read_where_it_lies_and_a_cut_manifest_is_named(orders, tmp_path):
    copy = shutil.move(orders.location().removeprefix("file://"), tmp_path / "copy")
    result = run_dredge("iceberg", "scan", copy, "--json")
    assert "copied or moved" in result.stderr
    assert result.stdout.count(f'"{copy}/data/') == 3
    manifest = next((copy / "metadata").glob("*-m0.avro"))
    content = manifest.read_bytes()
    manifest.write_bytes(content[: content.index(content[-16:]) + 16])
    error = dredge("iceberg", "scan", copy, status=1)["error"]
    assert (error["kind"], error["path"]) == ("corrupt", str(manifest))


def test_every_uuid_that_pyiceberg_wrote_is_found(tmp_path):
    catalog = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("db")
    table = catalog.create_table("db.ids", pa.schema({"id": pa.uuid()}))
    ids = sorted(uuid.uuid5(uuid.NAMESPACE_OID, str(number)) for number in range(12))
    for part in (ids[:4], ids[4:8], ids[8:]):
        table.append(pa.table({"id": pa.array([each.bytes for each in part], pa.uuid())}))
    for number, each in enumerate(ids):
        files = dredge("iceberg", "scan", table.location(), "--where", f"id = '{each}'")["files"]
        assert number // 4 + 1 in [file["sequence_number"] for file in files]


def test_over_s3_each_manifest_read_is_one_get(orders, tmp_path, s3_folder):
    bucket, prefix = s3_folder.removeprefix("s3://").split("/", 1)
    client = boto3.client("s3")
    for file in tmp_path.glob("sales*/orders/metadata/*"):
        client.upload_file(str(file), bucket, f"{prefix}/metadata/{file.name}")
    with s3_proxy() as requests:
        scan = dredge("iceberg", "scan", s3_folder, "--where", "day >= '1992-02-01'")
    assert scan["manifests_read"] == 2
    assert [request.split()[0] for request in requests if "-m0.avro" in request] == ["GET", "GET"]
    assert len(requests) == 5, "a listing, the metadata file, the manifest list and two manifests"
