"""Expiry and orphan removal against Iceberg's Java library and PyIceberg, on path tables and through REST."""

import base64
import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.catalog.sql import SqlCatalog

from conftest import SECRET
from engines import BUILD, dredge, run_dredge

EVERYTHING = ["--older-than", "0s", "--force"]


def parquet(**columns):
    fields = [
        pa.field(name, pa.scalar(value).type, metadata={"PARQUET:field_id": str(id)})
        for name, (id, value) in columns.items()
    ]
    buffer = io.BytesIO()
    pq.write_table(pa.table([[value] for _, value in columns.values()], pa.schema(fields)), buffer)
    return base64.b64encode(buffer.getvalue()).decode()


FILES = {"data": parquet(id=(1, 7)), "deletes": parquet(file_path=(2147483546, "none"), pos=(2147483545, 0))}


def local_files(table):
    return {str(path) for path in Path(table).rglob("[!.]*") if path.is_file()}


def s3_files(s3, location):
    bucket, prefix = location.removeprefix("s3://").split("/", 1)
    return {
        f"s3://{bucket}/{each['Key']}" for each in s3.list_objects_v2(Bucket=bucket, Prefix=prefix + "/")["Contents"]
    }


def expire_like_java(java, table, seed, list_files, catalog=()):
    """Returns the records of each snapshot that is left."""
    options, flags = [
        ({}, []),
        ({"older_than_days": 3}, ["--older-than", "3d"]),
        ({"older_than_days": 0, "keep_last": 2}, ["--older-than", "0s", "--keep-last", "2"]),
        ({"keep_last": 4}, ["--keep-last", "4"]),
    ][seed // 3 % 4]
    expected = java("expiry", table, **options)
    before = list_files()
    plan = dredge("iceberg", "expire", table, *flags, *catalog)
    # Hadoop deletes a file's checksum with it, without Iceberg's knowing.
    planned = {f"{plan['path']}/{file['path']}" for file in plan["files"] if not file["path"].endswith(".crc")}
    assert planned == set(expected["deleted"])
    assert list_files() == before

    receipt = dredge("iceberg", "expire", table, *flags, *catalog, "--apply")
    assert receipt["versions_lost"] == plan["versions_lost"] != []
    assert before - list_files() == set(expected["deleted"])
    dredge("iceberg", "orphans", table, *EVERYTHING, *catalog, "--apply")
    after = java("read_all", table)
    assert after["state"] == expected["state"]
    return after["records"]


def read_and_append(table, records):
    for snapshot, count in records.items():
        assert table.scan(snapshot_id=int(snapshot)).to_arrow().num_rows == count
    before = table.scan().to_arrow().num_rows
    table.append(pa.table({"id": [8]}))
    assert table.scan().to_arrow().num_rows == before + 1


@pytest.mark.parametrize("seed", range(12))
def test_expiry_of_a_path_table_equals_javas(java, tmp_path, seed):
    table = tmp_path / "table"
    java("random_history", table, seed=seed, count=24, **FILES)
    records = expire_like_java(java, table, seed, lambda: local_files(table))
    java("append", table, count=1, **FILES)
    python = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    python.create_namespace("db")
    read_and_append(python.register_table("db.table", dredge("iceberg", "inspect", table)["metadata_file"]), records)

    # PyIceberg's commit has given the folder to a catalog.
    assert dredge("iceberg", "expire", table, "--older-than", "0s")["guess"]
    for job in ("expire", "orphans"):
        assert "--catalog" in dredge("iceberg", job, table, "--apply", status=3)["error"]["message"]


@pytest.mark.parametrize("seed", [1, 3, 6, 10])
def test_expiry_through_rest_equals_javas(java, rest_url, catalog, s3, seed):
    name = f"sales.eu.history{seed}"
    location = java("random_history", name, seed=seed, count=24, **FILES)
    records = expire_like_java(java, name, seed, lambda: s3_files(s3, location), catalog)
    java("append", name, count=1, **FILES)
    read_and_append(RestCatalog("test", uri=rest_url, token="issued-token").load_table(name), records)


def test_orphans_through_rest_and_secrets(java, catalog, s3, monkeypatch):
    location = java("random_history", "sales.orphans", seed=2, count=0, **FILES)
    dredge("iceberg", "orphans", "sales.orphans", *EVERYTHING, *catalog, "--apply")
    bucket, prefix = location.removeprefix("s3://").split("/", 1)
    for key in (f"{prefix}/data/lost +%2F.parquet", f"{prefix}_beside/kept"):
        s3.put_object(Bucket=bucket, Key=key, Body=b"12345")
    assert dredge("iceberg", "orphans", "sales.orphans", *catalog)["files"] == []
    run_dredge("iceberg", "orphans", "sales.orphans", "--older-than", "1h", *catalog, status=3)
    before = s3_files(s3, location)
    result = run_dredge("iceberg", "orphans", "sales.orphans", *EVERYTHING, *catalog, "--apply", "--verbose")
    assert before - s3_files(s3, location) == {f"{location}/data/lost +%2F.parquet"}
    assert not any(secret in result.stdout + result.stderr for secret in (SECRET, "issued-token", "dredge-test-secret"))

    assert dredge("iceberg", "inspect", "sales.absent", *catalog, status=1)["error"]["kind"] == "not_found"
    monkeypatch.setenv("DREDGE_CATALOG_CREDENTIAL", "dredge:hunter2")
    assert "hunter2" not in run_dredge("iceberg", "inspect", "sales.orphans", *catalog, status=1).stderr


def test_a_concurrent_java_writer_loses_nothing(java, catalog):
    java("random_history", "sales.busy", seed=5, count=0, **FILES)
    expiries = 0
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(java, "append", "sales.busy", count=30, **FILES)
        while not writer.done():
            # The writer reads its parent's manifest list, so that one has to stay.
            receipt = dredge(
                "iceberg", "expire", "sales.busy", "--older-than", "0s", "--keep-last", "2", *catalog, "--apply"
            )
            expiries += bool(receipt["versions_lost"])
    assert expiries > 0
    assert max(java("read_all", "sales.busy")["records"].values()) == 2 + writer.result()


def test_a_table_written_through_a_link_is_not_taken_for_moved(java, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    java("random_history", tmp_path / "link" / "table", seed=1, count=0, **FILES)
    (tmp_path / "real" / "table" / "metadata" / "lost.avro").touch()
    plan = dredge("iceberg", "orphans", tmp_path / "real" / "table", *EVERYTHING)
    assert "metadata/lost.avro" in [file["path"] for file in plan["files"]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("through_rest", [False, True])
def test_java_reads_and_extends_a_snapshot_that_dredge_committed(java, rest_url, tmp_path, seed, through_rest):
    name = f"sales.updated{seed}" if through_rest else str(tmp_path / "table")
    java("random_history", name, seed=seed, count=6, **FILES)
    before = java("read_all", name)["records"]
    catalog = [rest_url, f"dredge:{SECRET}"] if through_rest else []
    assert subprocess.check_output([BUILD / "tests" / "driver_update_laws", name, *catalog], text=True) == ""
    after = java("read_all", name)["records"]
    assert len(after) == len(before) + 1
    assert before.items() <= after.items()
    java("append", name, count=1, **FILES)
    assert len(java("read_all", name)["records"]) == len(before) + 2


def test_a_saved_plan_keeps_ignore_totals(java, tmp_path):
    table, plan = tmp_path / "table", tmp_path / "plan.json"
    java("random_history", table, seed=1, count=0, **FILES)
    newest = Path(dredge("iceberg", "inspect", table)["metadata_file"])
    metadata = json.loads(newest.read_text())
    metadata["snapshots"][-1]["summary"]["total-data-files"] = "50"
    newest.write_text(json.dumps(metadata))
    (orphan := table / "data" / "orphan.parquet").parent.mkdir(exist_ok=True)
    orphan.touch()
    assert "use --ignore-totals" in dredge("iceberg", "orphans", table, *EVERYTHING, status=1)["error"]["message"]
    planned = dredge("iceberg", "orphans", table, *EVERYTHING, "--ignore-totals", "--save-plan", plan)
    assert planned["options"]["ignore_totals"]
    assert {"path": "data/orphan.parquet", "bytes": 0, "reason": "unreferenced", "code": "orphan"} in planned["files"]
    dredge("apply", plan)
    assert not orphan.exists()
