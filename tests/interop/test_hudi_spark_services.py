"""Spark writes, Dredge cleans and compacts, and Spark judges. All but the first test need DREDGE_TEST_SPARK=1."""

import functools
import json
import os
import shutil
from collections import Counter

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hudi_scenarios
from buckets import Folder
from engines import dredge, run_dredge
from hudi import HudiTable
from hudi_engines import TABLE_VERSIONS
from hudi_scenarios import commits_of, rows

slow = pytest.mark.skipif(not os.environ.get("DREDGE_TEST_SPARK"), reason="set DREDGE_TEST_SPARK=1 to run Spark")
every_release = pytest.mark.parametrize("hudi", TABLE_VERSIONS, indirect=True)

READ_OPTIMIZED = {"hoodie.datasource.query.type": "read_optimized"}
APPLY = ("--no-writers", "--apply")
POLICIES = {
    "commits": (["--keep-commits", 2], {"cleaner.policy": "KEEP_LATEST_COMMITS", "cleaner.commits.retained": 2}),
    "versions": (
        ["--keep-versions", 2],
        {"cleaner.policy": "KEEP_LATEST_FILE_VERSIONS", "cleaner.fileversions.retained": 2},
    ),
    "hours": (["--keep-for", "2h"], {"cleaner.policy": "KEEP_LATEST_BY_HOURS", "cleaner.hours.retained": 2}),
}


@functools.cache
def written(hudi, kind, with_metadata):
    settings = {"datasource.write.table.type": kind, "metadata.enable": with_metadata}
    table = hudi.table(hudi.scratch / f"{kind}-{with_metadata}", **settings)
    hudi_scenarios.history(table)
    return table


def copy_of_history(hudi, path, kind="MERGE_ON_READ", with_metadata=False):
    original = written(hudi, kind, with_metadata)
    shutil.copytree(original.path, path)
    return hudi.table(path, **original.settings)


def data_files(table):
    return {str(file.relative_to(table.path)) for file in table.path.glob("p*/*")}


def states_of(table, action):
    return [each["state"] for each in dredge("hudi", "inspect", table.path)["timeline"] if each["action"] == action]


def incremental(table, start):
    query = {"hoodie.datasource.query.type": "incremental", "hoodie.datasource.read.begin.instanttime": start}
    return table.rows(query)


def lasting_changes(table, start):
    """Until anyone compacts, Hudi 0.15 also returns a late update that lost."""
    snapshot = table.rows()
    return [row for row in incremental(table, start) if row in snapshot]


def names_by_id(rows_read):
    records = [json.loads(row) for row in rows_read]
    assert max(Counter(record["id"] for record in records).values()) == 1
    return {record["id"]: record["name"] for record in records}


def assert_hudi_carries_on(table, **settings):
    """It finds each key where it is, and then runs its own compaction and clean."""
    expected = names_by_id(table.rows()) | {0: "again", 1: "again", 40: "again"}
    table.write(rows([0, 1, 40], 100, "again"), **settings)
    assert names_by_id(table.rows(metadata_enable=False)) == expected
    is_merged_on_read = dredge("hudi", "inspect", table.path)["table_type"] == "MERGE_ON_READ"
    services = {"compact.inline": is_merged_on_read, "compact.inline.max.delta.commits": 1, "clean.automatic": True}
    table.write(rows([0, 1], 101, "again"), **services, cleaner_commits_retained=1, **settings)
    for with_metadata in (False, True):
        assert names_by_id(table.rows(READ_OPTIMIZED, metadata_enable=with_metadata)) == expected
    assert {each["state"] for each in dredge("hudi", "inspect", table.path)["timeline"]} == {"completed"}


def assert_compacted(table, before):
    for with_metadata in (False, True):
        assert table.rows(metadata_enable=with_metadata) == before
    assert table.rows(READ_OPTIMIZED) == before


def assert_package_reads(table):
    theirs = pa.concat_tables(pa.Table.from_batches([batch]) for batch in HudiTable(str(table.path)).read())
    assert dict(zip(theirs["id"].to_pylist(), theirs["name"].to_pylist(), strict=True)) == names_by_id(table.rows())


@pytest.mark.parametrize(
    "hudi", ["1.1.1", *(pytest.param(each, marks=slow) for each in ("0.15.0", "1.0.2"))], indirect=True
)
def test_a_night_on_a_table_with_the_metadata_table(hudi, tmp_path):
    table = copy_of_history(hudi, tmp_path / "table", with_metadata=True)
    table.schedule_compaction()
    before, start = table.rows(), commits_of(table.path)[-3]
    changes = lasting_changes(table, start)
    assert 0 < len(changes) < len(before)

    cleaned = run_dredge("hudi", "clean", table.path, "--keep-commits", 3, *APPLY)
    assert "stays inflight" in cleaned.stderr
    assert states_of(table, "clean") == ["inflight"]
    assert table.rows() == table.rows(metadata_enable=False) == before

    assert "--drop-metadata-table" in dredge("hudi", "compact", table.path, *APPLY, status=3)["error"]["message"]
    scheduled = dredge("hudi", "compact", table.path, "--drop-metadata-table")["instant"]
    assert dredge("hudi", "compact", table.path, "--drop-metadata-table", *APPLY)["instant"] == scheduled
    assert states_of(table, "clean") == ["completed"]
    assert not (table.path / ".hoodie/metadata").exists()
    assert_compacted(table, before)
    assert incremental(table, start) == changes
    assert_package_reads(table)

    assert dredge("hudi", "clean", table.path, "--keep-versions", 1, *APPLY)["files"]
    assert_compacted(table, before)
    assert_hudi_carries_on(table, index_type="BLOOM")
    assert (table.path / ".hoodie/metadata/files").exists()


@slow
@every_release
@pytest.mark.parametrize("kind", ["MERGE_ON_READ", "COPY_ON_WRITE"])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_clean_chooses_the_files_that_hudis_does(hudi, tmp_path, kind, policy):
    flags, settings = POLICIES[policy]
    ours, theirs = (copy_of_history(hudi, tmp_path / name, kind) for name in ("ours", "theirs"))
    stored, before = data_files(ours), ours.rows()
    theirs.clean(**settings)
    receipt = dredge("hudi", "clean", ours.path, *flags, *APPLY)

    assert data_files(ours) == data_files(theirs) < stored
    assert {file["path"] for file in receipt["files"]} == stored - data_files(ours)
    assert ours.rows() == before
    assert dredge("hudi", "read", ours.path, "--as-of", commits_of(ours.path)[0])["rows"] == 12  # The savepoint.
    records = [next(fastavro.reader(next(each.path.rglob("[0-9]*.clean")).open("rb"))) for each in (ours, theirs)]
    for field in ("earliestCommitToRetain", "lastCompletedCommitTimestamp", "totalFilesDeleted"):
        assert records[0][field] == records[1][field]
    if policy == "commits":
        assert_hudi_carries_on(ours)


@slow
@every_release
@pytest.mark.parametrize("kind", ["MERGE_ON_READ", "COPY_ON_WRITE"])
def test_hudi_completes_a_clean_that_was_left_inflight(hudi, tmp_path, kind):
    table = copy_of_history(hudi, tmp_path / "table", kind, with_metadata=True)
    before = table.rows()
    assert dredge("hudi", "clean", table.path, "--keep-commits", 2, *APPLY)["files"]
    assert table.rows() == before
    table.clean(cleaner_commits_retained=2)
    assert states_of(table, "clean") == ["completed"]
    assert_hudi_carries_on(table)


@slow
@every_release
@pytest.mark.parametrize("with_metadata", [False, True])
def test_dredge_schedules_and_runs_a_compaction(hudi, tmp_path, with_metadata):
    table = copy_of_history(hudi, tmp_path / "table", with_metadata=with_metadata)
    before, commits = table.rows(), commits_of(table.path)
    changes, past = lasting_changes(table, commits[-3]), table.rows({"as.of.instant": commits[-2]})
    report = dredge("hudi", "compact", table.path, "--drop-metadata-table", *APPLY)
    assert (report["files_out"], report["rows_purged"]) == (2, 1)
    assert_compacted(table, before)
    assert (incremental(table, commits[-3]), table.rows({"as.of.instant": commits[-2]})) == (changes, past)
    assert_package_reads(table)
    assert_hudi_carries_on(table, index_type="BLOOM")


@slow
@every_release
def test_hudi_finishes_a_compaction_that_dredge_was_killed_in(hudi, tmp_path):
    table = copy_of_history(hudi, tmp_path / "table")
    before = table.rows()
    report = dredge("hudi", "compact", table.path, *APPLY)
    outputs = [table.path / group["outputs"][0] for group in report["groups"]]
    # As it is just before the commit.
    next(table.path.rglob(f"{report['instant']}*.commit")).unlink()
    for output in outputs:
        marker = table.path / ".hoodie/.temp" / report["instant"] / output.parent.name / f"{output.name}.marker.MERGE"
        marker.parent.mkdir(parents=True)
        marker.touch()
    assert table.rows() == before
    table.run_compactions()
    assert not any(output.exists() for output in outputs)
    assert_compacted(table, before)


@slow
@every_release
@pytest.mark.parametrize("scenario", ["archived", "replaced", "evolved", "partial"])
def test_compaction_changes_no_row(hudi, tmp_path, scenario):
    if (scenario, hudi.version) == ("partial", 6):
        pytest.skip("Hudi 0.15 cannot set only some columns of a merge-on-read table")
    table = hudi.table(tmp_path / "table")
    getattr(hudi_scenarios, scenario)(table)
    before = table.rows()
    assert dredge("hudi", "compact", table.path, *APPLY)["groups"]
    assert_compacted(table, before)
    # Hudi's own compaction reads a base through Avro.
    table.sql("UPDATE {table} SET ts = ts WHERE id = 0 OR id = 8")
    before = table.rows()
    table.run_compactions()
    assert table.rows(READ_OPTIMIZED) == before


@slow
@every_release
def test_late_changes_end_as_in_hudis_own_compaction(hudi, tmp_path):
    ours, theirs = hudi.table(tmp_path / "ours"), hudi.table(tmp_path / "theirs")
    hudi_scenarios.late_changes(ours)
    shutil.copytree(ours.path, theirs.path)
    if hudi.version == 6:
        [held] = dredge("hudi", "compact", ours.path, *APPLY, status=1)["held"]
        assert held["code"] == "depends_on_release"
    dredge("hudi", "compact", ours.path, "--read-by", hudi.release, *APPLY)
    theirs.run_compactions()
    assert (ours.rows(), ours.rows(READ_OPTIMIZED)) == (theirs.rows(), theirs.rows(READ_OPTIMIZED))


@slow
@every_release
def test_groups_without_a_base_or_without_a_row(hudi, tmp_path):
    buckets = {"index.type": "BUCKET", "bucket.index.num.buckets": 1}
    table = hudi.table(tmp_path / "table", **({"index.type": "INMEMORY"} if hudi.version == 6 else buckets))
    table.write(rows(range(4), 1, "first"))
    table.write(rows([1, 3], 2, "gone", True) + rows([0], 2, "second"))
    before = table.rows()
    assert dredge("hudi", "compact", table.path, *APPLY)["files_out"] == 2
    assert_compacted(table, before)
    assert_hudi_carries_on(table)


@slow
@pytest.mark.parametrize("hudi", ["1.1.1"], indirect=True)
@pytest.mark.parametrize("count", [100, 130_000])
def test_hudi_finds_each_key_in_the_footer(hudi, tmp_path, count):
    letters = ["é", "\uff21", "\U0001f600", "k"]
    keys = [f"{letters[number % 4]}{number}{letters[number % 3]}" for number in range(count)]
    table, schema = hudi.table(tmp_path / "table"), "id string, part string, ts long"
    table.write([(key, "p", 1) for key in keys], schema, "bulk_insert")
    table.write([(keys[0], "p", 2)], schema)
    [group] = dredge("hudi", "compact", table.path, *APPLY)["groups"]
    base = table.path / group["outputs"][0]
    sample = keys[:: count // 100]
    assert table.keys_in_bloom_filter(base, sample + [f"no{key}" for key in sample]) == sample
    footer, in_java = pq.read_metadata(base).metadata, sorted(keys, key=lambda key: key.encode("utf-16-be"))
    assert (footer[b"hoodie_min_record_key"].decode(), footer[b"hoodie_max_record_key"].decode()) == (
        in_java[0],
        in_java[-1],
    )


@slow
@every_release
def test_instants_are_in_the_writers_zone(hudi, tmp_path):
    table = hudi.table(tmp_path / "table")
    table.move_to_zone("America/St_Johns")
    try:
        table.write(rows(range(4), 1, "first"))
        table.write(rows([0, 1], 2, "second"))
        assert dredge("hudi", "compact", table.path, *APPLY)["groups"]
        assert_hudi_carries_on(table)
    finally:
        table.move_to_zone("UTC")


@slow
@pytest.mark.usefixtures("s3_folder")
@pytest.mark.parametrize("hudi", ["1.1.1"], indirect=True)
def test_hudi_and_dredge_read_each_others_lock(hudi, tmp_path):
    table, folder, lock = copy_of_history(hudi, tmp_path / "table"), Folder("s3"), ".hoodie/.locks/table_lock.json"
    folder.upload(table.path)
    folder.client.put(folder.prefix + lock, table.pass_lock(b'{"expired": true, "validUntil": 0, "owner": ""}')[1])
    assert dredge("hudi", "compact", folder.url, "--writers-only-schedule", "--time-zone", "UTC", "--apply")["groups"]
    left = folder.contents()[lock]
    assert b"dredge-" in left
    assert table.pass_lock(left)[0]


@slow
@every_release
def test_hudi_puts_its_own_scheme_on_the_paths_of_a_clean(hudi, tmp_path):
    """So a plan that says s3:// serves writers that say s3a://."""
    table = copy_of_history(hudi, tmp_path / "table")
    shutil.copytree(table.path, tmp_path / "cleaned")
    gone = {
        file["path"] for file in dredge("hudi", "clean", tmp_path / "cleaned", "--keep-commits", 2, *APPLY)["files"]
    }
    requested = next((tmp_path / "cleaned").rglob("[0-9]*.clean.requested"))
    reader = fastavro.reader(requested.open("rb"))
    plan, stored = next(reader), data_files(table)
    for files in plan["filePathsToBeDeletedPerPartition"].values():
        for file in files:
            file["filePath"] = file["filePath"].replace(f"file:{tmp_path}/cleaned", f"s3:{table.path}")
    with (table.path / requested.relative_to(tmp_path / "cleaned")).open("wb") as out:
        fastavro.writer(out, reader.writer_schema, [plan])
    table.clean(cleaner_commits_retained=100)
    assert stored - data_files(table) == gone
