"""doctor, sweep, saved plans and undo, on tables that deltalake and PyIceberg write and read back."""

import json
import signal
import subprocess
import time

import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.table import StaticTable

from delta_engines import age, deltalake_rows, open_table
from engines import BUILD, DREDGE, dredge, run_dredge
from iceberg_engines import quick_java
from mixed_lake import (
    ICEBERG_RETENTION,
    iceberg_rows,
    make_delta,
    make_iceberg,
    open_iceberg,
    write_delta,
    write_iceberg,
)
from test_iceberg_cleanup import FILES


def sizes(folder):
    return {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}


def delta_rows(table):
    return {
        entry["version"]: deltalake_rows(table, entry["version"])
        for entry in dredge("delta", "versions", table)["versions"]
        if entry["readable"]
    }


def test_doctor_predicts_what_sweep_frees(tmp_path):
    lake = tmp_path / "lake"
    deltas = [lake / f"delta/d{number}" for number in range(9)] + [lake / "delta/d0/nested"]
    icebergs = [lake / f"iceberg/i{number}" for number in range(8)]
    for number, table in enumerate(deltas):
        make_delta(table, 4 + number % 3)
    for number, table in enumerate(icebergs):
        make_iceberg(table, 2 + number % 2)
    make_iceberg(lake / "iceberg/in_a_catalog", 2, as_path_table=False)
    make_delta(lake / "corrupt", 4)
    (lake / "corrupt" / "_delta_log" / f"{3:020}.json").write_text('{"add": ')
    readers = {table: lambda table=table: delta_rows(table) for table in deltas}
    readers |= {table: lambda table=table: iceberg_rows(open_iceberg(table)) for table in icebergs}
    rows_before, files_before = {table: read() for table, read in readers.items()}, sizes(lake)

    found = {table["name"]: table for table in dredge("tables", lake)["tables"]}
    assert len(found) == 20
    assert found["delta/d0/nested"]["nested_in"] == str(deltas[0])
    report = dredge("doctor", lake)["tables"]
    predicted = {table["path"]: table["reclaimable_bytes"] for table in report}
    assert list(predicted.values()) == sorted(predicted.values(), reverse=True)
    assert dredge("sweep", lake, "--apply", "--max-delete", "1KiB", status=3)["error"]["kind"] == "refused"
    assert sizes(lake) == files_before

    receipt = dredge("sweep", lake, "--apply", "--metrics", tmp_path / "sweep.prom", status=1)
    tables = {table["path"]: table for table in receipt["tables"]}
    assert {path: table["bytes"] for path, table in tables.items()} == predicted
    assert sum(size for path, size in files_before.items() if not path.exists()) == receipt["bytes"]
    assert [path for path, table in tables.items() if "error" in table] == [str(lake / "corrupt")]
    assert "--catalog" in tables[str(lake / "iceberg/in_a_catalog")]["skip_reason"]
    for table, read in readers.items():
        lost = set(map(int, tables[str(table)]["versions_lost"]))
        assert lost
        assert read() == {version: content for version, content in rows_before[table].items() if version not in lost}
    assert f'dredge_sweep_failed{{table="{lake}/corrupt",format="delta"}} 1' in (tmp_path / "sweep.prom").read_text()


def test_a_saved_plan_into_the_trash_and_back(tmp_path):
    lake, plan = tmp_path / "lake", tmp_path / "plan.json"
    make_delta(lake / "delta", 5)
    make_iceberg(lake / "iceberg", 3)
    before = delta_rows(lake / "delta"), iceberg_rows(open_iceberg(lake / "iceberg"))
    times = {path: path.stat().st_mtime_ns for path in (lake / "delta").rglob("*.json")}
    planned = dredge("sweep", lake, "--trash", "--save-plan", plan)
    (lake / "delta" / "unreviewed.parquet").write_text("x")

    receipt = dredge("apply", plan)
    assert (receipt["bytes"], receipt["freed_bytes"]) == (planned["bytes"], 0)
    assert dredge("trash", "ls", lake)["bytes"] == planned["bytes"]
    assert (lake / "delta" / "unreviewed.parquet").exists()
    assert not any("_dredge_trash" in path for path in open_table(lake / "delta").vacuum(full=True))

    undone = dredge("undo", lake, receipt["run"])["tables"]
    assert (delta_rows(lake / "delta"), iceberg_rows(StaticTable.from_metadata(undone[1]["metadata_file"]))) == before
    assert {path: path.stat().st_mtime_ns for path in times} == times
    assert not list(lake.rglob("_dredge_trash"))


@pytest.mark.parametrize("command", ["delta cleanup", "delta vacuum", "iceberg expire", "iceberg orphans"])
def test_each_cleaner_saves_plans_and_uses_the_trash(tmp_path, command):
    table, plan = tmp_path / "table", tmp_path / "plan.json"
    (make_delta if command.startswith("delta") else make_iceberg)(table, 4)
    planned = dredge(*command.split(), table, "--save-plan", plan)["files"]
    assert planned
    if command == "iceberg expire":
        assert dredge(*command.split(), table, "--trash", "--apply")["files"] == planned
    else:
        dredge("undo", table, dredge(*command.split(), table, "--trash", "--apply")["run"])
        assert dredge("apply", plan, "--trash")["tables"][0]["files"] == planned
    assert dredge("trash", "empty", tmp_path, "--older-than", "1d", "--apply")["files"] == []
    assert dredge("trash", "empty", tmp_path, "--apply")["bytes"] > sum(file["bytes"] for file in planned)
    assert not (table / "_dredge_trash").exists()


def test_on_s3_undo_holds_commits_back_unless_told(s3_folder):
    table = f"{s3_folder}/orders"
    write_delta(table, 5, logRetentionDuration="interval 0 seconds")
    before = delta_rows(table)
    receipt = dredge("delta", "cleanup", table, "--force", "--trash", "--apply")
    assert list(delta_rows(table)) == [2, 3, 4]
    held = dredge("undo", s3_folder, receipt["run"], status=1)["tables"][0]["held"]
    assert "--reset-commit-times" in held[0]["reason"]
    assert list(delta_rows(table)) == [2, 3, 4]
    dredge("undo", s3_folder, receipt["run"], "--reset-commit-times")
    assert delta_rows(table) == before
    assert dredge("trash", "ls", s3_folder)["runs"] == []


def test_a_rest_catalog(s3_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("DREDGE_CATALOG_CREDENTIAL", "dredge:lake-secret")
    with quick_java() as java:
        url = java("serve", warehouse=s3_folder, secret="lake-secret", database=str(tmp_path / "catalog.db"))
        catalog = RestCatalog("test", uri=url, token="issued-token")
        java("random_history", "db.events", seed=1, count=0, **FILES)
        events = catalog.load_table("db.events")
        events.transaction().set_properties(ICEBERG_RETENTION).commit_transaction()
        write_iceberg(events, 3)
        write_delta(f"{s3_folder}/orders", 1)
        before = iceberg_rows(catalog.load_table("db.events"))

        assert [table["name"] for table in dredge("tables", s3_folder, "--catalog", url)["tables"]] == [
            "db.events",
            "orders",
        ]
        [health] = dredge("doctor", "--catalog", url)["tables"]
        assert health["advice"][0]["command"] == f"dredge iceberg expire db.events --catalog {url} --apply"
        dredge("sweep", "--catalog", url, "--save-plan", tmp_path / "plan.json")
        assert "--catalog" in dredge("apply", tmp_path / "plan.json", status=2)["error"]["message"]
        assert dredge("apply", tmp_path / "plan.json", "--catalog", url)["bytes"] == health["reclaimable_bytes"] > 0
        after = iceberg_rows(catalog.load_table("db.events"))
    assert len(after) == 2
    assert after.items() <= before.items()


def test_suggested_commands_run_whatever_the_name(tmp_path):
    table = tmp_path / "lake" / "it's $(touch pwned) `x` \"<b>\n;"
    make_delta(tmp_path / "plain", 4)
    table.parent.mkdir()
    (tmp_path / "plain").rename(table)
    command = dredge("doctor", table.parent)["tables"][0]["advice"][0]["command"]
    subprocess.run(["bash", "-c", command], env={"PATH": f"{BUILD / 'bin'}:/usr/bin"}, cwd=tmp_path, check=True)
    assert not (table / "part-orphan.parquet").exists()
    assert not (tmp_path / "pwned").exists()
    assert "no such folder" in run_dredge("sweep", tmp_path / "mistyped", status=1).stderr


def test_ctrl_c_gives_a_true_receipt(tmp_path):
    write_delta(tmp_path, 1)
    orphans = [tmp_path / f"{number:05}.parquet" for number in range(6000)]
    for path in orphans:
        path.touch()
    age(tmp_path, 40)
    command = [DREDGE, "sweep", tmp_path, "--trash", "--apply", "--json", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sweep:
        while orphans[0].exists() and sweep.poll() is None:
            time.sleep(0.001)
        sweep.send_signal(signal.SIGINT)
        receipt = json.loads(sweep.communicate()[0])
    assert (sweep.returncode, receipt["cancelled"]) == (1, True)
    assert {file["path"] for file in receipt["tables"][0]["files"]} == {
        path.name for path in orphans if not path.exists()
    }
