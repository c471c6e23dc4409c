"""Every command on S3, Azure and Google Cloud Storage."""

import datetime
import http.server
import json
import os
import time

import pytest
from azure.storage.blob import generate_container_sas
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from buckets import BUCKET, mirror_properties
from delta_engines import deltalake_rows
from engines import dredge, run_dredge
from mixed_lake import ICEBERG_RETENTION, iceberg_rows, keep_as_path_table, make_delta, rows, write_iceberg
from s3_proxy import serving

only_azure = pytest.mark.parametrize("store", ["azure"], indirect=True)


def other_spelling(url):
    for scheme, other in {"s3:": "s3a:", "gs:": "gcs:", "abfss:": "wasbs:", ".dfs.": ".blob."}.items():
        url = url.replace(scheme, other)
    return url


def write_events(store, local):
    """An Iceberg path table whose data files are recorded under another spelling of the store."""
    catalog = SqlCatalog("lake", uri="sqlite:///:memory:", **mirror_properties(local))
    catalog.create_namespace("db")
    properties = ICEBERG_RETENTION | {"write.data.path": other_spelling(f"{store.url}/events/data")}
    table = catalog.create_table("db.t", rows(0).schema, location=f"{store.url}/events", properties=properties)
    write_iceberg(table, 4)
    return keep_as_path_table(local / "events", table)


def events_rows(store, local):
    version = (local / "events" / "metadata" / "version-hint.text").read_text()
    file = f"{store.url}/events/metadata/v{version}.metadata.json"
    return iceberg_rows(StaticTable.from_metadata(file, mirror_properties(local)))


@pytest.fixture
def lake(store, tmp_path):
    """The local copy of a lake with one table of each format, which has been uploaded to the store."""
    local = tmp_path / "before"
    make_delta(local / "orders", 5)
    write_events(store, local)
    store.upload(local)
    time.sleep(1)  # Azure's times have whole seconds.
    return local


def test_a_sweep_with_trash_undo_and_then_for_good(store, lake, tmp_path):
    before = store.contents()
    assert [table["name"] for table in dredge("tables", other_spelling(store.url))["tables"]] == ["events", "orders"]
    dredge("sweep", store.url, "--trash", "--save-plan", f"{store.url}/plans/plan.json")
    receipt = dredge("apply", f"{store.url}/plans/plan.json")
    assert all(table["files"] for table in receipt["tables"])
    assert "orders/part-orphan.parquet" not in store.contents()
    assert {run["run"] for run in dredge("trash", "ls", store.url)["runs"]} == {receipt["run"]}

    assert dredge("undo", store.url, receipt["run"])["bytes"] == receipt["bytes"]
    after = store.contents()
    hints = {"events/metadata/version-hint.text", "orders/_delta_log/_last_checkpoint"}
    assert {name for name in before if after.get(name) != before[name]} == hints

    time.sleep(1)
    dredge("sweep", store.url, "--trash", "--apply")
    assert dredge("trash", "empty", store.url, "--older-than", "0s", "--apply")["bytes"] > 0
    assert dredge("trash", "ls", store.url)["runs"] == []
    swept = store.download(tmp_path / "after")
    assert not (swept / "orders" / "part-orphan.parquet").exists()
    assert deltalake_rows(swept / "orders") == deltalake_rows(lake / "orders")
    assert len(events_rows(store, swept)) == 2
    assert events_rows(store, swept).items() <= events_rows(store, lake).items()


def test_the_commands_of_each_format(store, lake, tmp_path):
    orders, events = f"{store.url}/orders", f"{store.url}/events"
    assert [table["missing_files"] for table in dredge("doctor", store.url)["tables"]] == [0, 0]
    assert dredge("delta", "inspect", orders)["version"] == 4
    assert len(dredge("delta", "versions", orders)["versions"]) == 5
    assert dredge("delta", "checkpoint", orders, "--apply")["written"]
    assert dredge("delta", "cleanup", orders, "--retention", "0s", "--force", "--apply")["versions_lost"] == [
        0,
        1,
        2,
        3,
    ]
    assert len(dredge("delta", "vacuum", orders, "--apply")["files"]) == 4

    for command in ("inspect", "manifests", "files", "scan"):
        assert dredge("iceberg", command, events)
    store.client.put(f"{store.prefix}events/data/orphan.parquet", b"x")
    time.sleep(1)
    orphans = dredge("iceberg", "orphans", events, "--older-than", "0s", "--force", "--apply")
    assert [file["path"] for file in orphans["files"]] == ["data/orphan.parquet"]
    assert dredge("iceberg", "expire", events, "--apply")["versions_lost"]
    cleaned = store.download(tmp_path / "after")
    assert deltalake_rows(cleaned / "orders") == deltalake_rows(lake / "orders")
    assert events_rows(store, cleaned).items() < events_rows(store, lake).items()


def test_hudi_and_merge(store, unpack_corpus):
    table = unpack_corpus("hudi") / "mor_v6_nonhivestyle"
    store.upload(table)
    assert dredge("hudi", "inspect", store.url)
    assert dredge("hudi", "read", store.url) == dredge("hudi", "read", table)
    rows_file = f"{store.url}-out/rows.parquet"
    assert dredge("hudi", "read", store.url, "-o", rows_file)["rows"] == 4
    assert dredge("merge", rows_file, rows_file, "--key", "id", "-o", rows_file)["rows"] == 4


def test_the_cold_tier(store, tmp_path):
    volume, files = tmp_path / "volume", tmp_path / "in"
    files.mkdir()
    for name in "abcd":
        (files / name).write_bytes(os.urandom(50_000))
    dredge("tier", "create", volume, "--cold", other_spelling(store.url), "--object-size", "128KiB")
    dredge("tier", "put", volume, files, "data")
    assert dredge("tier", "offload", volume, "--all")["bytes"] == 200_000
    dredge("tier", "rm", volume, "data/a", "data/b", "data/c")
    dredge("tier", "compact", volume, "--force-recall-expiry", "--apply")
    assert 50_000 <= sum(map(len, store.contents().values())) < 100_000
    dredge("tier", "get", volume, "data/d", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == (files / "d").read_bytes()


def signature(store):
    key = store.client.container.credential.account_key
    expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1)
    return generate_container_sas("dredge", BUCKET, key, permission="racwdl", expiry=expiry)


def vend(store, monkeypatch):
    """The store's settings as a catalog gives them. The command's own are spoilt, and still on loopback."""
    if store.kind == "s3":
        vended = {
            f"s3.{name}": os.environ[f"AWS_{name.upper().replace('-', '_')}"]
            for name in ("access-key-id", "secret-access-key")
        }
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        return vended
    if store.kind == "azure":
        endpoint = os.environ["AZURE_STORAGE_CONNECTION_STRING"].split("BlobEndpoint=")[1]
        monkeypatch.setenv(
            "AZURE_STORAGE_CONNECTION_STRING", f"AccountName=dredge;AccountKey=d3Jvbmc=;BlobEndpoint={endpoint}"
        )
        return {"adls.sas-token.dredge.dfs.core.windows.net": signature(store)}
    endpoint = os.environ["CLOUD_STORAGE_EMULATOR_ENDPOINT"]
    monkeypatch.setenv("CLOUD_STORAGE_EMULATOR_ENDPOINT", f"{endpoint}/wrong")
    return {"gcs.service.host": endpoint, "gcs.oauth2.token": "vended"}


def test_credentials_that_a_catalog_vends(store, tmp_path, monkeypatch):
    metadata = write_events(store, tmp_path)
    (tmp_path / "events" / "data" / "orphan.parquet").write_bytes(b"x")
    (tmp_path / "events" / "metadata" / "version-hint.text").unlink()
    store.upload(tmp_path)
    time.sleep(1)
    table = {
        "metadata-location": f"{store.url}/events/metadata/v1.metadata.json",
        "metadata": metadata,
        "storage-credentials": [{"prefix": store.url, "config": vend(store, monkeypatch)}],
    }

    class Catalog(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps(table if "/tables/" in self.path else {"defaults": {}, "overrides": {}}).encode()
            )

    dredge("iceberg", "files", f"{store.url}/events", status=1)
    with serving(Catalog) as url:
        receipt = dredge(
            "iceberg", "orphans", "db.t", "--catalog", url, "--older-than", "0s", "--force", "--trash", "--apply"
        )
    assert [file["path"] for file in receipt["files"]] == ["data/orphan.parquet"]


@only_azure
def test_a_signature_in_the_url_is_used_and_never_shown(store, lake, tmp_path, monkeypatch):
    vend(store, monkeypatch)
    token = signature(store)
    secret = token.split("sig=")[1][:20]
    link = f"https://dredge.blob.core.windows.net/{BUCKET}/{store.prefix}"
    results = [
        run_dredge("sweep", f"{link}?{token}", "--save-plan", tmp_path / "plan.json", "--verbose", "--apply"),
        run_dredge("doctor", f"{store.url}?{token}", "--json"),
        run_dredge("delta", "vacuum", f"{store.url}/none?{token}", status=1),
        run_dredge("tables", "a", f"{store.url}?{token}", status=2),
    ]
    assert "orders/part-orphan.parquet" not in store.contents()
    assert (
        secret
        not in "".join(result.stdout + result.stderr for result in results) + (tmp_path / "plan.json").read_text()
    )
