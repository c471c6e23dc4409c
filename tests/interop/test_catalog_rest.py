"""Signatures, vended credentials and bans, with a REST stand-in before PyIceberg's SQL catalog and MinIO."""

import contextlib
import http.server
import json
import os
import time
import urllib.parse

import boto3
import pytest
from pyiceberg.catalog import load_catalog
from pyiceberg.table import CommitTableRequest

from catalog_proxies import signed_for
from engines import dredge, run_dredge
from real_catalogs import RealCatalog, store_settings
from s3_proxy import s3_proxy, serving

ARN = "arn:aws:s3tables:eu-west-1:123456789012:bucket/lake"
EXPIRE = ["iceberg", "expire", "db.t", "--older-than", "0s", "--apply"]


@pytest.fixture
def real(tmp_path, s3_folder):
    engine = load_catalog("main", type="sql", uri=f"sqlite:///{tmp_path}/catalog.db", **store_settings())
    return RealCatalog(engine, s3_folder, str)


@contextlib.contextmanager
def stand_in(real, extras=dict, scope=None):
    """Yields its URL and the requests. `extras()` adds to a table's reply, and `scope` is that of a valid signature."""
    seen = []

    def answer(request, body):
        url = urllib.parse.urlsplit(request.path)
        parts = [urllib.parse.unquote(part) for part in url.path.split("/")]
        if scope and signed_for(request, body) != scope:
            return 403, {"message": f"The canonical request had {request.headers['X-Amz-Security-Token']}"}
        if parts[-1] == "config":
            return 200, {"defaults": {"prefix": urllib.parse.quote(ARN, safe="")}, "overrides": {}}
        if parts[-1] == "namespaces":
            return (400, {}) if scope and "parent=" in url.query else (200, {"namespaces": [["db"], ["hr"]]})
        if parts[-2:] == ["hr", "tables"]:
            return 403, {"error": {"message": "not yours"}}
        if parts[-1] == "tables":
            return 200, {"identifiers": [{"name": name} for _, name in real.engine.list_tables("db")]}
        if parts[-1] == "credentials":
            return 200, extras()
        table = real.engine.load_table(("db", parts[-1]))
        if body:
            identifier = {"identifier": {"namespace": ["db"], "name": parts[-1]}}
            commit = CommitTableRequest.model_validate_json(json.dumps(json.loads(body) | identifier))
            real.engine.commit_table(table, commit.requirements, commit.updates)
            table.refresh()
        metadata = json.loads(table.metadata.model_dump_json())
        return 200, {"metadata-location": table.metadata_location, "metadata": metadata, **extras()}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self)
            status, reply = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            content = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    with serving(Handler) as url:
        yield url, seen


def test_signatures_are_botocores(real, monkeypatch):
    real.create()
    odd = "a b+c%20/é~*=&"
    real.engine.rename_table("db.t", ("db", odd))
    monkeypatch.setenv("DREDGE_CATALOG_TOKEN", "bearer")
    with stand_in(real, scope=("eu-north-1", "glue")) as (url, seen):
        flags = ["--catalog", url, "--warehouse", "1:a/b c+é", "--signing-name", "glue", "--signing-region"]
        listed = run_dredge("tables", *flags, "eu-north-1")
        assert (odd in listed.stdout, "'hr'" in listed.stderr) == (True, True)
        assert urllib.parse.unquote_plus(seen[0].path).endswith("=1:a/b c+é")
        assert dredge("iceberg", "compact", f"db.{odd}", "--apply", *flags, "eu-north-1")["files_out"] == 1
        assert {request.headers["Original-Authorization"] for request in seen} == {"Bearer bearer"}

        monkeypatch.setenv("AWS_SESSION_TOKEN", "hunter2")
        refused = run_dredge("tables", *flags, "eu-south-1", status=1).stderr
        assert ("had ***" in refused, "signing name and region" in refused) == (True, True)
        assert seen[-1].headers["X-Amz-Security-Token"] == "hunter2"


def test_s3_tables_is_only_read_written_and_committed_to(real, monkeypatch):
    real.create(**{"history.expire.max-snapshot-age-ms": "1"})
    with stand_in(real, scope=("eu-west-1", "s3tables")) as (url, seen), s3_proxy() as requests:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3TABLES", url)
        flags = ["--catalog", ARN, "--catalog-property", "s3.region=us-east-1"]
        assert dredge("iceberg", "compact", "db.t", "--apply", *flags)["files_out"] == 1
        for words in (["iceberg", "orphans", "db.t"], [*EXPIRE, "--trash"]):
            assert "S3 Tables" in run_dredge(*words, *flags, status=3).stderr
        (swept,) = dredge("sweep", "--apply", *flags)["tables"]
    assert (len(swept["versions_lost"]), swept["files"], real.ids()) == (4, [], [0, 1, 2, 3])
    assert urllib.parse.unquote(seen[0].path) == f"/iceberg/v1/config?warehouse={ARN}"
    assert [line for line in requests if line.startswith("DELETE") or "?delete" in line or "list-type" in line] == []


def test_deletes_that_the_catalog_turns_off_are_not_sent(real):
    real.create()
    with stand_in(real, lambda: {"config": {"s3.delete-enabled": "false"}}) as (url, _), s3_proxy() as requests:
        dredge("iceberg", "compact", "db.t", "--apply", "--catalog", url)
        assert "deletes_forbidden" in [held["code"] for held in dredge(*EXPIRE, "--catalog", url)["held"]]
    assert [line for line in requests if line.startswith("DELETE") or "?delete" in line] == []


def test_a_job_outlasts_credentials_that_are_vended_below_the_location(real, monkeypatch):
    location = real.create().location()
    sts = boto3.client("sts", os.environ["AWS_REGION"], endpoint_url=os.environ["AWS_ENDPOINT_URL"])

    def vend():
        keys = sts.assume_role(RoleArn="arn:aws:iam::000000000000:role/any", RoleSessionName="test")["Credentials"]
        config = {
            "s3.access-key-id": keys["AccessKeyId"],
            "s3.secret-access-key": keys["SecretAccessKey"],
            "s3.session-token": keys["SessionToken"],
            "s3.session-token-expires-at-ms": str(int(time.time() * 1000) + 1000),
        }
        prefixes = [f"{location.replace('s3', 's3a', 1)}/{part}" for part in ("data", "metadata")]
        return {"storage-credentials": [{"prefix": prefix, "config": config} for prefix in prefixes]}

    def slowly(_method, _target, forward):
        time.sleep(0.1)
        return forward()

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with stand_in(real, vend) as (url, seen), s3_proxy(slowly):
        assert dredge("iceberg", "read", "db.t", "--catalog", url, "--threads", "1")["rows"] == 4
        assert any(request.path.endswith("/credentials") for request in seen)
        assert dredge("iceberg", "compact", "db.t", "--apply", "--catalog", url)["files_out"] == 1
        assert sum(file["path"].endswith(".parquet") for file in dredge(*EXPIRE, "--catalog", url)["files"]) == 4
    assert real.ids() == [0, 1, 2, 3]
