"""hudi clean and hudi compact, through the command, on the corpus's tables and on each store."""

import itertools
import json
import shutil
import subprocess

import pyarrow.parquet as pq
import pytest

from buckets import Folder
from engines import DREDGE, dredge, new_files_stay_readable, run_dredge
from s3_proxy import s3_proxy

# The corpus's files have lost their times, and with them any sign of their writers' zone.
IN_UTC = ("--time-zone", "UTC")
APPLY = (*IN_UTC, "--no-writers", "--apply")
LOCK = ".hoodie/.locks/table_lock.json"


@pytest.fixture
def table(unpack_corpus):
    """With logs and old slices, and without a metadata table."""
    path = unpack_corpus("hudi") / "mor_v9_compacted"
    shutil.rmtree(path / ".hoodie/metadata", ignore_errors=True)
    properties = path / ".hoodie/hoodie.properties"
    lines = properties.read_text().splitlines(keepends=True)
    properties.write_text("".join(line for line in lines if not line.startswith("hoodie.table.metadata.partitions")))
    return path


def add_lock(table):
    (table / LOCK).parent.mkdir()
    (table / LOCK).write_text(json.dumps({"expired": True, "validUntil": 0, "owner": "a writer"}))


def rows_of(table, scratch, *flags):
    dredge("hudi", "read", table, *flags, "-o", scratch / "rows.parquet")
    return sorted(map(repr, pq.read_table(scratch / "rows.parquet").drop_columns("_hoodie_file_name").to_pylist()))


def test_every_table_of_the_corpus_keeps_its_rows(unpack_corpus, tmp_path):
    for table in sorted(unpack_corpus("hudi").glob("[cm]o[wr]_*")):
        before, groups = rows_of(table, tmp_path), dredge("hudi", "inspect", table)["file_groups"]
        report = dredge("hudi", "compact", table, "--drop-metadata-table", *APPLY)
        assert report["files_out"] == sum(bool(group["log_paths"]) for group in groups), table.name
        dredge("hudi", "clean", table, "--keep-versions", 1, *APPLY)
        assert rows_of(table, tmp_path, "--read-optimized") == before, table.name
        assert not any(group["superseded_slices"] for group in dredge("hudi", "inspect", table)["file_groups"])


def test_previews_say_what_is_missing_and_change_nothing(table):
    stored = sorted(table.rglob("*"))
    assert "--keep-commits" in dredge("hudi", "clean", table, status=3)["error"]["message"]
    assert dredge("hudi", "clean", table, "--keep-commits", 1, "--keep-for", "1d", status=2)
    assert "--no-writers" in run_dredge("hudi", "compact", table).stderr
    assert "--time-zone" in dredge("hudi", "compact", table, "--no-writers", "--apply", status=3)["error"]["message"]
    assert (
        "--trash"
        in dredge("hudi", "clean", table, "--keep-versions", 1, "--trash", *APPLY, status=3)["error"]["message"]
    )
    plan = dredge("hudi", "clean", table, "--keep-versions", 1)
    assert plan["bytes"] == sum((table / file["path"]).stat().st_size for file in plan["files"]) > 0
    assert plan["versions_lost"][0] == dredge("hudi", "inspect", table)["timeline"][0]["instant"]
    assert "Time travel loses" in run_dredge("hudi", "clean", table, "--keep-versions", 1).stdout
    assert sorted(table.rglob("*")) == stored


def test_saved_plans(table, tmp_path):
    before = rows_of(table, tmp_path)
    for job in (["compact"], ["clean", "--keep-versions", 1]):
        dredge("hudi", *job, table, *IN_UTC, "--no-writers", "--save-plan", tmp_path / "plan.json")
        dredge("apply", tmp_path / "plan.json")
    assert not list(table.glob("[!.]*/.*.log.*"))
    assert rows_of(table, tmp_path, "--read-optimized") == before


def test_new_files_are_as_readable_as_the_tables_own(table):
    with new_files_stay_readable(table):
        dredge("hudi", "compact", table, *APPLY)
        dredge("hudi", "clean", table, "--keep-versions", 1, *APPLY)


def test_a_disk_cannot_join_the_lock(table):
    add_lock(table)
    error = dredge("hudi", "clean", table, "--keep-versions", 1, *IN_UTC, "--apply", status=3)["error"]
    assert "--no-writers" in error["message"]


def test_both_join_the_lock_on_each_store(store, table, tmp_path):
    add_lock(table)
    store.upload(table)
    before = rows_of(table, tmp_path)
    assert dredge("hudi", "compact", store.url, *IN_UTC, "--writers-only-schedule", "--apply")["instant"]
    assert dredge("hudi", "clean", store.url, *IN_UTC, "--keep-versions", 1, "--apply")["files"]
    assert rows_of(store.url, tmp_path, "--read-optimized") == before
    contents = store.contents()
    assert json.loads(contents[LOCK])["expired"]
    assert json.loads(contents[LOCK])["owner"].startswith("dredge-")
    assert not [name for name in contents if ".temp/" in name or (".log." in name and not name.startswith(".hoodie"))]


def run_until_killed(changes, *arguments):
    """Kills the command once the store has made so many changes for it. False if it ended first."""
    made = itertools.count(1)

    def rule(method, _target, forward):
        reply = forward()
        if method in ("PUT", "POST", "DELETE") and next(made) == changes:
            process.kill()
            return None
        return reply

    with s3_proxy(rule), subprocess.Popen([DREDGE, *map(str, arguments), "--threads", "1"]) as process:
        return process.wait() < 0


@pytest.mark.usefixtures("s3_folder")
@pytest.mark.parametrize("job", [["compact"], ["clean", "--keep-versions", 1]], ids=["compact", "clean"])
def test_a_kill_after_any_change_on_s3(table, tmp_path, job):
    add_lock(table)
    before = rows_of(table, tmp_path)
    for changes in itertools.count(1):
        folder = Folder("s3")
        folder.upload(table)
        command = ("hudi", *job, folder.url, *APPLY)
        if not run_until_killed(changes, *command):
            break
        assert rows_of(folder.url, tmp_path) == before
        dredge(*command)
        assert {each["state"] for each in dredge("hudi", "inspect", folder.url)["timeline"]} == {"completed"}
        assert rows_of(folder.url, tmp_path, *(["--read-optimized"] if job == ["compact"] else [])) == before
    assert changes > 8
