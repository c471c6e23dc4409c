"""What is particular to Glue. moto stands in for it, behind `StrictGlue`."""

import os

import pyarrow as pa
from deltalake import write_deltalake

from catalog_proxies import FUTURE_MEMBER
from engines import dredge, run_dredge

EXPIRE = ["iceberg", "expire", "db.t", "--older-than", "0s", "--apply"]


def test_a_swap_keeps_all_that_it_does_not_know(glue_catalog):
    real = glue_catalog
    table = real.create()
    entry = real.glue.updates[-1]["TableInput"] | {FUTURE_MEMBER: {"n": 2**62 + 1}, "Description": "é", "Retention": 3}
    entry["Parameters"] |= {"team": "sales", "snapshot-count": "4"}
    signed = {"Authorization": "AWS4-HMAC-SHA256 Credential=x/1/us-east-1/glue/aws4_request"}
    assert real.glue.forward("UpdateTable", {"DatabaseName": "db", "TableInput": entry}, signed)[0] == 200

    dredge(*EXPIRE, "--catalog", "glue://123456789012")
    update = real.glue.updates[-1]
    assert (update["SkipArchive"], update["CatalogId"]) == (True, "123456789012")
    entry["Parameters"] |= {
        "metadata_location": real.engine.load_table("db.t").metadata_location,
        "previous_metadata_location": table.metadata_location,
        "snapshot-count": "1",
    }
    assert update["TableInput"] == entry


def test_a_change_between_the_read_and_the_update_is_not_overwritten(glue_catalog):
    real = glue_catalog
    real.create()

    def overtake(action, _request):
        if action == "UpdateTable":
            real.glue.refusal = lambda *_: None
            real.engine.load_table("db.t").append(pa.table({"id": [4]}))

    real.glue.refusal = overtake
    dredge("iceberg", "compact", "db.t", "--apply", *real.flags)
    assert real.ids() == [0, 1, 2, 3, 4]
    assert dredge("iceberg", "orphans", "db.t", "--older-than", "0s", "--force", *real.flags)["files"] == []


def test_refusals_are_named_and_delete_nothing(glue_catalog, monkeypatch):
    real = glue_catalog
    real.create()
    real.engine.create_namespace("hr")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "hunter2")
    real.glue.refusal = lambda _, request: "AccessDeniedException" if request.get("DatabaseName") == "hr" else None
    assert "hunter2" not in run_dredge("tables", *real.flags, "--namespace", "hr", status=1).stderr
    monkeypatch.delenv("AWS_SESSION_TOKEN")
    listed = run_dredge("tables", *real.flags)
    assert ("db.t" in listed.stdout, "'hr'" in listed.stderr) == (True, True)

    for refusal, status in {"AccessDeniedException": 3, "OperationTimeoutException": 1}.items():
        real.glue.refusal = lambda action, _, refusal=refusal: refusal if action == "UpdateTable" else None
        real.glue.calls.clear()
        assert refusal in run_dredge(*EXPIRE, *real.flags, status=status).stderr
        assert real.glue.calls["UpdateTable"] == 1
    real.glue.refusal = lambda *_: "UnrecognizedClientException"
    assert "UnrecognizedClientException" in run_dredge("sweep", "--apply", *real.flags, status=1).stderr
    real.glue.refusal = lambda *_: None
    assert [len(real.ids(snapshot=each.snapshot_id)) for each in real.engine.load_table("db.t").snapshots()] == [
        1,
        2,
        3,
        4,
    ]


def test_delta_tables_are_found_only_in_named_places(glue_catalog, tmp_path, monkeypatch):
    real = glue_catalog
    monkeypatch.setenv("AWS_ENDPOINT_URL", os.environ["AWS_ENDPOINT_URL_GLUE"])
    monkeypatch.delenv("AWS_ENDPOINT_URL_GLUE")
    entries = {
        "view": {"TableType": "VIRTUAL_VIEW"},
        "plain": {"StorageDescriptor": {"Location": str(tmp_path)}},
        "remote": {"Parameters": {"table_type": "DELTA"}, "StorageDescriptor": {"Location": "hdfs://name/t"}},
    }
    for name in ("inside", "beside"):
        write_deltalake(tmp_path / name / "t", pa.table({"id": [1]}))
        storage = {
            "Location": "/w/x-__PLACEHOLDER__",
            "SerdeInfo": {"Parameters": {"path": f"file:{tmp_path}/{name}/t/"}},
        }
        entries[name] = {"Parameters": {"spark.sql.sources.provider": "delta"}, "StorageDescriptor": storage}
    for name, entry in entries.items():
        real.engine.glue.create_table(DatabaseName="db", TableInput={"Name": name, **entry})

    def found(*words):
        return [table["listed_as"] for table in dredge("tables", *real.flags, *words)["tables"]]

    assert "3 Delta or Hudi tables" in run_dredge("tables", *real.flags).stderr
    assert found() == []
    assert found(tmp_path / "inside", "--namespace", "db") == [["db.inside"]]
    assert found(tmp_path / "inside", "--data-location", tmp_path / "beside") == [["db.beside"], ["db.inside"]]
    swept = dredge("sweep", *real.flags, "--data-location", tmp_path, "--include", "db.b*", "--apply")
    assert [table["path"] for table in swept["tables"]] == [f"{tmp_path}/beside/t"]
    assert "no Iceberg table" in run_dredge("iceberg", "inspect", "db.view", *real.flags, status=1).stderr
