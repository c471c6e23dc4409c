"""The command on lakes that it shares, with tables that deltalake and PyIceberg write and read back."""

import json
from pathlib import Path

import boto3
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.rest import RestCatalog

from delta_engines import age, deltalake_rows, open_table
from engines import dredge, run_dredge
from mixed_lake import (
    ICEBERG_RETENTION,
    iceberg_rows,
    make_delta,
    make_iceberg,
    open_iceberg,
    rows,
    write_delta,
    write_iceberg,
)
from s3_proxy import s3_proxy
from test_iceberg_cleanup import FILES, SECRET

DENIED = (403, [], b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")


def stored(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def clone_version_0(source, clone):
    """Returns the file that it needs."""
    actions = [json.loads(line) for line in (source / "_delta_log" / f"{0:020}.json").read_text().splitlines()]
    (add,) = (action["add"] for action in actions if "add" in action)
    needed = source / add["path"]
    add["path"] = needed.as_uri()
    (clone / "_delta_log").mkdir(parents=True)
    (clone / "_delta_log" / f"{0:020}.json").write_text("".join(json.dumps(action) + "\n" for action in actions))
    return needed


def test_other_systems_views_are_refused_skipped_and_still_read(tmp_path):
    make_iceberg(paimon := tmp_path / "paimon", 4)
    for own in ("schema/schema-0", "snapshot/snapshot-1"):
        (paimon / own).parent.mkdir()
        (paimon / own).write_text("{}")
    make_iceberg(export := tmp_path / "export", 4)
    (export / "metadata/v1.metadata.json").rename(export / "metadata/v1700000000000000000.metadata.json")
    make_iceberg(tmp_path / "source", 2, as_path_table=False)
    make_delta(view := tmp_path / "source/data", 4)
    before = stored(tmp_path)

    reasons = {table["path"]: table["skip_reason"] for table in dredge("sweep", tmp_path, "--apply")["tables"]}
    for table, kind, jobs, evidence in [
        (paimon, "iceberg", ["expire", "orphans"], "paimon"),
        (export, "iceberg", ["expire", "orphans"], "clock reading"),
        (view, "delta", ["vacuum", "cleanup", "checkpoint"], "data folder of the Iceberg table"),
    ]:
        assert evidence in reasons[str(table)]
        for job in jobs:
            assert evidence in dredge(kind, job, table, "--apply", status=3)["error"]["message"]
        assert dredge(kind, "inspect", table)
    assert stored(tmp_path) == before


@pytest.mark.parametrize("command", [["sweep", "."], ["delta", "vacuum", "source", "--lake", "."]])
def test_a_saved_plan_looks_at_the_lake_again(tmp_path, monkeypatch, command):
    make_delta(tmp_path / "lake/source", 4)
    monkeypatch.chdir(tmp_path / "lake")
    planned = dredge(*command, "--save-plan", tmp_path / "plan.json")
    needed = clone_version_0(tmp_path / "lake/source", tmp_path / "lake/clone")
    assert needed.name in json.dumps(planned)

    monkeypatch.chdir(tmp_path)
    (receipt,) = dredge("apply", "plan.json")["tables"]
    assert any(str(tmp_path / "lake/clone") in held["reason"] for held in receipt["held"])
    assert receipt["files"]
    assert needed.exists()


def test_unknown_files_go_only_on_request_and_the_plan_remembers_it(tmp_path):
    make_delta(delta := tmp_path / "delta", 2)
    make_iceberg(iceberg := tmp_path / "iceberg", 2)
    for table, job in [(delta, ["delta", "vacuum"]), (iceberg, ["iceberg", "orphans"])]:
        (table / "notes.csv").write_text("12345")
        age(table, 10)
        (held,) = (held for held in dredge(*job, table, "--apply")["held"] if "--unknown-files" in held["reason"])
        assert (held["files"], held["bytes"]) == (1, 5)
        dredge(*job, table, "--unknown-files", "--save-plan", tmp_path / "plan.json")
        assert dredge("apply", tmp_path / "plan.json")["bytes"] == 5


def test_data_in_a_named_place_is_trashed_undone_and_freed(tmp_path):
    table, data = tmp_path / "lake/t", tmp_path / "data, 2025"
    make_iceberg(table, 4, properties={"write.data.path": f"file://{data}"})
    (data / "orphan.parquet").write_text("x")
    age(data, 40)
    before, rows_before = stored(data), iceberg_rows(open_iceberg(table))
    assert "--data-location" in run_dredge("iceberg", "expire", table).stderr

    named = ["--data-location", tmp_path / "unused", "--data-location", data]
    receipt = dredge("sweep", tmp_path / "lake", *named, "--trash", "--apply")
    taken = [Path(file["path"]) for file in receipt["tables"][0]["files"] if file["path"].startswith("/")]
    assert len(taken) == 4, "three overwritten files and the orphan"
    assert not any(path.exists() for path in taken)
    assert iceberg_rows(open_iceberg(table)).items() <= rows_before.items()
    dredge("undo", table, receipt["run"])
    assert stored(data) == before
    assert iceberg_rows(open_iceberg(table)) == rows_before

    for job in ("expire", "orphans"):
        dredge("iceberg", job, table, "--lake", tmp_path, "--trash", "--apply")
    assert "--data-location" in dredge("trash", "empty", table, "--apply")["held"][0]["reason"]
    dredge("trash", "empty", table, *named, "--apply")
    assert set(stored(data)) == set(before) - set(taken)


def test_catalog_tables_that_share_a_data_folder_on_s3(java, rest_url, s3_folder, monkeypatch):
    catalog = RestCatalog("rest", uri=rest_url, credential=f"dredge:{SECRET}")
    properties = ICEBERG_RETENTION | {"write.data.path": f"{s3_folder}/data"}
    for name in "ab":
        java("random_history", f"sharing.{name}", seed=1, count=0, **FILES)
        table = catalog.load_table(f"sharing.{name}")
        table.transaction().set_properties(properties).commit_transaction()
        write_iceberg(table, 4)
    monkeypatch.setenv("DREDGE_CATALOG_CREDENTIAL", f"dredge:{SECRET}")
    flags = ["sharing.a", "--catalog", rest_url, "--lake", s3_folder, "--apply"]
    theirs = iceberg_rows(catalog.load_table("sharing.b"))

    expired = [file["path"] for file in dredge("iceberg", "expire", *flags)["files"]]
    assert any(path.startswith(f"{s3_folder}/data/") for path in expired)
    orphans = dredge("iceberg", "orphans", *flags, "--older-than", "0s", "--force")
    assert any("'sharing.b'" in held["reason"] for held in orphans["held"])
    assert iceberg_rows(catalog.load_table("sharing.b")) == theirs
    assert len(iceberg_rows(catalog.load_table("sharing.a"))) == 2


def test_credentials_scoped_to_the_table_give_a_notice(s3_folder):
    write_delta(table := f"{s3_folder}/data", 4)

    def scoped(_method, target, forward):
        return forward() if "%2Fdata%2F" in target or "/data/" in target else DENIED

    with s3_proxy(scoped):
        result = run_dredge("delta", "vacuum", table, "--retention", "0s", "--force")
    assert "is denied" in result.stderr
    assert "Would delete 3 files" in result.stdout


@pytest.mark.parametrize("trash", [True, False])
def test_a_restore_during_the_deletes_is_undone_or_named(s3_folder, trash):
    write_delta(s3_folder, 4)
    bucket, prefix = s3_folder.removeprefix("s3://").split("/", 1)
    s3 = boto3.client("s3")
    first_commit = s3.get_object(Bucket=bucket, Key=f"{prefix}/_delta_log/{0:020}.json")["Body"].read()
    (add,) = (line for line in first_commit.splitlines() if line.startswith(b'{"add"'))

    def restoring(method, target, forward):
        if (method == "PUT" and "/files/" in target) or (method == "POST" and not trash):
            s3.put_object(Bucket=bucket, Key=f"{prefix}/_delta_log/{4:020}.json", Body=add)
        return forward()

    with s3_proxy(restoring):
        flags = ["--retention", "0s", "--force", "--apply", *(["--trash"] if trash else [])]
        receipt = dredge("delta", "vacuum", s3_folder, *flags, status=0 if trash else 1)
    assert receipt["lost"] == ([] if trash else [json.loads(add)["add"]["path"]])
    assert not trash or len(deltalake_rows(s3_folder)) == 4


def test_no_output_replaces_a_file_of_a_table(tmp_path, unpack_corpus):
    make_delta(table := tmp_path / "t", 1)
    live = Path(open_table(table).file_uris()[0])
    (link := tmp_path / "link.parquet").symlink_to(live)
    pq.write_table(rows(5), changes := tmp_path / "changes.parquet")
    hudi = next(unpack_corpus("hudi").rglob(".hoodie/hoodie.properties")).parent.parent
    before = stored(table)
    for target in (live, link, table / "_delta_log" / ".." / live.name):
        for command in (["merge", live, changes, "--key", "id", "-o"], ["hudi", "read", hudi, "-o"]):
            assert "Delta table" in dredge(*command, target, status=3)["error"]["message"]
    commit = table / "_delta_log" / f"{0:020}.json"
    dredge("sweep", table, "--save-plan", commit, status=3)
    dredge("doctor", table, "--html", live, status=3)
    assert stored(table) == before

    for _ in range(2):
        dredge("merge", live, changes, "--key", "id", "-o", tmp_path / "merged.parquet")
        dredge("sweep", table, "--save-plan", table / "plan.json", "--metrics", table / "sweep.prom")
