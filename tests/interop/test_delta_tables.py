"""The delta commands on tables that other engines wrote, read back by those engines."""

import datetime
import decimal
import json
import multiprocessing
import shutil
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import PostCommitHookProperties, write_deltalake

from delta_engines import KernelError, age, deltalake_rows, open_table, storage_options
from engines import dredge, run_dredge
from random_tables import write_commit


def write(table, value, mode="append", **options):
    """Commits two rows, and leaves log cleanup to Dredge."""
    options["post_commithook_properties"] = PostCommitHookProperties(cleanup_expired_logs=False)
    rows = pa.table({"id": [value, value], "part": ["a b", f"x/{value % 2}%"]})
    write_deltalake(
        str(table), rows, mode=mode, partition_by=["part"], storage_options=storage_options(table), **options
    )


def or_none(read):
    try:
        return read()
    except Exception:
        return None


def append_again(table):
    """Appends some of the table's own rows to a copy of it, and returns the new version."""
    copy = shutil.copytree(table, table.with_name("copy"))
    try:
        write_deltalake(copy, pa.table(open_table(copy).to_pyarrow_dataset().head(1)), mode="append")
        return open_table(copy).version()
    finally:
        shutil.rmtree(copy)


def test_unexpired_versions_read_the_same_after_cleanup(kernel, tmp_path):
    for version in range(12):
        write(tmp_path, version, "overwrite" if version % 5 == 4 else "append")
        if version in (2, 5, 10):
            open_table(tmp_path).create_checkpoint()
        if version == 7:
            age(tmp_path, 40)
    before = {v: (deltalake_rows(tmp_path, v), kernel.ask("rows", tmp_path, v)) for v in range(5, 12)}

    plan = dredge("delta", "cleanup", f"file://{tmp_path}/")
    assert plan["versions_lost"] == [0, 1, 2, 3, 4]
    assert not plan["applied"]
    assert all((tmp_path / file["path"]).stat().st_size == file["bytes"] for file in plan["files"])
    receipt = dredge("delta", "cleanup", tmp_path, "--apply")
    assert receipt["files"] == plan["files"]
    assert not any((tmp_path / file["path"]).exists() for file in receipt["files"])
    assert {v: (deltalake_rows(tmp_path, v), kernel.ask("rows", tmp_path, v)) for v in before} == before


def test_cleanup_on_s3(s3_folder):
    for version in range(5):
        write(s3_folder, version)
        if version == 3:
            open_table(s3_folder).create_checkpoint()
    before = [deltalake_rows(s3_folder, version) for version in (3, 4)]
    assert dredge("delta", "cleanup", s3_folder, "--apply")["files"] == []
    assert len(dredge("delta", "cleanup", f"{s3_folder}/", "--retention", "0s", "--force", "--apply")["files"]) == 3
    assert [deltalake_rows(s3_folder, version) for version in (3, 4)] == before


@pytest.mark.parametrize("checkpoint", [False, True], ids=["their checkpoints", "our checkpoint"])
def test_corpus_tables_read_the_same_after_maintenance(kernel, corpus, unpack_corpus, checkpoint):
    folder = unpack_corpus("delta")
    age(folder, 90)
    compared = {"kernel": 0, "deltalake": 0, "append": 0}
    for name, expected in json.loads((corpus / "delta.json").read_text()).items():
        table, version = folder / name, expected["version"]
        if name == "catalog-owned-preview":
            for job in ("cleanup", "vacuum", "checkpoint"):
                assert "catalog-managed" in dredge("delta", job, table, "--apply", status=3)["error"]["message"]
            continue
        engines = {
            "kernel": lambda table=table, version=version: kernel.ask("rows", table, version),
            "deltalake": lambda table=table: deltalake_rows(table),
            "append": lambda table=table: append_again(table),
        }
        before = {engine: or_none(read) for engine, read in engines.items()}
        if checkpoint:
            assert dredge("delta", "checkpoint", table, "--apply")["version"] == version
        dredge("delta", "cleanup", table, "--retention", "0s", "--force", "--apply")
        dredge("delta", "vacuum", table, "--retention", "0s", "--force", "--apply")
        for engine, result in before.items():
            if result is not None:
                assert engines[engine]() == result, f"{engine} on {name}"
                compared[engine] += 1
        if before["deltalake"] is not None:
            assert len(before["deltalake"]) == expected["rows"], name
    print(compared)
    assert compared["kernel"] >= 22
    assert compared["deltalake"] >= 20
    assert compared["append"] >= 8


def test_statistics_held_only_as_a_struct_reach_the_next_checkpoint(unpack_corpus):
    table = unpack_corpus("delta") / "delta-1.2.1-only-struct-stats"
    original = pq.read_table(table / "_delta_log" / f"{10:020}.checkpoint.parquet")["add"].drop_null().to_pylist()
    written = dredge("delta", "checkpoint", table, "--apply")["written"]
    adds = {
        add["path"]: add["stats_parsed"] for add in pq.read_table(table / written[0])["add"].drop_null().to_pylist()
    }
    assert len(adds) == 12
    assert all(stats["numRecords"] == 1 for stats in adds.values())
    for add in original:
        ours, theirs = adds[add["path"]]["maxValues"], add["stats_parsed"]["maxValues"]
        assert ours.pop("timestamp").replace(tzinfo=None) == theirs.pop("timestamp")
        assert ours == theirs


@pytest.mark.parametrize("struct", ["false", "true"])
def test_deltalake_finds_the_same_statistics_in_our_checkpoint(kernel, tmp_path, struct):
    rows = {
        "day": [datetime.date(1969, 12, 31)],
        "at": [datetime.datetime(2020, 1, 2, 3, 4, 5, 6000, tzinfo=datetime.UTC)],
        "price": pa.array([decimal.Decimal("-12.34")], pa.decimal128(9, 2)),
        "ratio": pa.array([0.5], pa.float32()),
        "nested": [{"text": "é", "count": None, "list": [1]}],
    }
    schema = pa.table(rows).schema.set(
        4, pa.field("nested", pa.struct({"text": pa.utf8(), "count": pa.int16(), "list": pa.list_(pa.int64())}))
    )
    properties = {
        "delta.checkpoint.writeStatsAsStruct": struct,
        "delta.checkpoint.writeStatsAsJson": str(struct == "false").lower(),
    }
    for _ in range(2):
        write_deltalake(tmp_path, pa.table(rows, schema), mode="append", partition_by=["day"], configuration=properties)

    def statistics():
        return pa.table(open_table(tmp_path).get_add_actions(flatten=True)).sort_by("path").to_pylist()

    before = statistics(), kernel.ask("rows", tmp_path, 1)
    assert before[0][0]["min.price"] == decimal.Decimal("-12.34")
    dredge("delta", "checkpoint", tmp_path, "--apply")
    assert dredge("delta", "cleanup", tmp_path, "--retention", "0s", "--force", "--apply")["versions_lost"] == [0]
    assert (statistics(), kernel.ask("rows", tmp_path, 1)) == before


def test_versions_agrees_with_the_readers(kernel, tmp_path):
    for version in range(6):
        write(tmp_path, version, "overwrite" if version == 3 else "append")
    lost = dredge("delta", "vacuum", tmp_path, "--retention", "0s", "--force", "--apply")["versions_lost"]
    assert lost == [0, 1, 2]
    for entry in dredge("delta", "versions", tmp_path)["versions"]:
        assert entry["readable"] == (entry["version"] not in lost)
        assert entry["readable"] == (
            or_none(lambda entry=entry: deltalake_rows(tmp_path, entry["version"])) is not None
        )
        assert dredge("delta", "inspect", tmp_path, "--as-of", entry["timestamp"])["version"] == entry["version"]
    with pytest.raises(KernelError):
        kernel.ask("rows", tmp_path, 2)


def test_a_restore_after_compaction_still_works(tmp_path):
    for version in range(3):
        write(tmp_path, version)
    age(tmp_path, 90)
    expected = deltalake_rows(tmp_path)
    for _ in range(2):
        open_table(tmp_path).optimize.compact()
        dredge("delta", "checkpoint", tmp_path, "--apply")
        assert dredge("delta", "vacuum", tmp_path, "--apply")["files"] == []
        assert deltalake_rows(tmp_path) == expected
    open_table(tmp_path).restore(1)
    assert len(deltalake_rows(tmp_path)) == 4


RETENTION_SECONDS = 5


def checkpoint_only(table):
    """Makes a table of one checkpoint, and returns that."""
    write(table, 0)
    write(table, 1)
    dredge("delta", "checkpoint", table, "--apply")
    (table / f"_delta_log/{0:020}.json").unlink()
    return table / f"_delta_log/{1:020}.checkpoint.parquet"


def test_an_unknown_action_in_a_checkpoint_is_ignored(tmp_path):
    checkpoint = checkpoint_only(tmp_path)
    note = pa.table({"vendorNote": [{"text": "x"}]})
    actions = pa.concat_tables([pq.read_table(checkpoint), note], promote_options="default")
    pq.write_table(actions, checkpoint)
    checkpoint.with_name("_last_checkpoint").write_text(json.dumps({"version": 1, "size": len(actions)}))
    assert len(dredge("delta", "files", tmp_path)["files"]) == 4


def test_a_damaged_name_does_not_make_live_files_an_unknown_action(tmp_path):
    checkpoint = checkpoint_only(tmp_path)
    pq.write_table(pq.read_table(checkpoint).rename_columns({"add": "adf"}), checkpoint)
    age(tmp_path, 60)
    assert checkpoint.name in run_dredge("delta", "vacuum", tmp_path, "--apply", status=1).stderr
    assert len(list(tmp_path.glob("part=*/*.parquet"))) == 4


def test_a_table_with_no_schema_yet_is_swept(tmp_path):
    metadata = {"id": "t", "format": {"provider": "parquet"}, "partitionColumns": [], "configuration": {}}
    protocol = {"minReaderVersion": 1, "minWriterVersion": 2}
    write_commit(tmp_path / "t", 0, [{"protocol": protocol}, {"metaData": metadata}])
    write_commit(tmp_path / "t", 1, [{"commitInfo": {"operation": "DLT REFRESH"}}])
    age(tmp_path, 60)
    (table,) = dredge("sweep", tmp_path, "--apply")["tables"]
    assert not table.get("error")


def keep_writing(table, seconds):
    deadline = time.time() + seconds
    version = 1
    while time.time() < deadline:
        write(table, version, "overwrite" if version % 3 == 0 else "append")
        version += 1
        time.sleep(0.1)


@pytest.mark.parametrize("store", ["disk", "s3"])
def test_maintenance_beside_a_live_writer(request, tmp_path, store):
    table = tmp_path if store == "disk" else request.getfixturevalue("s3_folder")
    retention = f"interval {RETENTION_SECONDS} seconds"
    write(
        table,
        0,
        configuration={"delta.logRetentionDuration": retention, "delta.deletedFileRetentionDuration": retention},
    )
    writer = multiprocessing.get_context("spawn").Process(target=keep_writing, args=(str(table), RETENTION_SECONDS * 2))
    writer.start()
    deleted = {"vacuum": 0, "checkpoint": 0, "cleanup": 0}
    try:
        while writer.is_alive():
            for job in deleted:
                without_the_last_day = ["--force"] if job == "cleanup" else []
                deleted[job] += len(dredge("delta", job, table, "--apply", *without_the_last_day)["files"])
            cutoff = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=RETENTION_SECONDS)
            for entry in dredge("delta", "versions", table)["versions"]:
                assert entry["readable"] or datetime.datetime.fromisoformat(entry["timestamp"]) < cutoff, entry
    finally:
        writer.join()
    assert writer.exitcode == 0
    assert deleted["vacuum"] > 0
    assert deleted["cleanup"] > 0
    for entry in dredge("delta", "versions", table)["versions"][-8:]:
        if entry["readable"]:
            assert len(deltalake_rows(table, entry["version"])) == 2 * (entry["version"] % 3 + 1)


def test_exit_statuses_and_errors(tmp_path):
    write(tmp_path, 0)
    assert dredge("delta", "cleanup", tmp_path / "none", status=1)["error"]["path"] == str(tmp_path / "none")
    assert "needs a unit" in dredge("delta", "cleanup", tmp_path, "--retention", "30", status=2)["error"]["message"]
    assert "cleanpu" in run_dredge("delta", "cleanpu", tmp_path, status=2).stderr
    assert "--force" in run_dredge("delta", "vacuum", tmp_path, "--retention", "1h", status=3).stderr
    assert dredge("delta", "inspect", tmp_path, "--at", 9, status=1)["error"]["kind"] == "not_found"
    assert "Example:" in run_dredge("delta", "vacuum", "--help").stdout


def test_names_stay_text(tmp_path):
    write(tmp_path, 0)
    (tmp_path / "evil\x1b[2J\n\udcff.parquet").write_text("x")
    arguments = ["delta", "vacuum", tmp_path, "--retention", "0s", "--force"]
    assert dredge(*arguments)["files"][0]["path"] == "evil\x1b[2J\n\ufffd.parquet"
    assert "evil\\x1b[2J\\x0a\\xff.parquet" in run_dredge(*arguments, "--verbose").stdout
